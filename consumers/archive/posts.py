"""Adds posts so that each counts once, and removes them so that they do not come back."""

import zlib
from collections.abc import Sequence
from hashlib import blake2b
from sqlite3 import Connection

from msgspec import structs

from . import index
from .counts import Tally
from .database import SERIAL_BITS, as_json, read_state, scalar, write_state
from .rows import Row, with_ids
from .shapes import Limits


def number_source(db: Connection, name: str) -> int:
    name = name.encode(errors="backslashreplace").decode()  # a path need not be valid text
    db.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", (name,))
    return scalar(db, "SELECT number FROM sources WHERE name = ?", name)


def add(db: Connection, rows: list[Row], tally: Tally, limits: Limits) -> None:
    """A post that is already there keeps its time, and takes the later text and answer."""
    rows = _never_removed(db, rows)
    known: dict[str, tuple[Row, ...]] = {}
    for row in with_ids(db, [row.id for row in rows]):
        known[row.id] = (*known.get(row.id, ()), row)
    fresh: list[Row] = []
    replaced: dict[int, Row] = {}
    for row in rows:
        namesakes = known.get(row.id, ())
        earlier = next(filter(row.is_same_post, namesakes), None) if namesakes else None
        if earlier is None:
            known[row.id] = (*namesakes, row)
            fresh.append(row)
        elif (earlier.text, earlier.label) != (row.text, row.label):
            if earlier.number and earlier.number not in replaced:
                replaced[earlier.number] = structs.replace(earlier)
                fresh.append(earlier)
            earlier.text, earlier.label, earlier.reason = row.text, row.label, row.reason
            earlier.confidence, earlier.probabilities = row.confidence, row.probabilities
    _give_numbers(db, [row for row in fresh if not row.number])
    if outdated := list(replaced.values()):
        index.remove(db, outdated)
        _delete(db, outdated, tally)
        tally.count([row.time for row in outdated], [row.label for row in outdated], -1)
    fresh.sort(key=lambda row: row.number)
    index.add(db, fresh, limits)
    db.executemany(f"INSERT INTO posts VALUES ({'?,' * 11}?)", map(structs.astuple, fresh))
    tally.count([row.time for row in fresh], [row.label for row in fresh], kept=True)


def remove(db: Connection, rows: list[Row], tally: Tally, any_text: bool = False) -> None:
    """Their counts stay, and they are not taken again; with `any_text`, not even once edited.

    The caller takes them out of the index.
    """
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


def _delete(db: Connection, rows: list[Row], tally: Tally) -> None:
    db.executemany("DELETE FROM posts WHERE number = ?", [(row.number,) for row in rows])
    tally.lose([row.time for row in rows], [row.label for row in rows])
    write_state(db, removals=read_state(db).get("removals", 0) + 1)  # so a scrub is due
