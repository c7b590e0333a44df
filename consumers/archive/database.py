"""The SQLite file: its schema, connections and transactions."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ..errors import CommandError

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"snbA")
_LOCK_TIMEOUT = 5  # seconds to wait for another process

# A post's number is its second, followed by a serial within that second. So the table and the
# search index are both in order of event time, and a period is a range of numbers.
SERIAL_BITS = 24

# Counts are kept at three widths, in seconds: for the last hour, for any time, and to make long
# periods quick. Every time zone is a whole number of quarter hours from UTC.
FINE, COARSE = 5, 900
STEPS = (FINE, 60, COARSE)

_SCHEMA = (
    "CREATE TABLE sources (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE posts (
        number INTEGER PRIMARY KEY, shard INTEGER NOT NULL, id TEXT NOT NULL,
        id_is_place INTEGER NOT NULL, source INTEGER NOT NULL, time REAL NOT NULL,
        label TEXT NOT NULL, reason TEXT, confidence REAL NOT NULL, probabilities TEXT NOT NULL,
        text TEXT NOT NULL, given TEXT)""",
    "CREATE INDEX posts_by_id ON posts (id)",
    # Each has a table search_NUMBER, for some of the posts numbered from `low` to `high`.
    """CREATE TABLE shards (
        number INTEGER PRIMARY KEY AUTOINCREMENT, low INTEGER NOT NULL, high INTEGER NOT NULL,
        size INTEGER NOT NULL, stale INTEGER NOT NULL)""",
    # Hashes of the posts that were removed, so that they are not taken again. Without a text
    # hash, the row stands for every text under that id.
    """CREATE TABLE removed (
        serial INTEGER PRIMARY KEY, id_hash INTEGER NOT NULL, text_hash INTEGER)""",
    "CREATE INDEX removed_by_id ON removed (id_hash)",
    """CREATE TABLE counts (
        step INTEGER, start INTEGER, label TEXT, count INTEGER NOT NULL, kept INTEGER NOT NULL,
        written INTEGER NOT NULL, PRIMARY KEY (step, start, label)) WITHOUT ROWID""",
    "CREATE TABLE watched (start REAL NOT NULL, end REAL PRIMARY KEY) WITHOUT ROWID",
    """CREATE TABLE spikes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT NOT NULL, start REAL NOT NULL,
        end REAL NOT NULL, count INTEGER NOT NULL, usual REAL NOT NULL, words TEXT NOT NULL,
        found REAL NOT NULL, claimed REAL, announced REAL)""",
    "CREATE INDEX spikes_by_end ON spikes (end)",
    # The hours whose counts have changed since they were searched for spikes. `since` is the
    # earliest changed time, and `fresh` the same for the changes since the last search began.
    """CREATE TABLE unsearched (
        hour INTEGER PRIMARY KEY, since REAL NOT NULL, fresh REAL, changes INTEGER NOT NULL)""",
    "CREATE TABLE state (name TEXT PRIMARY KEY, value REAL NOT NULL) WITHOUT ROWID",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)

_ADVICE = {
    "SQLITE_FULL": "Free some space on its disk, or lower --archive-size.",
    "SQLITE_IOERR": "Check its disk, which may be full.",
    "SQLITE_CORRUPT": "It is damaged. Move it away and restart to begin a new one.",
    "SQLITE_NOTADB": "It is damaged, or no archive. Move it away, or name another file.",
    "SQLITE_BUSY": "Another program keeps it locked.",
    "SQLITE_CANTOPEN": "Check the path, and the permissions of the file and its folder.",
    "SQLITE_READONLY": "Check the permissions of the file and its folder.",
}


class ArchiveError(CommandError):
    """The archive cannot be read or written. The model does not depend on it."""

    def __init__(self, message: str, is_mistake: bool = False) -> None:
        super().__init__(message)
        self.is_mistake = is_mistake  # the wrong file was named, as opposed to one that broke


