"""Finds stored posts and spikes."""

import math
from sqlite3 import Connection

import msgspec

from . import posts
from .database import as_json, first_number
from .search import expression
from .shapes import Post, Spike

_decode_probabilities = msgspec.json.Decoder(dict[str, float]).decode
_MATCHES = "FROM search WHERE search MATCH ? AND rowid >= ? AND rowid < ?"


class Selection:
    """The posts of a class and period that match a search."""

    def __init__(self, label: str | None, start: float, end: float, search: str = "") -> None:
        self._query = expression(search, label)
        self._low, self._high = first_number(start), first_number(math.ceil(end))

    def count(self, db: Connection) -> int:
        if not self._query:
            return 0
        values = (self._query, self._low, self._high)
        return int(db.execute(f"SELECT count(*) {_MATCHES}", values).fetchone()[0])

    def numbers(self, db: Connection, most: int = -1, before: int | None = None) -> list[int]:
        """The newest first."""
        if not self._query:
            return []
        values = (self._query, self._low, min(self._high, before or self._high), most)
        found = db.execute(f"SELECT rowid {_MATCHES} ORDER BY rowid DESC LIMIT ?", values)
        return [number for (number,) in found]


def numbered(db: Connection, numbers: list[int]) -> list[Post]:
    clause = "WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number DESC"
    return [as_post(row) for row in posts.select(db, clause, as_json(numbers))]


def as_post(row: posts.Row) -> Post:
    odds = sorted(_decode_probabilities(row.probabilities).items(), key=lambda item: -item[1])
    return Post(
        str(row.number),
        row.id,
        row.time,
        row.text,
        row.label or None,
        row.reason,
        row.confidence,
        dict(odds),
        row.given,
    )


def read_spikes(db: Connection, condition: str, *values: object) -> list[Spike]:
    rows = db.execute(
        f"""SELECT id, label, start, end, count, usual, words FROM spikes
            WHERE {condition} ORDER BY start, id""",
        values,
    )
    return [
        Spike(number, label, start, end, count, usual, msgspec.json.decode(words))
        for number, label, start, end, count, usual, words in rows
    ]
