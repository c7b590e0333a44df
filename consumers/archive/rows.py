"""The stored forms of posts and spikes."""

from collections.abc import Iterable
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from .database import as_json
from .shapes import Post, Spike

_decode_probabilities = msgspec.json.Decoder(dict[str, float]).decode


class Row(Struct, gc=False):
    """The columns of the table `posts`, in order."""

    number: int  # 0 until it is stored
    shard: int
    id: str
    id_is_place: int
    source: int
    time: float
    label: str
    reason: str | None
    confidence: float
    probabilities: str
    text: str
    given: str | None = None

    def is_same_post(self, other: "Row") -> bool:
        """Given that their ids are equal: a redelivery has the same text, an edit the same source.

        An id that is only a place, such as a line number, needs both.
        """
        alike = (self.text == other.text, self.source == other.source)
        return all(alike) if self.id_is_place or other.id_is_place else any(alike)

    def as_post(self) -> Post:
        odds = sorted(_decode_probabilities(self.probabilities).items(), key=lambda item: -item[1])
        return Post(
            str(self.number),
            self.id,
            self.time,
            self.text,
            self.label or None,
            self.reason,
            self.confidence,
            dict(odds),
            self.given,
        )


def select(db: Connection, clause: str, *values: object) -> list[Row]:
    return [Row(*row) for row in db.execute(f"SELECT * FROM posts {clause}", values)]


def with_ids(db: Connection, ids: Iterable[str]) -> list[Row]:
    wanted, rows = list(set(ids)), []
    for first in range(0, len(wanted), 500):
        some = wanted[first : first + 500]
        rows += select(db, f"WHERE id IN ({','.join('?' * len(some))})", *some)
    return rows


def with_numbers(db: Connection, numbers: list[int]) -> list[Row]:
    """The newest first."""
    clause = "WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number DESC"
    return select(db, clause, as_json(numbers))


def select_spikes(db: Connection, condition: str, *values: object) -> list[Spike]:
    rows = db.execute(
        f"""SELECT id, label, start, end, count, usual, words FROM spikes
            WHERE {condition} ORDER BY start, id""",
        values,
    )
    return [
        Spike(number, label, start, end, count, usual, msgspec.json.decode(words))
        for number, label, start, end, count, usual, words in rows
    ]
