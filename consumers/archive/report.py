"""Counts and shares by hour, day or week, with the spikes and examples of each."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from .archive import Archive
from .database import COARSE
from .shapes import DAY, HOUR, UNLABELLED, Post

By = Literal["hour", "day", "week"]

_EXAMPLES = 3
_WORTH_SHOWING = 24  # empty periods in a row; a longer stretch is left out


class Quote(Struct):
    id: str
    time: datetime
    label: str | None
    text: str


class Period(Struct):
    start: datetime
    end: datetime
    total: int  # with the abstentions
    counts: dict[str, int]
    shares: dict[str, float]  # of the posts that have a label
    abstained: int
    watched: bool  # False if nobody was, so that a total of 0 means nothing
    examples: dict[str, Quote]  # by label, a post of which the model was sure


class SpikeReport(Struct):
    label: str
    start: datetime
    end: datetime
    count: int
    usual: float
    words: list[str]
    examples: list[Quote]


class Report(Struct):
    by: By
    counts: dict[str, int]  # the largest class first
    abstained: int
    periods: list[Period]
    spikes: list[SpikeReport]


def build(archive: Archive, by: By | None, zone: tzinfo, since: float, until: float) -> Report:
    """Whole periods by the clock in `zone`. Without `by`, their length suits the time covered."""
    first, last = archive.extent() or (0, 0)
    first, last = max(first, since), min(last, until)
    by = by or (
        "hour" if last - first <= 2 * DAY else "day" if last - first <= 60 * DAY else "week"
    )
    report = Report(by, {}, 0, [], [])
    if first >= last:
        return report
    empty: list[Period] = []
    for start, end in _periods(archive, first, last, by, zone):
        period = _period(archive, start, end, zone)
        if not period.total:
            empty.append(period)
            continue
        report.periods += [*(empty if report.periods else []), period]
        empty = []
        report.abstained += period.abstained
        for label, count in period.counts.items():
            report.counts[label] = report.counts.get(label, 0) + count
    report.counts = dict(sorted(report.counts.items(), key=lambda item: -item[1]))
    for spike in archive.spikes(first, last):
        start_at, end_at = (datetime.fromtimestamp(t, zone) for t in (spike.start, spike.end))
        quotes = [_quote(post, zone) for post in archive.examples(spike, _EXAMPLES)]
        usual = round(spike.usual, 1)
        report.spikes.append(
            SpikeReport(spike.label, start_at, end_at, spike.count, usual, spike.words, quotes)
        )
    return report


def _periods(
    archive: Archive, first: float, last: float, by: By, zone: tzinfo
) -> Iterator[tuple[float, float]]:
    """Those with posts, and the short gaps between them. One post may be dated decades ago."""
    start = _floor(first, by, zone)
    while start < last and (busy := archive.extent(start)):
        gap = [start]
        while len(gap) <= _WORTH_SHOWING and (edge := _next(gap[-1], by, zone)) <= busy[0]:
            gap.append(edge)
        start = _floor(busy[0], by, zone)
        if gap[-1] == start:
            yield from pairwise(gap)
        if start < last:
            yield start, (start := _next(start, by, zone))


def _floor(time: float, by: By, zone: tzinfo) -> float:
    """Weeks begin on Monday."""
    moment = datetime.fromtimestamp(time, zone).replace(minute=0, second=0, microsecond=0)
    if by != "hour":
        moment = moment.replace(hour=0, fold=0) - timedelta(moment.weekday() * (by == "week"))
    return moment.timestamp()


def _next(start: float, by: By, zone: tzinfo) -> float:
    """Where clocks change, a day is an hour longer or shorter."""
    return _floor(start + {"hour": 1.5 * HOUR, "day": 1.5 * DAY, "week": 7.5 * DAY}[by], by, zone)


def _period(archive: Archive, start: float, end: float, zone: tzinfo) -> Period:
    found = archive.counts(start, end, max(int(end - start) // COARSE, 1) * COARSE)
    counts = {label: sum(bars) for label, bars in sorted(found.classes.items())}
    abstained = counts.pop(UNLABELLED, 0)
    labelled = sum(counts.values())
    quotes = {}
    for label in counts:
        if posts := archive.posts(label=label, start=start, end=end, most=20).posts:
            quotes[label] = _quote(max(posts, key=lambda post: post.confidence), zone)
    return Period(
        datetime.fromtimestamp(start, zone),
        datetime.fromtimestamp(end, zone),
        labelled + abstained,
        counts,
        {label: round(count / labelled, 4) for label, count in counts.items()},
        abstained,
        any(found.known),
        quotes,
    )


def _quote(post: Post, zone: tzinfo) -> Quote:
    return Quote(post.id, datetime.fromtimestamp(int(post.time), zone), post.label, post.text)
