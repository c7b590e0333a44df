"""Keeps the archive within its limits of age and size, and leaves no trace of what it removes.

A post's age is counted back from the newest post, plus the time since that one was archived. On a
live stream this is its plain age, and an old file gets its 30 days like any other. Counts and
spikes are kept for a year after they were last added to.
"""

import time
from sqlite3 import Connection

from . import posts
from .counts import FINE_FOR, Tally
from .database import FINE, STEPS, Database, first_number, read_state, scalar, write_state
from .shapes import DAY, Limits

_AT_ONCE = 2000  # rows, so that no transaction keeps the other writers waiting
_MERGE_PAGES = 500
_HEADROOM = 32 * 1024**2  # of the size limit, for a batch and for merging the index
_BYTES_PER_REMOVED = 400  # a row takes about 40, so these hashes fill a tenth of the limit at most


def note_newest(db: Connection, newest: float, now: float) -> None:
    if newest > read_state(db).get("newest", -1):
        write_state(db, newest=newest, newest_archived=now)


def note_removal(db: Connection) -> None:
    write_state(db, removals=read_state(db).get("removals", 0) + 1)


def expire_posts(db: Connection, limits: Limits, now: float) -> bool:
    """Removes some of the posts that are too old. True if there may be more."""
    state, age = read_state(db), limits.post_days * DAY
    newest = state.get("newest", now)
    periods = [
        (0.0, newest + now - state.get("newest_archived", now) - age),
        (newest + 1, now - age),  # posts without a time, which were placed at their arrival
    ]
    for start, end in periods:
        clause = "WHERE number >= ? AND number < ? ORDER BY number LIMIT ?"
        if rows := posts.select(db, clause, first_number(start), first_number(end), _AT_ONCE):
            _remove(db, rows, limits, now)
            return True
    return False


def expire_counts(db: Connection, limits: Limits, now: float) -> None:
    oldest = now - limits.count_days * DAY
    db.execute("DELETE FROM counts WHERE step = ? AND start < ?", (FINE, now - FINE_FOR))
    expired = sum(
        db.execute(
            "DELETE FROM counts WHERE step = ?1 AND start < ?2 AND written < ?2", (step, oldest)
        ).rowcount
        for step in STEPS[1:]
    )
    db.execute("DELETE FROM spikes WHERE end < ?1 AND written < ?1", (oldest,))
    if expired:
        _unwatch_before_counts(db)


def make_room(db: Connection, limits: Limits, now: float) -> None:
    """Removes the oldest posts until the rest fit, and the oldest counts only when none is left."""
    room = limits.size - min(_HEADROOM, limits.size / 3)
    while (excess := _size(db) - room) > 0:
        some = int(min(excess / 200 + 20, _AT_ONCE))
        if rows := posts.select(db, "ORDER BY number LIMIT ?", some):
            _remove(db, rows, limits, now)
            _merge(db, _MERGE_PAGES)  # the index frees its share only as it is merged
        elif not (_merge(db, -_MERGE_PAGES) or _drop_oldest_counts(db)):
            return


def scrub(database: Database, seconds: float) -> bool:
    """Clears the last traces of removed posts. False if that takes longer than `seconds`.

    Their rows are overwritten at once. But their words stay in the search index until all its
    segments are merged, and old pages stay in the write-ahead log until it is emptied.
    """
    deadline = time.monotonic() + seconds
    with database.reading() as db:
        state = read_state(db)
    if state.get("removals", 0) == state.get("scrubbed", 0):
        return True
    pages = -_MERGE_PAGES  # a negative number starts a merge of all segments
    while True:
        began = time.monotonic()
        with database.writing() as db:
            if not _merge(db, pages):
                break
        if time.monotonic() > deadline:
            return False
        pages = _MERGE_PAGES
        time.sleep(time.monotonic() - began)  # the other writers' turn
    if not database.empty_log():
        return False
    with database.writing() as db:
        write_state(db, scrubbed=state["removals"])
    return True


def _merge(db: Connection, pages: int) -> bool:
    """Merges part of the search index. False if there was nothing to do."""
    before = db.total_changes
    db.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", (pages,))
    return db.total_changes - before > 1


def _remove(db: Connection, rows: list[posts.Row], limits: Limits, now: float) -> None:
    tally = Tally()
    posts.remove(db, rows, tally)
    tally.write(db, now)
    note_removal(db)
    db.execute(
        "DELETE FROM removed WHERE serial <= (SELECT max(serial) FROM removed) - ?",
        (limits.size // _BYTES_PER_REMOVED,),
    )


def _drop_oldest_counts(db: Connection) -> bool:
    query = "SELECT max(start) FROM (SELECT start FROM counts WHERE step = ? LIMIT 100)"
    end = scalar(db, query, STEPS[-1]) + STEPS[-1]
    dropped = sum(
        db.execute("DELETE FROM counts WHERE step = ? AND start < ?", (step, end)).rowcount
        for step in STEPS
    )
    _unwatch_before_counts(db)
    return dropped > 0


def _unwatch_before_counts(db: Connection) -> None:
    """Time whose counts are gone is unknown again."""
    first = db.execute("SELECT min(start) FROM counts WHERE step = 60").fetchone()[0]
    db.execute("DELETE FROM watched WHERE ?1 IS NULL OR end <= ?1", (first,))
    db.execute("UPDATE watched SET start = ?1 WHERE start < ?1", (first,))


def _size(db: Connection) -> int:
    used = scalar(db, "PRAGMA page_count") - scalar(db, "PRAGMA freelist_count")
    return used * scalar(db, "PRAGMA page_size")
