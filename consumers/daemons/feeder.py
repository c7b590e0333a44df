"""Publishes one source's events to a sink."""

import threading
import time
from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from ..events.reader import EventReader
from ..events.shapes import Example
from ..health import Clock
from ..streams.protocols import Sink
from .delivery import COMMIT_EVERY


class Pace:
    """Lets `rate` events a second through, or with None all at once."""

    def __init__(self, rate: float | None, stop: threading.Event) -> None:
        self._rate, self._stop = rate, stop
        self._due = 0.0

    def parts(self, examples: list[Example]) -> Iterator[list[Example]]:
        """Each when it is due. A stop leaves the rest out."""
        if not self._rate:
            yield examples
            return
        size = max(int(self._rate / 100), 1)
        # A slow write is made up for, but a lull in the source earns no burst.
        self._due = max(self._due, time.monotonic() - 1) if self._due else time.monotonic()
        for start in range(0, len(examples), size):
            if self._stop.wait(self._due - time.monotonic()):
                return
            part = examples[start : start + size]
            self._due += len(part) / self._rate
            yield part


class Feeder:
    def __init__(
        self,
        reader: EventReader,
        sink: Sink,
        pace: Pace,
        labels: bool,
        outcomes: Counter[str],
        clock: Clock,
    ) -> None:
        self._reader, self._sink, self._pace = reader, sink, pace
        self._labels, self._outcomes, self._clock = labels, outcomes, clock
        self._unsent = 0
        self._commit_due = 0.0

    @property
    def finished(self) -> bool:
        return self._reader.finished

    def start(self) -> None:
        self._reader.seek({})

    def step(self, timeout: float) -> bool:
        events = self._reader.read(timeout)
        if events.texts:
            kept = events if self._labels else structs.replace(events, labels=[], weak=[])
            self._publish(kept.examples())
        if self._reader.source.endless and self._clock() >= self._commit_due:
            self._commit()
        return bool(events.batch.records)

    def finish(self) -> None:
        self._commit()

    def _publish(self, examples: list[Example]) -> None:
        self._unsent += len(examples)
        for part in self._pace.parts(examples):
            self._sink.write(part)
            self._unsent -= len(part)
            self._outcomes["fed"] += len(part)

    def _commit(self) -> None:
        self._commit_due = self._clock() + COMMIT_EVERY
        self._sink.flush()
        if not (self._unsent or self._reader.mostly_rejected):
            self._reader.source.commit()
