"""Forgetting by half-life, as forward decay.

Old counts are never touched: each new event weighs 2^(time / half-life) instead, so counts still
add. Now and then all of them are divided by a power of two, to stay within floating point.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import cast

_RESCALE_AFTER = 32  # half-lives
_LARGEST_EXPONENT = 500  # of a weight; a product of two such still fits a float
_MEDIAN_OF = 9  # the latest timestamps, whose median says what time it is
_CLOCK_SKEW = 86_400  # seconds that a timestamp may lie ahead of this machine's clock
_OPENING = 64  # the first timestamps, during which a wrong start can be put right
_FAR = 4  # half-lives by which a start must be wrong for that
_RUN = 256  # timestamps that are checked at once


@dataclass
class Clock:
    """Event time. `origin` is the time, in half-lives, at which an event weighs 1."""

    half_life: float
    origin: int | None = None
    now: float | None = None
    recent: list[float] = field(default_factory=list)
    opening: list[float] | None = None  # the times admitted so far, until there are `_OPENING`
    # The times admitted before a wrong start was put right, and how many half-lives they moved.
    moved: list[tuple[float, int]] = field(default_factory=list)

    def admit(self, stamp: float | None) -> float:
        """The time that an event counts from, which also moves the clock.

        A stamp from the future must not make all else look old. So one beyond tomorrow counts as
        none, and any other leads the median of the latest stamps by one half-life at most.
        """
        if stamp is None or stamp > time.time() + _CLOCK_SKEW:
            if self.now is None:
                self.now = time.time()
                self.opening = [self.now]
            return self.now
        if self.now is None:
            self.opening = []
        self.recent = [*self.recent[1 - _MEDIAN_OF :], stamp]
        median = sorted(self.recent)[(len(self.recent) - 1) // 2]
        stamp = min(stamp, median + self.half_life)
        if self.opening is not None:
            self._check_start(self.opening, stamp)
        stamp = self._unmoved(stamp)
        self.now = stamp if self.now is None else max(self.now, stamp)
        return stamp

    def admit_each(self, stamps: Sequence[float | None]) -> list[float]:
        """`admit` of each in turn."""
        times: list[float] = []
        for start in range(0, len(stamps), _RUN):
            run = stamps[start : start + _RUN]
            plain = self.opening is None and None not in run
            if plain and self._admit_unchanged(cast(Sequence[float], run)):
                times += cast(Sequence[float], run)
            else:
                times += map(self.admit, run)
        return times

    def _admit_unchanged(self, stamps: Sequence[float]) -> bool:
        """Admit stamps at once if `admit` would change none of them, as in an orderly stream."""
        both, latest = [*self.recent, *stamps], max(stamps)
        if (
            self.now is None
            or latest > min(min(both) + self.half_life, time.time() + _CLOCK_SKEW)
            or (self.moved and not dict(self.moved).keys().isdisjoint(stamps))
        ):
            return False
        self.recent, self.now = both[-_MEDIAN_OF:], max(self.now, latest)
        return True

    def _check_start(self, opening: list[float], stamp: float) -> None:
        """The first events have no others to be checked against, so they can set the clock wrong.

        That shows when more events than those come in a row, all far earlier, and close together
        beside that gap. The clock then goes back to them, and takes along all that was learned.
        """
        now = stamp if self.now is None else self.now
        far = _FAR * self.half_life
        behind = sorted(takewhile(lambda t: t < now - far, [stamp, *reversed(opening)]))
        if len(behind) > max(_MEDIAN_OF // 2, (len(opening) + 1) // 2):
            gap, spread = now - behind[-1], behind[-1] - behind[len(behind) // 2]
            if gap > far + spread:
                back = math.ceil(gap / self.half_life)
                self.moved = [(earlier, back) for earlier in dict.fromkeys(opening)]
                self.origin = None if self.origin is None else self.origin - back
                self.now, self.opening = self._unmoved(behind[-1]), None
                self.recent = self.recent[-len(behind) :]
                return
        self.opening = [*opening, stamp] if len(opening) + 1 < _OPENING else None

    def _unmoved(self, moment: float) -> float:
        """The same time, but told apart from those in `moved` by the least step of a float."""
        moved = dict(self.moved)
        while moment in moved:
            moment = math.nextafter(moment, math.inf)
        return moment

    def _half_lives(self, times: Sequence[float]) -> list[float]:
        half_life, moved = self.half_life, dict(self.moved)
        if moved:
            return [moment / half_life - moved.get(moment, 0) for moment in times]
        return [moment / half_life for moment in times]

    def rebase(self, moment: float, *, force: bool = False) -> float:
        """Move the origin to this time if that is due; return the factor for all stored weights."""
        present = math.floor(self._half_lives([moment])[0])
        if self.origin is None:
            self.origin = present
        if not force and present - self.origin <= _RESCALE_AFTER:
            return 1.0
        factor, self.origin = _power(self.origin - present), present
        return factor

    def weight(self, moment: float | None) -> float:
        if moment is None or self.origin is None:
            return 1.0
        return _power(self._half_lives([moment])[0] - self.origin)

    def weights(self, times: Sequence[float]) -> list[float]:
        """The weight of each time, up to the first for which a `rebase` is due."""
        origin, places = self.origin or 0, self._half_lives(times)
        due = origin + _RESCALE_AFTER + 1
        if origin - _LARGEST_EXPONENT < min(places) and max(places) < due:
            return [2.0 ** (place - origin) for place in places]
        return [_power(place - origin) for place in takewhile(lambda p: p < due, places)]

    def join(self, other: "Clock") -> tuple[float, float]:
        """Take in the clock of a merged model; return the factors for our weights and for its."""
        if other.now is None:
            return 1.0, 1.0
        if self.now is None or self.now < other.now:
            self.now, self.recent = other.now, other.recent
        self.moved, self.opening = list((dict(other.moved) | dict(self.moved)).items()), None
        self.now = self._unmoved(self.now)
        ours = self.rebase(self.now, force=True)
        return ours, 1.0 if other.origin is None else _power(other.origin - (self.origin or 0))


def _power(exponent: float) -> float:
    return float(2.0 ** min(max(exponent, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
