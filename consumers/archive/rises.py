"""Finds the spans in which a class has more posts than the hours before would suggest.

This is a scan statistic. Windows from 5 seconds to an hour are each compared with their baseline
in two ways: by the class's share of the posts, and by its volume. `evidence` is a log-likelihood
ratio throughout; chance exceeds 7 once in 10,000 tries, and 18 once in a billion.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .shapes import HOUR, MINUTE

Floats = NDArray[np.float64]
Bars = NDArray[np.intp]

WIDTHS = (5, 10, 20, 40, 60, 120, 240, 480, 960, 1920, 3840)  # seconds

_BASELINE = 3 * HOUR  # or longer, until it has:
_BASELINE_POSTS = 200
_FEWEST_IN_BASELINE = 20
_FEWEST = 10  # posts of the class in a window
_LEAST_RATIO = 1.3  # in a busy stream, the slightest rise is beyond chance
_SHARE_EVIDENCE, _VOLUME_EVIDENCE = 5, 10  # for a rise to be worth a closer look
_SUDDEN = 16 * MINUTE  # over longer, the morning too can double the volume
_SETBACK = 10  # a burst has ended when the evidence for it has fallen by this much,
_LULL = 10 * MINUTE  # or has not grown for this long


@dataclass
class Rise:
    label: str
    first: int  # bars; `last` is the one after it
    last: int
    share_evidence: float
    odds_ratio: float
    volume_evidence: float  # 0 unless it is also above every peak of the baseline
    seconds: int
    sudden: bool  # it is twice any such peak, within minutes

    @property
    def evidence(self) -> float:
        return self.share_evidence + self.volume_evidence


def evidence(hits: Floats, tries: Floats, usual_hits: Floats, usual_tries: Floats) -> Floats:
    """That two proportions differ: half the G statistic."""
    misses, usual_misses = tries - hits, usual_tries - usual_hits
    return (
        _divergence(hits, tries, usual_hits, usual_tries)
        + _divergence(misses, tries, usual_misses, usual_tries)
    )  # fmt: skip


def _divergence(count: Floats, exposure: Floats, usual: Floats, usual_exposure: Floats) -> Floats:
    """That two Poisson rates differ."""

    def term(events: Floats, among: Floats) -> Floats:
        return events * np.log(np.maximum(events, 1e-9) / np.maximum(among, 1e-9))

    together = term(count + usual, exposure + usual_exposure)
    return term(count, exposure) + term(usual, usual_exposure) - together


class Series:
    """One class over bars of any widths. Bar `i` runs from `edges[i]` to `edges[i + 1]`."""

    def __init__(self, label: str, edges: Floats, counts: Floats, totals: Floats, seconds: Floats):
        """`seconds` is the time that was watched in each bar."""
        self.label, self.edges = label, edges
        self._bars = np.array([counts, totals, seconds])
        self._ordinary = np.ones(len(counts))
        self._add_up()

    def exclude(self, first: int, last: int) -> Floats:
        """Takes a spike out of all windows and baselines. Returns its extra posts in each bar."""
        counts, totals, _ = self._bars * self._ordinary
        usual, usual_total, _ = self._baseline(first)
        count = counts[first:last].sum()
        expected = (totals[first:last].sum() - count) * _odds(usual, usual_total)
        extra = np.zeros(len(counts))
        extra[first:last] = counts[first:last] * max(1 - expected / max(count, 1), 0)
        self._ordinary[first:last] = 0
        self._add_up()
        return extra

    def discount(self, posts: Floats) -> None:
        """Takes another class's spike out of the totals, or this one seems to rise after it."""
        self._bars[1] = np.maximum(self._bars[1] - posts, self._bars[0])
        self._add_up()

    def bars(self, start: float, end: float) -> tuple[int, int]:
        first = int(np.searchsorted(self.edges, start, "right")) - 1
        return max(first, 0), min(int(np.searchsorted(self.edges, end)), len(self.edges) - 1)

    def rises(self, since: float) -> Iterator[Rise]:
        """Among the windows that end after `since`. Many of them overlap."""
        ends = np.flatnonzero(self.edges[1:] > since) + 1
        for width in WIDTHS:
            firsts = np.searchsorted(self.edges, self.edges[ends] - width)
            count, total, seconds = self._sums[:, ends] - self._sums[:, firsts]
            origins = self._baseline_starts(firsts)
            usual, usual_total, usual_seconds = self._sums[:, firsts] - self._sums[:, origins]
            odds = _odds(count, total) / _odds(usual, usual_total)
            share = evidence(count, total, usual, usual_total) * (odds >= _LEAST_RATIO)
            busier = count * usual_seconds >= _LEAST_RATIO * usual * seconds
            volume = _divergence(count, seconds, usual, usual_seconds) * busier
            enough = (count >= _FEWEST) & (usual_total >= _FEWEST_IN_BASELINE)
            high = (share >= _SHARE_EVIDENCE) | (volume >= _VOLUME_EVIDENCE)
            for at in np.flatnonzero(enough & high):
                # Posts that always come in batches make regular peaks.
                peak = self._peak(origins[at], firsts[at], width)
                loud = volume[at] >= _VOLUME_EVIDENCE and count[at] >= _LEAST_RATIO * peak
                if loud or share[at] >= _SHARE_EVIDENCE:
                    window = int(firsts[at]), int(ends[at])
                    sudden = bool(loud and width <= _SUDDEN and count[at] >= 2 * peak)
                    figures = share[at], odds[at], volume[at] * loud
                    yield Rise(self.label, *window, *figures, width, sudden)

    def narrow(self, first: int, last: int) -> tuple[int, int]:
        """The part of a window that most likely is the burst."""
        sums = np.pad(np.cumsum((self._scores(first, last) * self._ordinary)[first:last]), (1, 0))
        end = int(np.argmax(sums - np.minimum.accumulate(sums)))
        if not end:
            return first, last
        return first + end - int(np.argmin(sums[end::-1])), first + end

    def widen(self, first: int, last: int) -> tuple[int, int]:
        """The whole of a burst, given a part of it."""
        scores = self._scores(first, last)
        earlier = _reach(scores[:first][::-1], self.edges[first] - self.edges[:first][::-1])
        later = _reach(scores[last:], self.edges[last + 1 :] - self.edges[last])
        return first - earlier, last + later

    def measure(self, first: int, last: int) -> tuple[int, float]:
        """The class's posts in a span, and how many there would usually be."""
        count, total, seconds = self._bars[:, first:last].sum(axis=1)
        usual, usual_total, usual_seconds = self._baseline(first)
        by_time = usual * seconds / max(usual_seconds, 1)
        by_others = usual * (total - count) / max(usual_total - usual, 1)
        # The other classes tell more than the clock does, unless they have risen too.
        if (total - count >= _FEWEST_IN_BASELINE and count >= 1.5 * by_others) or by_time >= count:
            return int(count), float(min(by_others, count))
        return int(count), float(by_time)

    def posts_before(self, bar: int) -> float:
        return float(self._sums[0, bar])

    def _add_up(self) -> None:
        self._sums = np.pad(np.cumsum(self._bars * self._ordinary, axis=1), ((0, 0), (1, 0)))

    def _scores(self, first: int, last: int) -> Floats:
        """Each bar's evidence for being like this span, and not like its baseline."""
        counts, totals, durations = self._bars
        count, total, seconds = self._bars[:, first:last].sum(axis=1)
        usual, usual_total, usual_seconds = self._baseline(first)
        share, usual_share = (count + 0.5) / (total + 1), (usual + 0.5) / (usual_total + 1)
        rate, usual_rate = (count + 0.5) / max(seconds, 1), (usual + 0.5) / max(usual_seconds, 1)
        scores = np.zeros(len(counts))
        if share > usual_share:
            usual_odds = _odds(usual, usual_total)
            odds = usual_odds * _tempered(_odds(count, total) / usual_odds)
            scores += counts * np.log(odds / usual_odds)
            scores -= totals * np.log((1 + odds) / (1 + usual_odds))
        if rate >= 2 * usual_rate or (rate > usual_rate and share <= usual_share):
            ratio = _tempered(rate / usual_rate)
            scores += counts * np.log(ratio) - durations * usual_rate * (ratio - 1)
        return scores

    def _baseline(self, first: int) -> Floats:
        origin = self._baseline_starts(np.array([first]))[0]
        sums: Floats = self._sums[:, first] - self._sums[:, origin]
        return sums

    def _baseline_starts(self, firsts: Bars) -> Bars:
        by_time = np.searchsorted(self.edges, self.edges[firsts] - _BASELINE)
        totals = self._sums[1]
        by_posts = np.searchsorted(totals, totals[firsts] - _BASELINE_POSTS, "right") - 1
        starts: Bars = np.maximum(np.minimum(by_time, by_posts), 0)
        return starts

    def _peak(self, origin: int, end: int, width: int) -> float:
        """The most posts of the class in any window of this width between two bars."""
        firsts = np.searchsorted(self.edges, self.edges[origin : end + 1] - width)
        return float(np.max(self._sums[0, origin : end + 1] - self._sums[0, firsts]))


def _odds(count: Floats, total: Floats) -> Floats:
    return (count + 0.5) / (total - count + 0.5)


def _tempered(ratio: float | Floats) -> float:
    """A great burst seldom stays at its height, so its flanks are compared with a lesser one."""
    return float(min(ratio, 3 * np.sqrt(ratio)))


def _reach(scores: Floats, distances: Floats) -> int:
    """How many of these bars, taken in order, add most to the evidence."""
    reach, gain, reached = 0, 0.0, 0.0
    for bar, (score, distance) in enumerate(zip(scores, distances, strict=True), 1):
        gain += score
        if gain < -_SETBACK or distance - reached > _LULL:
            break
        if gain > 1:  # less is within chance, and would let a burst creep on
            reach, gain, reached = bar, 0.0, distance
    return reach
