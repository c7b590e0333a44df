"""Decides which rises are spikes, and keeps the stored spikes up to date.

Volume alone makes no spike: batches, a backlog and the morning all raise it, and bring the usual
mix of classes and words. A rise is a spike when the mix changes too, so that the class has a much
larger share, or many of its posts have a word in common.
"""

from sqlite3 import Connection

import numpy as np

from .archive import Archive
from .counts import FINE_FOR, count_missing, read_counts
from .database import FINE, as_json
from .rises import Rise, Series
from .rows import select_spikes
from .shapes import HOUR, MINUTE, UNLABELLED, Spike
from .subjects import Word, subject

_CONTEXT = 12 * HOUR  # of counts that are read before the searched span, for baselines
_ODDS_RATIO = 2
# The evidence that a share has risen. Sudden rises of volume are rare, so they need less.
_SHARE_ALONE, _SHARE_IF_SUDDEN, _SHARE_IF_LASTING = 18, 8, 3
_LASTING, _LASTING_VOLUME = 4 * MINUTE, 18
_WORD_EVIDENCE = 18
_WORD_POSTS = 8
_WORD_EXPLAINS = 0.25  # of the posts beyond the usual
_SHORT_PAST = 20  # posts
_RESUMES_WITHIN = 30 * MINUTE  # a burst on the same subject continues the spike
_UNNAMED_RESUMES_WITHIN = 5 * MINUTE


def search(archive: Archive, since: float, end: float) -> None:
    """Finds and stores the spikes in the windows that end between two times."""
    now = archive.clock()
    _reopen_past_spikes(archive, since, end)
    with archive.database.reading() as db:
        classes = _read_series(db, since - _CONTEXT, end, now)
        stored = select_spikes(db, "end > ? AND start < ?", since - _CONTEXT, end)
    for spike in stored:
        if series := classes.get(spike.label):
            _exclude(classes, series, *series.bars(spike.start, spike.end))
            if spike.end > since - _RESUMES_WITHIN and spike.start > series.edges[0]:
                _exclude(classes, series, *_follow(archive, series, spike))
    rises = [rise for series in classes.values() for rise in series.rises(since)]
    examined: list[Rise] = []
    while rises:
        rise = max(rises, key=lambda each: each.evidence)
        series = classes[rise.label]
        first, last = series.widen(*series.narrow(rise.first, rise.last))
        spike, words = _describe(archive, series, first, last)
        if _is_spike(rise, spike, words):
            _store(archive, series, spike)
            _exclude(classes, series, first, last)
            rises = [rise for series in classes.values() for rise in series.rises(since)]
        examined.append(rise)
        rises = [each for each in rises if not any(_covers(done, each) for done in examined)]


def _reopen_past_spikes(archive: Archive, since: float, end: float) -> None:
    """A file that is sorted by class shows false spikes while only a part of it is archived.

    So spikes that were found long after the fact must be found again when their hours change.
    """
    past = "start >= ? AND end <= ? AND end < found - ?"
    with archive.database.reading() as db:
        doubtful = [
            (spike.id,)
            for spike in select_spikes(db, past, since, end, FINE_FOR)
            if not count_missing(db, spike.label, spike.start, spike.end)  # it can be named again
        ]
    if doubtful:
        with archive.database.writing() as db:
            db.executemany("DELETE FROM spikes WHERE id = ?", doubtful)


def _exclude(classes: dict[str, Series], series: Series, first: int, last: int) -> None:
    extra = series.exclude(first, last)
    for other in classes.values():
        if other is not series:
            other.discount(extra)


def _covers(done: Rise, other: Rise) -> bool:
    """A much shorter window may hold a burst that was lost in the longer one."""
    overlap = done.label == other.label and done.first < other.last and other.first < done.last
    return overlap and 4 * (other.last - other.first) > done.last - done.first


def _is_spike(rise: Rise, spike: Spike, words: list[Word]) -> bool:
    needed: float = _SHARE_ALONE
    if rise.sudden:  # a batch is sudden too, but it does not last for minutes
        lasting = rise.seconds >= _LASTING and rise.volume_evidence >= _LASTING_VOLUME
        needed = _SHARE_IF_LASTING if lasting else _SHARE_IF_SUDDEN
    if rise.odds_ratio >= _ODDS_RATIO and rise.share_evidence >= needed:
        return True
    unusual = 1 - spike.usual / max(spike.count, 1)
    return any(
        word.evidence >= _WORD_EVIDENCE
        and word.posts >= _WORD_POSTS
        and word.gain >= _WORD_EXPLAINS * max(unusual, 0.4)
        for word in words
    )


