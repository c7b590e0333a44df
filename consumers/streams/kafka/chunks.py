"""A snapshot as a topic's records: cut into chunks, and taken only when complete."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

log = logging.getLogger("stream_nb")

Rank = tuple[int, int, int]  # Checkpoint.rank: which snapshot is ahead, whenever it was sent

CHUNK_BYTES = 512 * 1024  # unless the topic takes less
_MOST_UNFINISHED = 3  # uploads held in memory; a trainer that died leaves one for ever


class ChunkKey(msgspec.Struct, omit_defaults=True):
    """A record's key. Its value is that part of the snapshot file."""

    sha256: str  # of the whole file
    rank: Rank
    index: int
    count: int
    model: str | None = None  # Checkpoint.identity, which the first release did not have


def cut(
    file: memoryview, rank: Rank, model: str | None, size: int
) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's key and value."""
    digest, starts = hashlib.sha256(file).hexdigest(), range(0, len(file), size)
    for index, start in enumerate(starts):
        key = msgspec.json.encode(ChunkKey(digest, rank, index, len(starts), model))
        yield key, bytes(file[start : start + size])


@dataclass
class Upload:
    rank: Rank
    offset: int  # of its first chunk
    parts: dict[int, bytes] = field(default_factory=dict)


class Assembler:
    """Keeps the complete snapshot that is furthest ahead, of the first model that it meets."""

    def __init__(self, name: str) -> None:
        self.model: str | None = None
        self.best: list[Upload] = []  # the two furthest ahead, in that order
        self._name = name
        self._file: bytes | None = None  # of the best, until it is taken
        self._unfinished: dict[tuple[str, int], Upload] = {}  # by digest and number of chunks

    def take(self) -> bytes | None:
        """The best snapshot's file, if it has changed since the last call."""
        file, self._file = self._file, None
        return file

    def is_foreign(self, model: str | None) -> bool:
        return bool(model and self.model and model != self.model)

    def add(self, key: bytes | None, value: bytes | None, offset: int) -> None:
        try:
            chunk = msgspec.json.decode(key or b"", type=ChunkKey)
        except (msgspec.MsgspecError, UnicodeError):
            log.warning("%s holds messages that are not snapshots; ignoring them.", self._name)
            return
        if self.is_foreign(chunk.model):
            log.warning("%s also holds a snapshot of another model; ignoring it.", self._name)
            return
        if self.best and chunk.rank <= self.best[0].rank:
            return
        name = chunk.sha256, chunk.count
        upload = self._unfinished.setdefault(name, Upload(chunk.rank, offset))
        upload.parts[chunk.index] = value or b""
        if len(upload.parts) == chunk.count:
            self._complete(chunk, self._unfinished.pop(name))
        elif len(self._unfinished) > _MOST_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]

    def _complete(self, chunk: ChunkKey, upload: Upload) -> None:
        file = b"".join(upload.parts.pop(index) for index in sorted(upload.parts))
        if hashlib.sha256(file).hexdigest() != chunk.sha256:
            log.warning("A snapshot in %s is damaged; ignoring it.", self._name)
            return
        self._file, self.best = file, [upload, *self.best[:1]]
        self.model = self.model or chunk.model
        self._unfinished = {key: u for key, u in self._unfinished.items() if u.rank > upload.rank}