class Database:
    """With no `path` it is in memory."""

    def __init__(self, path: Path | None, create: bool = True) -> None:
        self.path = path
        if path and not create and not path.exists():
            raise ArchiveError(f"There is no archive {path}. `label --archive {path}` writes one.")
        self._write_lock = threading.RLock()
        with self._explained():
            self._writer = self._connect()
            try:
                self._prepare(create)
            except BaseException:
                self._writer.close()
                raise
            # A file has a second connection, so that the page and the labeller never wait for
            # each other.
            self._reader = self._connect() if path else self._writer
        self._read_lock = threading.RLock() if path else self._write_lock

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All queries within see the same state."""
        with self._read_lock, self._explained(), self._reader:
            self._reader.execute("BEGIN")
            yield self._reader

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._explained(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    @contextmanager
    def taking_turns(self) -> Iterator[sqlite3.Connection]:
        """One step of a long job. SQLite's lock is not fair, so a pause lets others have it."""
        with self.writing() as db:
            began = time.monotonic()
            yield db
        if self.path:
            time.sleep((time.monotonic() - began) / 2)

    def rewrite(self) -> None:
        with self._write_lock, self._explained():
            self._writer.execute("VACUUM")

    def empty_log(self) -> bool:
        """Empties the write-ahead log, which holds old pages. False if a reader still needs it."""
        with self._write_lock, self._explained():
            return scalar(self._writer, "PRAGMA wal_checkpoint(TRUNCATE)") == 0

    def close(self) -> None:
        with self._read_lock, self._write_lock, self._explained():
            self._reader.close()
            self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path.absolute() if self.path else ":memory:",
            timeout=_LOCK_TIMEOUT,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,  # each shard has its own
        )
        connection.execute("PRAGMA secure_delete = ON")  # overwrite what is deleted
        connection.execute("PRAGMA synchronous = NORMAL")  # a kill loses nothing committed
        connection.execute("PRAGMA cache_size = -16000")  # KiB
        connection.execute(f"PRAGMA journal_size_limit = {16 * 1024**2}")
        return connection

    def _prepare(self, create: bool) -> None:
        db = self._writer
        if create and not _has_tables(db):
            with self.writing():
                if not _has_tables(db):  # another worker may have been quicker
                    for statement in _SCHEMA:
                        db.execute(statement)
        if scalar(db, "PRAGMA application_id") != _APPLICATION_ID:
            raise ArchiveError(f"{self.path} is not a stream-nb archive. Name another file.", True)
        if (version := scalar(db, "PRAGMA user_version")) != VERSION:
            raise ArchiveError(
                f"The archive {self.path} has version {version}, and this stream-nb reads version "
                f"{VERSION}. Upgrade stream-nb, or name another file.",
                is_mistake=True,
            )
        if create and self.path:
            self._use_log()

    def _use_log(self) -> None:
        """SQLite does not wait for a lock when it changes the journal mode, so this does."""
        deadline = time.monotonic() + _LOCK_TIMEOUT
        while True:
            try:
                self._writer.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            message = f"Cannot use the archive {self.path or 'in memory'}: {error}."
            message = f"{message} {_ADVICE.get(kind, '')}".strip()
            raise ArchiveError(message, is_mistake=kind == "SQLITE_CANTOPEN") from error


def _has_tables(db: sqlite3.Connection) -> bool:
    return scalar(db, "SELECT count(*) FROM sqlite_master") > 0


def scalar(db: sqlite3.Connection, query: str, *values: object) -> int:
    """The one whole number that a query gives; 0 for none."""
    row = db.execute(query, values).fetchone()
    return int(row[0] or 0) if row else 0


def as_json(value: object) -> str:
    """For a column, or for `json_each`, which takes a list of any length as one parameter."""
    return msgspec.json.encode(value).decode()


def first_number(moment: float) -> int:
    """The lowest number that a post of this second can have."""
    return int(min(max(moment, 0), 2**38)) << SERIAL_BITS


def read_state(db: sqlite3.Connection) -> dict[str, float]:
    return dict(db.execute("SELECT name, value FROM state"))


def write_state(db: sqlite3.Connection, **values: float) -> None:
    db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", values.items())
