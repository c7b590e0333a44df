"""Feeds the archive from a labeller. No fault of the archive ever stops the labelling."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..events.shapes import Answer, Events
from ..health import Health
from ..streams.protocols import BATCH_SIZE, Source
from .archive import Archive
from .database import ArchiveError
from .shapes import MINUTE, Labelled

log = logging.getLogger("stream_nb")

_WRITE_AT = 10_000  # posts; larger transactions are cheaper
_MOST_HELD = 100_000  # posts, and deletions, while the archive cannot be written
_LONGEST_RETRY = MINUTE
_LONGEST_BACKLOG = 5 * MINUTE
_LONGEST_BLINK = 10  # seconds between two reads that still count as watching


@dataclass
class ArchiveCounters:
    trouble: str | None = None  # why the archive cannot be written now
    failures: int = 0
    dropped: int = 0  # posts that were labelled, but never reached the archive
    spikes: Counter[str] = field(default_factory=Counter)  # begun since the start, by label
    notifications: Counter[str] = field(default_factory=Counter)  # "sent" or "failed"
    verdicts: Counter[str] = field(default_factory=Counter)  # "joined"; the rest are rejections


@dataclass
class _Reading:
    """What is known of one source."""

    name: str
    backlog_since: float | None  # None once the posts that were waiting at the start are read
    attentive_at: float | None = None


class _Column(Sequence[Any]):
    """One field of each answer. An archive in memory reads it for only a few."""

    def __init__(self, answers: list[Answer], name: str) -> None:
        self._answers, self._name = answers, name

    def __len__(self) -> int:
        return len(self._answers)

    def __iter__(self) -> Iterator[Any]:
        return map(attrgetter(self._name), self._answers)

    def __getitem__(self, index: Any) -> Any:
        return getattr(self._answers[index], self._name)


class Recorder:
    def __init__(self, archive: Archive, health: Health, counters: ArchiveCounters) -> None:
        self._archive, self._health, self._counters = archive, health, counters
        self._lock = threading.RLock()
        self._sources: dict[str, _Reading] = {}
        self._batches: list[Labelled] = []
        self._held = 0  # posts in those batches
        self._deleted: list[str] = []
        self._watched: tuple[float, float] | None = None
        self._retry_at = self._retry_after = 0.0

    def record(self, source: Source, events: Events, answers: list[Answer]) -> None:
        """For every read, even of nothing."""
        now = self._archive.clock()
        with self._lock:
            if source.name not in self._sources:
                path = Path(source.name)
                name = str(path.resolve()) if path.is_file() else source.name
                self._sources[source.name] = _Reading(name, now)
            reading = self._sources[source.name]
            if answers:
                # A backlog without times is placed at one moment. Spread over the time that it
                # takes to read, its order alone could look like a spike.
                self._batches.append(_columns(events, answers, reading, now))
                self._held += len(answers)
            self._deleted += events.deleted
            self._note_watching(source, reading, len(events.batch.records), now)
            if self._held >= _WRITE_AT:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._archive.clock() >= self._retry_at:
                self._write()
            while self._held > _MOST_HELD:
                self._drop(self._batches.pop(0))
            del self._deleted[:-_MOST_HELD]

    def close(self) -> None:
        with self._lock:
            self._write()
            while self._batches:
                self._drop(self._batches.pop())
        if dropped := self._counters.dropped:
            log.warning(
                "%s labelled posts are missing from the archive. To add them, label them again.",
                f"{dropped:,}",
            )

    def _note_watching(self, source: Source, reading: _Reading, records: int, now: float) -> None:
        read_all = source.caught_up or records < BATCH_SIZE // 10
        if read_all or now > (reading.backlog_since or now) + _LONGEST_BACKLOG:
            reading.backlog_since = None
        # A pipe is caught up only at its end.
        waiting = source.caught_up if source.endless else read_all and not source.caught_up
        if not waiting or source.name in self._health.outages:
            reading.attentive_at = None
            return
        since, reading.attentive_at = reading.attentive_at, now
        if since is not None and 0 <= now - since <= _LONGEST_BLINK:
            joins = self._watched and self._watched[1] >= since
            self._watched = (self._watched[0] if self._watched and joins else since, now)

    def _write(self) -> None:
        counters = self._counters
        try:
            if self._batches:
                self._archive.add(*self._batches)
                self._batches, self._held = [], 0
                if self._retry_after:
                    log.info("The archive can be written again.")
                    counters.trouble, self._retry_after = None, 0.0
            if self._deleted:
                self._archive.delete(self._deleted)
                self._deleted = []
            if self._watched:
                self._archive.watch(*self._watched)
                self._watched = None
        except ArchiveError as error:
            log.warning("%s Labelling goes on.", error)
            counters.trouble = str(error)
            counters.failures += 1
            self._retry_after = min(2 * self._retry_after or 0.5, _LONGEST_RETRY)
            self._retry_at = self._archive.clock() + self._retry_after

    def _drop(self, batch: Labelled) -> None:
        self._held -= len(batch.texts)
        self._counters.dropped += len(batch.texts)
        self._watched = None  # that time was not recorded, so it is unknown


def _columns(events: Events, answers: list[Answer], reading: _Reading, now: float) -> Labelled:
    return Labelled(
        _Column(answers, "id"),
        events.texts,
        events.times,
        [answer.label for answer in answers],
        _Column(answers, "confidence"),
        _Column(answers, "reason"),
        _Column(answers, "probabilities"),
        reading.name,
        [each is None for each in events.ids] if None in events.ids else None,
        reading.backlog_since or now,
    )
