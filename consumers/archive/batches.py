"""Places a batch of labelled posts in time, and counts and stores them."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from sqlite3 import Connection
from typing import TypeVar

import msgspec

from . import counts, posts, retention
from .counts import Tally
from .rows import Row
from .sampling import Sampler
from .shapes import MINUTE, UNLABELLED, Labelled, Limits

T = TypeVar("T")

_SKEW = MINUTE  # a post dated further ahead than this has a wrong time, and is placed at arrival


class BatchWriter:
    """With a `sampler` it counts every post, but stores only some."""

    def __init__(self, limits: Limits, sampler: Sampler | None) -> None:
        self._limits, self._sampler = limits, sampler
        self._last_times: dict[str, float] = {}  # by source, of the post added last

    def write(self, db: Connection, batch: Labelled, tally: Tally, now: float) -> None:
        arrived, size = batch.arrived or now, len(batch.texts)
        times, labels = [arrived] * size, [label or UNLABELLED for label in batch.labels]
        dated: list[float] = []
        if any(batch.times):
            times = [t if t and 0 < t <= now + _SKEW else arrived for t in batch.times]
            dated = [t for t in times if t != arrived]
        kept: Sequence[int] = range(size)
        if self._sampler:
            kept = self._sampler.choose(batch.texts, now)
            tally.count(times, labels)
            tally.count([times[i] for i in kept], [labels[i] for i in kept], -1)  # `add` does these
        if kept:
            source = posts.number_source(db, batch.source)
            posts.add(db, _rows(batch, kept, source, times, labels), tally, self._limits)
        if dated:
            retention.note_newest(db, max(dated), now)
            earlier = self._last_times.get(batch.source, dated[0])
            for start, end in counts.spans_of([earlier, *dated]):
                counts.add_watched(db, start, end)
            self._last_times[batch.source] = dated[-1]


def _rows(
    batch: Labelled, kept: Sequence[int], source: int, times: list[float], labels: list[str]
) -> list[Row]:
    def column(values: Sequence[T]) -> Iterable[T]:
        return values if len(kept) == len(times) else [values[at] for at in kept]

    places = map(int, column(batch.id_is_place)) if batch.id_is_place else repeat(0)
    odds = map(bytes.decode, map(msgspec.json.encode, column(batch.probabilities)))
    answers = column(labels), column(batch.reasons), column(batch.confidences), odds
    origins = column(batch.ids), places, repeat(source), column(times)
    return list(map(Row, repeat(0), repeat(0), *origins, *answers, column(batch.texts)))