def _describe(archive: Archive, series: Series, first: int, last: int) -> tuple[Spike, list[Word]]:
    start, end = float(series.edges[first]), float(series.edges[last])
    with archive.database.reading() as db:
        words = name = subject(db, series.label, start, end)
        # A class with hardly a past is named by what sets it apart. That proves no change.
        if series.posts_before(first) < _SHORT_PAST:
            name = subject(db, series.label, start, end, any_class=True)
    spellings = [word.spelling for word in name]
    return Spike(0, series.label, start, end, *series.measure(first, last), spellings), words


def _follow(archive: Archive, series: Series, spike: Spike) -> tuple[int, int]:
    """Lets a stored spike grow with the posts that have come since. Returns its bars."""
    known = series.bars(spike.start, spike.end)
    first, last = series.widen(*known)
    if (first, last) != known or series.measure(first, last)[0] != spike.count:
        _store(archive, series, _describe(archive, series, first, last)[0])
    return first, last


def _store(archive: Archive, series: Series, spike: Spike) -> None:
    """Looks for the same spike within the transaction, as another worker may have found it."""
    with archive.database.writing() as db:
        around = spike.start - _RESUMES_WITHIN, spike.end + _RESUMES_WITHIN
        near = select_spikes(db, "end > ? AND start < ?", *around)
        same = [other for other in near if _is_same(spike, other)]
        if any(o.label != spike.label and _excess(o) >= _excess(spike) for o in same):
            return
        if own := [other for other in same if other.label == spike.label]:
            spike.start = min(spike.start, own[0].start)
            spike.end = max(spike.end, *(other.end for other in own))
            spike.count, spike.usual = series.measure(*series.bars(spike.start, spike.end))
            spike.words = spike.words or own[0].words
        # The oldest row lives on, so that links to it hold and nobody is notified twice.
        kept, *absorbed = sorted(other.id for other in same) or [0]
        db.executemany("DELETE FROM spikes WHERE id = ?", [(each,) for each in absorbed])
        db.execute(
            """INSERT INTO spikes (id, label, start, end, count, usual, words, found)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               (label, start, end, count, usual, words) = (?2, ?3, ?4, ?5, ?6, ?7)""",
            (
                kept or None, spike.label, spike.start, spike.end, spike.count, spike.usual,
                as_json(spike.words), archive.clock(),
            ),
        )  # fmt: skip


def _is_same(spike: Spike, other: Spike) -> bool:
    """The posts of one burst seldom all get one label. It is stored under the class with most."""
    gap = max(spike.start - other.end, other.start - spike.end)
    named = bool(spike.words and other.words)
    alike = named and (spike.words[0] in other.words[:3] or other.words[0] in spike.words[:3])
    if spike.label != other.label:
        return alike and gap < 0
    return gap < 0 or alike or (not named and gap <= _UNNAMED_RESUMES_WITHIN)


def _excess(spike: Spike) -> float:
    return spike.count - spike.usual


def _read_series(db: Connection, start: float, end: float, now: float) -> dict[str, Series]:
    """In minutes, and in finer bars as far back as those are kept.

    Abstentions are left out, or the end of a model's warm-up would be a spike in every class.
    """
    start -= start % MINUTE
    finer = min(max((now - FINE_FOR) // MINUTE * MINUTE + MINUTE, start), end + -end % MINUTE)
    parts = [read_counts(db, start, finer, MINUTE), read_counts(db, finer, end, FINE)]
    widths = np.concatenate([np.full(len(part.totals), float(part.step)) for part in parts])
    edges = start + np.pad(np.cumsum(widths), (1, 0))
    seconds = widths * np.array(parts[0].known + parts[1].known)
    counts = {
        label: np.concatenate([p.classes.get(label, np.zeros(len(p.totals))) for p in parts])
        for label in sorted({*parts[0].classes, *parts[1].classes} - {UNLABELLED})
    }
    totals = sum(counts.values(), np.zeros(len(widths)))
    return {label: Series(label, edges, each, totals, seconds) for label, each in counts.items()}
