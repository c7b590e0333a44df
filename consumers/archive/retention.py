"""Keeps the archive within its limits of age and size, and leaves no trace of what it removes.

A post's age is counted back from the newest post, plus the time since that one was archived. On a
live stream this is its plain age, and an old file gets its 30 days like any other. Counts and
spikes are kept for a year after they were last added to.
"""

import time
from sqlite3 import Connection

from . import index, posts
from .counts import FINE_FOR, Tally
from .database import FINE, STEPS, Database, first_number, read_state, scalar, write_state
from .rows import Row, select
from .shapes import DAY, Limits

_ROWS_PER_TRANSACTION = 2000  # rows, so that no transaction keeps the other writers waiting
_FULL = 0.85  # of the size limit; the rest is for the next batch and the write-ahead log
_SMALL = 64 * 1024**2  # bytes; such a file is rewritten within a second
_BYTES_PER_REMOVED = 400  # a row takes about 40, so these hashes fill a tenth of the limit


def note_newest(db: Connection, newest: float, now: float) -> None:
    if newest > read_state(db).get("newest", -1):
        write_state(db, newest=newest, newest_archived=now)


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
        if rows := select(
            db, clause, first_number(start), first_number(end), _ROWS_PER_TRANSACTION
        ):
            index.remove(db, rows)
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
    db.execute("DELETE FROM spikes WHERE end < ?1 AND found < ?1", (oldest,))
    if expired:
        _unwatch_before_counts(db)


def make_room(db: Connection, limits: Limits, now: float) -> None:
    """Removes the oldest posts until the rest fit, and the oldest counts only when none is left."""
    while _size(db) > limits.size * _FULL:
        if shard := index.oldest_shard(db):
            _remove(db, index.rows_of(db, shard), limits, now)
            index.drop(db, shard)
        elif not _drop_oldest_counts(db):
            return


def scrub(database: Database, seconds: float, thorough: bool = False) -> bool:
    """Clears the last traces of removed posts. False if it could not finish in `seconds`.

    Their rows are overwritten at once. But their words stay in the search index until their shard
    is rebuilt, and old pages stay in the write-ahead log until it is emptied. Rarely, SQLite has
    also left a copy behind when it moved a row. Only rewriting the file clears that, which for a
    large one is too slow unless `thorough` asks for it.
    """
    deadline = time.monotonic() + seconds
    with database.reading() as db:
        state, shards, size = read_state(db), index.stale_shards(db), _size(db)
    if state.get("removals", 0) == state.get("scrubbed", 0) and not thorough:
        return True
    for shard in shards:
        if time.monotonic() > deadline:
            return False
        with database.taking_turns() as db:
            index.rebuild(db, shard)
    if database.path and (thorough or size < _SMALL):
        database.rewrite()
    if not database.empty_log():
        return False
    with database.writing() as db:
        write_state(db, scrubbed=state.get("removals", 0))
    return True


def _remove(db: Connection, rows: list[Row], limits: Limits, now: float) -> None:
    tally = Tally()
    posts.remove(db, rows, tally)
    tally.write(db, now)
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
