"""Where a model's snapshots are kept: a folder that one process writes and any number read."""

import io
import logging
import time
from pathlib import Path
from typing import Protocol

import filelock

from stream_nb.internals import (
    Generation,
    Snapshot,
    add_snapshot,
    generations,
    newest_snapshot,
    next_generation,
    prune_snapshots,
    read_snapshot,
    remove_unfinished_snapshots,
    write_snapshot,
)

from ..errors import CommandError
from ..settings.groups import Training
from ..streams.files.replacing import replace_file

log = logging.getLogger("stream_nb")


class FolderInUseError(CommandError):
    """A trainer holds the folder's lock."""


class Snapshots(Protocol):
    name: str

    def newer(self) -> Snapshot | None:
        """The newest snapshot, unless it is the one given last time."""


class FolderReader:
    """Watches a trainer's folder, or a single snapshot file."""

    def __init__(self, address: str) -> None:
        self.name, self._path = address, Path(address)
        self._seen: object = None

    def newer(self) -> Snapshot | None:
        single = self._path.is_file()
        latest = self._path.stat().st_mtime_ns if single else generations(self._path)[-1:]
        if latest == self._seen:
            return None
        self._seen = latest
        if not single:
            return newest_snapshot(self._path)
        with self._path.open("rb") as file:
            return read_snapshot(file, self._path)


class FolderWriter:
    """Holds the folder's lock until closed."""

    def __init__(self, address: str, retention: Training | None = None) -> None:
        """Without a `retention` nothing is pruned: only the trainer knows what to keep."""
        if "://" in address or Path(address).is_file():
            raise CommandError(
                f"--model must be a folder here, and {address} is not one. "
                "A trainer sends snapshots to a topic with --publish."
            )
        self.path, self._retention = Path(address), retention
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(self.path / "trainer.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except filelock.Timeout:
            raise FolderInUseError(
                f"Another trainer is using {address}. Stop it first, or choose another --model."
            ) from None

    def newest(self) -> Snapshot | None:
        return newest_snapshot(self.path)

    def next_generation(self, after: int = 0) -> int:
        return max(next_generation(self.path), after + 1)

    def write(self, snapshot: Snapshot) -> Path:
        started = time.monotonic()
        remove_unfinished_snapshots(self.path)
        try:
            path = add_snapshot(self.path, snapshot, snapshot.stream["generation"])
        except OSError as error:
            raise CommandError(
                f"Cannot write a snapshot in {self.path}: {error.strerror}. "
                "The earlier snapshots are intact."
            ) from None
        if keep := self._retention:
            prune_snapshots(self.path, keep.keep_latest, keep.keep_hourly, keep.keep_daily)
        log.debug("Wrote %s in %.2f s.", path, time.monotonic() - started)
        return path

    def replace(self, generation: Generation, snapshot: Snapshot) -> None:
        content = io.BytesIO()
        write_snapshot(snapshot, content)
        replace_file(generation.path, [content.getvalue()])

    def close(self) -> None:
        self._lock.release()
