"""Keeps a file's posts unique when a live source replays the last moments before a crash."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from ...health import Clock
from ..bookmark import Bookmark
from ..protocols import Sink
from ..records import Origins

_LONGEST_TAIL = 64 * 2**20  # bytes; far more than is written between two commits
_REPLAY = 60.0  # seconds from the first post, after which the replay has surely passed


class OutputSize(Struct, frozen=True):
    """How long an output file was at the last commit."""

    size: int

    def describe(self) -> str:
        return f"byte {self.size:,}"


class WithoutRepeats:
    """A JSON Lines file that leaves out the posts that it was given after the last commit.

    Cutting the file back would be simpler, but its readers have seen those lines, and a platform
    may not send them again. With `key`, a record's id is in the object under that key.
    """

    tabular = False

    def __init__(
        self,
        sink: Sink,
        path: Path,
        bookmark: Bookmark,
        key: str | None = None,
        clock: Clock = time.monotonic,
    ) -> None:
        self.name = sink.name
        self._sink, self._path, self._bookmark = sink, path, bookmark
        self._key, self._clock = key, clock
        self._entry = f"output:{path}"
        self._expected: set[str] = set()  # the ids that may be replayed
        self._expires: float | None = None
        if bookmark.path.exists() and path.is_file():
            self._expected = self._ids_after(bookmark.load(OutputSize).get(self._entry))

    def write(self, records: Sequence[object], origins: Origins | None = None) -> None:
        if self._expected and records:
            self._expires = self._expires or self._clock() + _REPLAY
            if self._clock() > self._expires:
                self._expected.clear()
            records = [record for record in records if not self._is_replayed(record)]
        self._sink.write(records)

    def flush(self) -> None:
        self._sink.flush()
        if not self._expected:  # until then, a second crash must find the same lines
            with contextlib.suppress(FileNotFoundError):  # it was rotated away
                self._bookmark.note({self._entry: OutputSize(self._path.stat().st_size)})

    def close(self) -> None:
        self._sink.close()

    def _is_replayed(self, record: object) -> bool:
        id = self._id_in(msgspec.json.encode(record))
        if id not in self._expected:
            return False
        self._expected.remove(id)
        return True

    def _ids_after(self, committed: OutputSize | None) -> set[str]:
        size = self._path.stat().st_size
        start = committed.size if committed and committed.size <= size else 0
        with self._path.open("rb") as file:
            file.seek(max(start, size - _LONGEST_TAIL))
            return set(filter(None, map(self._id_in, file)))

    def _id_in(self, line: bytes) -> str | None:
        try:
            document = msgspec.json.decode(line)
            return str((document[self._key] if self._key else document)["id"])
        except (ValueError, LookupError, TypeError):  # a line that the crash cut short
            return None
