"""Forgetting by half-life, as forward decay.

Old counts are never touched: each new event weighs 2^(time / half-life) instead, so counts still
add. Now and then all of them are divided by a power of two, to stay within floating point.
"""

import math
import statistics
import time
from dataclasses import dataclass, field

_RESCALE_AFTER = 32  # half-lives
_WITNESSES = 9  # the latest timestamps, whose median says what time it is
_CLOCK_SKEW = 86_400  # seconds that a timestamp may lie ahead of this machine's clock


@dataclass
class Clock:
    """Event time. `origin` is the time, in half-lives, at which an event weighs 1."""

    half_life: float
    origin: int | None = None
    now: float | None = None
    recent: list[float] = field(default_factory=list)

    def admit(self, stamp: float | None) -> float:
        """The time that an event counts from, which also moves the clock.

        A stamp from the future must not make all else look old. So one beyond tomorrow counts as
        none, and any other leads the median of the latest stamps by one half-life at most.
        """
        if stamp is None or stamp > time.time() + _CLOCK_SKEW:
            if self.now is None:
                self.now = time.time()
            return self.now
        self.recent = [*self.recent[1 - _WITNESSES :], stamp]
        stamp = min(stamp, statistics.median_low(self.recent) + self.half_life)
        self.now = stamp if self.now is None else max(self.now, stamp)
        return stamp

    def rebase(self, *, force: bool = False) -> float:
        """Move the origin if it is due; return the factor that all stored weights must take."""
        if self.now is None:
            return 1.0
        present = math.floor(self.now / self.half_life)
        if self.origin is None:
            self.origin = present
        if not force and present - self.origin <= _RESCALE_AFTER:
            return 1.0
        factor, self.origin = 2.0 ** max(self.origin - present, -500), present
        return factor

    def weight(self, stamp: float | None) -> float:
        if stamp is None or self.origin is None:
            return 1.0
        return float(2.0 ** min(max(stamp / self.half_life - self.origin, -500), 500))
