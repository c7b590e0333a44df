"""Posts by class over time, in constant memory, and the spikes among them."""

import math
from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

WINDOWS = {"5m": 5, "1h": 60, "24h": 1440}  # the seconds in each of a window's bars
BARS = 60

_BASELINE = 24  # the bars before one, which say what is usual
_SHORTEST_BASELINE = 4
_FEWEST = 8  # posts of a class that can make a spike
_EVIDENCE = 3.5**2 / 2  # the log-likelihood ratio of 3.5 standard deviations

Label = str | None  # None stands for the posts without one


class Timeline:
    """One thread adds, and any may read."""

    def __init__(self, step: int) -> None:
        self._step = step
        self._bars: deque[tuple[int, Counter[Label]]] = deque(maxlen=BARS + _BASELINE)
        self._began = 0.0  # when the first post came

    def add(self, now: float, counts: Mapping[Label, int]) -> None:
        number = int(now // self._step)
        if not self._bars or number > self._bars[-1][0]:
            self._bars.append((number, Counter()))
            self._began = self._began or now
        self._bars[-1][1].update(counts)

    def rate(self, now: float) -> float:
        """Posts a second, over the last three bars."""
        first = int(now // self._step) - 2
        posts = sum(sum(dict(bar).values()) for number, bar in self._bars.copy() if number >= first)
        return posts / max(now - max(first * self._step, self._began), 1)

    def report(self, now: float) -> dict[str, Any]:
        """The last `BARS` bars, of which the last is still filling."""
        last = int(now // self._step)
        numbers = range(last + 1 - BARS - _BASELINE, last + 1)
        known = {number: dict(counts) for number, counts in self._bars.copy()}
        bars = [known.get(number, {}) for number in numbers]
        totals = [sum(bar.values()) for bar in bars]
        # The very first bar is partial, or holds a backlog, so it is no part of a baseline.
        earliest = int(self._began // self._step) + 1 - numbers[0]
        classes = []
        for label in {label for bar in bars[_BASELINE:] for label in bar}:
            counts = [bar.get(label, 0) for bar in bars]
            spikes = []
            for at in range(_BASELINE, len(bars)):
                before = slice(max(at - _BASELINE, min(earliest, at)), at)
                if spike := _spike(counts[at], totals[at], counts[before], totals[before]):
                    spikes.append({"bar": at - _BASELINE} | spike)
            classes.append({"label": label, "counts": counts[_BASELINE:], "spikes": spikes})
        return {
            "start": numbers[_BASELINE] * self._step,
            "step": self._step,
            "totals": totals[_BASELINE:],
            "classes": classes,
        }


def _spike(count: int, total: int, counts: list[int], totals: list[int]) -> dict[str, Any] | None:
    """A rise must be both large and beyond chance: in a busy stream, any rise is beyond chance."""
    if count < _FEWEST or len(counts) < _SHORTEST_BASELINE:
        return None
    if sum(totals) >= 4 * _FEWEST:
        share, usual = count / total, (sum(counts) + 0.5) / (sum(totals) + 1)
        evidence = surprise(count, total * usual) + surprise(total - count, total * (1 - usual))
        noise = 1 + total / sum(totals)  # the baseline is an estimate too
        if share * (1 - usual) >= 2 * usual * (1 - share) and evidence >= _EVIDENCE * noise:
            return {"kind": "share", "value": share, "usual": usual}
    mean = sum(counts) / len(counts)
    expected = max(mean, 1)
    noise = max(sum((each - mean) ** 2 for each in counts) / len(counts) / expected, 1)  # bursts
    if count >= 2 * expected and surprise(count, expected) >= _EVIDENCE * noise:
        return {"kind": "volume", "value": count, "usual": mean}
    return None


def surprise(count: float, expected: float) -> float:
    """A count's Poisson log-likelihood ratio. Unlike a z-score, it holds for small counts."""
    return (count * math.log(count / expected) if count else 0) - count + expected
