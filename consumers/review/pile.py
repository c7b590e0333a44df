"""A file's posts in a temporary database, so that a pile of any size takes little memory."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_PAGE = 1000  # rows read at a time


class Post(NamedTuple):
    id: str | None
    text: str


def fingerprint(text: str) -> int:
    """Whatever its white space, which a table does not keep."""
    digest = hashlib.blake2b(" ".join(text.split()).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1  # SQLite's integers are signed


class Pile:
    """Each text once, in an order that is random but the same at every start."""

    def __init__(self, name: str) -> None:
        # SQLite keeps a database without a name in a file that it has already unlinked.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE posts (id TEXT, text TEXT, draw INTEGER UNIQUE)")
        self.name, self.size = name, 0

    def add(self, ids: Iterable[str | None], texts: Iterable[str]) -> None:
        posts = zip(ids, texts, strict=True)
        rows = ((id, text, fingerprint(text)) for id, text in posts if text.strip())
        with self._db:
            insert = "INSERT OR IGNORE INTO posts VALUES (?, ?, ?)"
            self.size += self._db.executemany(insert, rows).rowcount

    def __iter__(self) -> Iterator[Post]:
        query, last = "SELECT id, text, draw FROM posts WHERE draw > ? ORDER BY draw LIMIT ?", -1
        while rows := self._db.execute(query, (last, _PAGE)).fetchall():
            yield from (Post(id, text) for id, text, _ in rows)
            last = rows[-1][2]

    def count_among(self, texts: Iterable[str]) -> int:
        query = "SELECT 1 FROM posts WHERE draw = ?"
        return sum(bool(self._db.execute(query, (fingerprint(t),)).fetchone()) for t in texts)

    def close(self) -> None:
        self._db.close()
