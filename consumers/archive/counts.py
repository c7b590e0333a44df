"""Posts by class over time, and the spans of time in which somebody was watching."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from sqlite3 import Connection

from .database import COARSE, FINE, STEPS
from .shapes import HOUR, MINUTE, Counts

FINE_FOR = HOUR  # how long the finest counts are kept
MOST_BARS = 100_000

Span = tuple[float, float]


class Tally:
    """Changes to the counts, gathered so that each row is written once."""

    def __init__(self) -> None:
        self._counted: Counter[tuple[float, str]] = Counter()
        self._kept: Counter[tuple[float, str]] = Counter()

    def count(
        self, times: Sequence[float], labels: Sequence[str], change: int = 1, kept: bool = False
    ) -> None:
        """With `kept`, their texts are stored too."""
        changes = _changes(times, labels, change)
        self._counted.update(changes)
        if kept:
            self._kept.update(changes)

    def lose(self, times: Sequence[float], labels: Sequence[str]) -> None:
        """These posts' texts are no longer stored."""
        self._kept.update(_changes(times, labels, -1))

    def write(self, db: Connection, now: float) -> None:
        rows: dict[tuple[int, int, str], list[int]] = {}
        for column, changes in enumerate((self._counted, self._kept)):
            for (slot, label), change in changes.items():
                start = int(slot) * FINE
                for step in STEPS if start >= now - FINE_FOR else STEPS[1:]:
                    rows.setdefault((step, start - start % step, label), [0, 0])[column] += change
        db.executemany(
            """INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               count = count + excluded.count, kept = kept + excluded.kept,
               written = excluded.written""",
            [(*key, *change, int(now)) for key, change in rows.items() if change[0] > 0],
        )
        db.executemany(
            """UPDATE counts SET count = count + ?, kept = kept + ?
               WHERE step = ? AND start = ? AND label = ?""",
            [(*change, *key) for key, change in rows.items() if change[0] <= 0],
        )
        starts = sorted((slot * FINE for slot, _ in self._counted), reverse=True)
        db.executemany(
            """INSERT INTO unsearched VALUES (?1, ?2, ?2, 1) ON CONFLICT DO UPDATE SET
               since = min(since, ?2), fresh = min(coalesce(fresh, ?2), ?2),
               changes = changes + 1""",
            {start // HOUR: start for start in starts}.items(),
        )


def _changes(
    times: Sequence[float], labels: Sequence[str], change: int
) -> dict[tuple[float, str], int]:
    if times and times.count(times[0]) == len(times):  # as for a batch that has no times
        pairs = {(times[0] // FINE, label): count for label, count in Counter(labels).items()}
    else:
        pairs = Counter(zip([time // FINE for time in times], labels, strict=True))
    return {pair: count * change for pair, count in pairs.items()}


def read_counts(db: Connection, start: float, end: float, step: int) -> Counts:
    if step <= 0 or step % FINE:
        raise ValueError(f"a step must be a multiple of {FINE} seconds, not {step}")
    finest = MINUTE if step % MINUTE == 0 else FINE
    first = int(start // finest) * finest
    bars = max(math.ceil((end - first) / step), 0)
    if bars > MOST_BARS:
        raise ValueError(f"a period may have {MOST_BARS:,} steps, not {bars:,}")
    stored = max(width for width in STEPS if step % width == 0 and first % width == 0)
    classes: dict[str, list[int]] = {}
    totals = [0] * bars
    for label, bar, count in db.execute(
        """SELECT label, (start - ?1) / ?2 AS bar, sum(count) FROM counts
           WHERE step = ?3 AND start >= ?1 AND start < ?4 AND count > 0 GROUP BY label, bar""",
        (first, step, stored, first + bars * step),
    ):
        if label not in classes:
            classes[label] = [0] * bars
        classes[label][bar] = count
        totals[bar] += count
    known = [total > 0 for total in totals]
    for since, until in read_watched(db, first, first + bars * step):
        low, high = int((since - first) // step), math.ceil((until - first) / step)
        known[low:high] = [True] * (high - low)
    return Counts(first, step, classes, totals, known)


def count_missing(db: Connection, label: str | None, start: float, end: float) -> int:
    """Posts that were counted but are not kept, in the minutes that a period touches."""
    start -= start % MINUTE
    low = min(start + -start % COARSE, end)
    high = max(end - end % COARSE, low)
    return sum(
        db.execute(
            """SELECT coalesce(sum(count - kept), 0) FROM counts
               WHERE step = ?1 AND start >= ?2 AND start < ?3 AND (?4 IS NULL OR label = ?4)""",
            (*part, label),
        ).fetchone()[0]
        for part in ((MINUTE, start, low), (COARSE, low, high), (MINUTE, high, end))
    )


def read_watched(db: Connection, start: float, end: float) -> list[Span]:
    return db.execute(
        """SELECT max(start, ?1), min(end, ?2) FROM watched
           WHERE end > ?1 AND start < ?2 ORDER BY end""",
        (start, end),
    ).fetchall()


def add_watched(db: Connection, start: float, end: float) -> None:
    """Joins the span with those that it touches."""
    for since, until in db.execute("SELECT * FROM watched WHERE end >= ? ORDER BY end", (start,)):
        if since > end:
            break
        start, end = min(start, since), max(end, until)
    db.execute("DELETE FROM watched WHERE end BETWEEN ? AND ?", (start, end))
    db.execute("INSERT INTO watched VALUES (?, ?)", (start, end))


def spans_of(times: Iterable[float]) -> Iterator[Span]:
    """The time that a run of posts covers. Over an hour between two is a hole in the data."""
    ordered = sorted(times)
    first = ordered[0]
    if ordered[-1] - first > HOUR:
        for time, following in pairwise(ordered):
            if following - time > HOUR:
                yield first, time
                first = following
    yield first, ordered[-1]
