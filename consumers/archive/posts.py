"""Adds posts so that each counts once, and removes them.

A post is one that the archive already has if their ids are equal and
- their texts are too, as after a redelivery, or
- they come from the same source, as after an edit.
An id that is only a place, such as a line number, needs both. The later answer is kept.
"""

import zlib
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from sqlite3 import Connection

from msgspec import Struct, structs

from .counts import Tally
from .database import SERIAL_BITS, as_json, scalar
from .search import document

_COLUMNS = "number, id, id_is_place, source, time, label, reason, confidence, probabilities, text"


class Row(Struct, gc=False):
    number: int  # 0 until it is stored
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
        alike = (self.text == other.text, self.source == other.source)
        return all(alike) if self.id_is_place or other.id_is_place else any(alike)


def select(db: Connection, clause: str, *values: object) -> list[Row]:
    rows = db.execute(f"SELECT {_COLUMNS}, given FROM posts {clause}", values)
    return [Row(*row) for row in rows]


def with_ids(db: Connection, ids: Iterable[str]) -> list[Row]:
    wanted, rows = list(set(ids)), []
    for first in range(0, len(wanted), 500):
        some = wanted[first : first + 500]
        rows += select(db, f"WHERE id IN ({','.join('?' * len(some))})", *some)
    return rows


def number_source(db: Connection, name: str) -> int:
    name = name.encode(errors="backslashreplace").decode()  # a path need not be valid text
    db.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", (name,))
    return scalar(db, "SELECT number FROM sources WHERE name = ?", name)


def add(db: Connection, rows: list[Row], tally: Tally) -> None:
    rows = _never_removed(db, rows)
    known: dict[str, list[Row]] = {}
    for row in with_ids(db, [row.id for row in rows]):
        known.setdefault(row.id, []).append(row)
    fresh: list[Row] = []
    replaced: dict[int, Row] = {}
    for row in rows:
        namesakes = known.setdefault(row.id, [])
        earlier = next(filter(row.is_same_post, namesakes), None) if namesakes else None
        if earlier is None:
            namesakes.append(row)
            fresh.append(row)
        elif (earlier.text, earlier.label) != (row.text, row.label):
            if earlier.number and earlier.number not in replaced:
                replaced[earlier.number] = structs.replace(earlier)
                fresh.append(earlier)
            earlier.text, earlier.label, earlier.reason = row.text, row.label, row.reason
            earlier.confidence, earlier.probabilities = row.confidence, row.probabilities
    _give_numbers(db, [row for row in fresh if not row.number])
    outdated = list(replaced.values())
    _delete(db, outdated, tally)
    tally.count([row.time for row in outdated], [row.label for row in outdated], -1)
    _insert(db, fresh, tally)


def remove(db: Connection, rows: list[Row], tally: Tally, any_text: bool = False) -> None:
    """Their counts stay, and they are not taken again; with `any_text`, not even once edited."""
    _delete(db, rows, tally)
    db.executemany(
        "INSERT INTO removed (id_hash, text_hash) VALUES (?, ?)",
        [
            (_id_hash(row), None if any_text and not row.id_is_place else _text_hash(row))
            for row in rows
        ],
    )


def _never_removed(db: Connection, rows: list[Row]) -> list[Row]:
    if not scalar(db, "SELECT max(serial) FROM removed"):
        return rows
    hashes = list(map(_id_hash, rows))
    query = "SELECT id_hash, text_hash FROM json_each(?) CROSS JOIN removed ON id_hash = value"
    if not (removed := set(db.execute(query, (as_json(hashes),)))):
        return rows
    return [
        row
        for row, id_hash in zip(rows, hashes, strict=True)
        if (id_hash, None) not in removed and (id_hash, _text_hash(row)) not in removed
    ]


def _id_hash(row: Row) -> int:
    name = f"{row.source}\n{row.id}" if row.id_is_place else row.id
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)


def _text_hash(row: Row) -> int:
    return zlib.crc32(row.text.encode())


def _give_numbers(db: Connection, rows: Sequence[Row]) -> None:
    free: dict[int, int] = dict(
        db.execute(
            """SELECT value, coalesce(
                   (SELECT max(number) + 1 FROM posts
                    WHERE number >= value << ?2 AND number < (value + 1) << ?2),
                   (value << ?2) + 1)
               FROM json_each(?1)""",
            (as_json(list({int(row.time) for row in rows})), SERIAL_BITS),
        )
    )
    for row in rows:
        row.number = free[second := int(row.time)]
        free[second] += 1


def _insert(db: Connection, rows: list[Row], tally: Tally) -> None:
    rows.sort(key=lambda row: row.number)  # FTS5 starts a new segment whenever the numbers fall
    db.executemany("INSERT INTO posts VALUES (?,?,?,?,?,?,?,?,?,?,?)", map(structs.astuple, rows))
    db.executemany("INSERT INTO search (rowid, words) VALUES (?, ?)", _documents(rows))
    times, labels = [row.time for row in rows], [row.label for row in rows]
    tally.count(times, labels)
    tally.keep(times, labels)


def _delete(db: Connection, rows: list[Row], tally: Tally) -> None:
    rows.sort(key=lambda row: row.number)
    db.executemany("DELETE FROM posts WHERE number = ?", [(row.number,) for row in rows])
    db.executemany(
        "INSERT INTO search (search, rowid, words) VALUES ('delete', ?, ?)", _documents(rows)
    )
    tally.keep([row.time for row in rows], [row.label for row in rows], -1)


def _documents(rows: list[Row]) -> list[tuple[int, str]]:
    return [(row.number, document(row.text, row.label)) for row in rows]
