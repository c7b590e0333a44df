"""The search index: a series of small FTS5 tables, called shards, filled one after another.

One large table would not do. FTS5 keeps the words of a deleted row until it has merged all its
segments, and SQLite 3.40 damages a table that was merged so a thousand times. A shard is small
enough to be rebuilt after a deletion, and to be dropped whole when room is needed.
"""

import heapq
import math
from itertools import groupby
from sqlite3 import Connection

from .database import first_number, scalar
from .rows import Row, select
from .search import document, expression
from .shapes import Limits

_LARGEST = 6_000_000  # characters of text in a shard; rebuilding one takes under a second
_PER_POST = 50  # characters that stand for the rest of a post, so that empty texts fill it too
_MATCHES = "FROM search_{0} WHERE search_{0} MATCH ? AND rowid >= ? AND rowid < ?"


class Selection:
    """The posts of a class and period that match a search."""

    def __init__(self, label: str | None, start: float, end: float, search: str = "") -> None:
        self._query = expression(search, label)
        self._low, self._high = first_number(start), first_number(math.ceil(end))

    def end_at(self, number: int) -> None:
        self._high = max(min(self._high, number + 1), 0)

    def count(self, db: Connection) -> int:
        values = (self._query, self._low, self._high)
        return sum(
            scalar(db, f"SELECT count(*) {_MATCHES.format(shard)}", *values)
            for shard, _ in self._shards(db)
        )

    def numbers(self, db: Connection, most: int, before: int | None = None) -> list[int]:
        """Of the newest `most` posts."""
        values = (self._query, self._low, max(min(self._high, before or self._high), 0), most)
        newest: list[int] = []
        for shard, high in self._shards(db):
            if newest and len(newest) == most and high < newest[-1]:
                break
            query = f"SELECT rowid {_MATCHES.format(shard)} ORDER BY rowid DESC LIMIT ?"
            newest = heapq.nlargest(most, newest + [row[0] for row in db.execute(query, values)])
        return newest

    def _shards(self, db: Connection) -> list[tuple[int, int]]:
        query = "SELECT number, high FROM shards WHERE high >= ? AND low < ? ORDER BY high DESC"
        return db.execute(query, (self._low, self._high)).fetchall() if self._query else []


def add(db: Connection, rows: list[Row], limits: Limits) -> None:
    """Sets each row's `shard`. They must be in order, or FTS5 writes a segment for each."""
    capacity, done = min(_LARGEST, limits.size // 50), 0
    while done < len(rows):
        last = db.execute("SELECT number, size FROM shards ORDER BY number DESC").fetchone()
        shard, size = last if last and last[1] < capacity else (_create(db, rows[done]), 0)
        first = done
        while done < len(rows) and size < capacity:
            rows[done].shard = shard
            size += len(rows[done].text) + _PER_POST
            done += 1
        _insert(db, shard, rows[first:done])
        db.execute(
            "UPDATE shards SET size = ?, low = min(low, ?), high = max(high, ?) WHERE number = ?",
            (size, rows[first].number, rows[done - 1].number, shard),
        )


def remove(db: Connection, rows: list[Row]) -> None:
    """No search finds them any more, but their words stay until `rebuild`."""
    ordered = sorted(rows, key=lambda row: (row.shard, row.number))
    for shard, some in groupby(ordered, key=lambda row: row.shard):
        db.executemany(
            f"INSERT INTO search_{shard} (search_{shard}, rowid, words) VALUES ('delete', ?, ?)",
            [(row.number, document(row.text, row.label)) for row in some],
        )
        db.execute(
            """UPDATE shards SET stale = (SELECT max(stale) + 1 FROM shards)
               WHERE number = ? AND NOT stale""",
            (shard,),
        )


def stale_shards(db: Connection) -> list[int]:
    """Those that still hold words of removed posts, the longest waiting first."""
    return [row[0] for row in db.execute("SELECT number FROM shards WHERE stale ORDER BY stale")]


def oldest_shard(db: Connection) -> int:
    """0 if there is none."""
    return scalar(db, "SELECT number FROM shards ORDER BY high LIMIT 1")


def rows_of(db: Connection, shard: int) -> list[Row]:
    bounds = db.execute("SELECT low, high FROM shards WHERE number = ?", (shard,)).fetchone()
    clause = "WHERE number BETWEEN ? AND ? AND shard = ? ORDER BY number"
    return select(db, clause, *bounds, shard) if bounds else []


def rebuild(db: Connection, shard: int) -> None:
    if not (rows := rows_of(db, shard)):
        drop(db, shard)
        return
    db.execute(f"INSERT INTO search_{shard} (search_{shard}) VALUES ('delete-all')")
    _insert(db, shard, rows)
    db.execute("UPDATE shards SET stale = 0 WHERE number = ?", (shard,))


def drop(db: Connection, shard: int) -> None:
    db.execute(f"DROP TABLE IF EXISTS search_{shard}")
    db.execute("DELETE FROM shards WHERE number = ?", (shard,))


def _create(db: Connection, first: Row) -> int:
    query = "INSERT INTO shards VALUES (NULL, ?1, ?1, 0, 0)"
    shard = db.execute(query, (first.number,)).lastrowid
    assert shard
    # It holds no text of its own, and is given words that are already folded.
    db.execute(
        f"""CREATE VIRTUAL TABLE search_{shard}
            USING fts5 (words, content='', columnsize=0, tokenize='ascii')"""
    )
    return shard


def _insert(db: Connection, shard: int, rows: list[Row]) -> None:
    db.executemany(
        f"INSERT INTO search_{shard} (rowid, words) VALUES (?, ?)",
        [(row.number, document(row.text, row.label)) for row in rows],
    )
