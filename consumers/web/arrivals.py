"""When this process last had a post, and from which partitions."""

import time

from ..events.shapes import Answer, Events
from ..health import Clock

_LATELY = 300  # seconds


class Arrivals:
    """The labeller's thread observes, and any may read."""

    def __init__(self, clock: Clock = time.time) -> None:
        self._clock = clock
        self._by_partition: dict[int, float] = {}
        self.last: float | None = None

    def observe(self, events: Events, answers: list[Answer]) -> None:
        if answers:
            self.last = now = self._clock()
            self._by_partition.update(dict.fromkeys(events.batch.partitions or (), now))

    def partitions(self) -> list[int]:
        """Those that gave posts lately."""
        since = self._clock() - _LATELY
        return sorted(each for each, last in self._by_partition.copy().items() if last > since)
