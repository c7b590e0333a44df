"""Where a model's snapshots are kept: a folder that one process writes and any number read."""

import logging
import time
from pathlib import Path
from typing import Protocol

import filelock

from stream_nb import _folder, _snapshot
from stream_nb._snapshot import Snapshot

from .errors import CommandError
from .settings import Training

log = logging.getLogger("stream_nb")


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
        latest = self._path.stat().st_mtime_ns if single else _folder.generations(self._path)[-1:]
        if latest == self._seen:
            return None
        self._seen = latest
        if not single:
            return _folder.newest(self._path)
        with self._path.open("rb") as file:
            return _snapshot.read(file, self._path)


class FolderWriter:
    """Holds the folder's lock until closed."""

    def __init__(self, address: str, retention: Training) -> None:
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
            raise CommandError(
                f"Another trainer is using {address}. Stop it first, or choose another --model."
            ) from None

    def newest(self) -> Snapshot | None:
        return _folder.newest(self.path)

    def next_generation(self, after: int = 0) -> int:
        return max(_folder.next_number(self.path), after + 1)

    def write(self, snapshot: Snapshot) -> Path:
        started = time.monotonic()
        for leftover in self.path.glob(f".snapshot-*{_snapshot.TEMPORARY}"):  # from a crash
            leftover.unlink()
        try:
            path = _folder.add(self.path, snapshot, snapshot.stream["generation"])
        except OSError as error:
            raise CommandError(
                f"Cannot write a snapshot in {self.path}: {error.strerror}. "
                "The earlier snapshots are intact."
            ) from None
        keep = self._retention
        _folder.prune(self.path, keep.keep_latest, keep.keep_hourly, keep.keep_daily)
        log.debug("Wrote %s in %.2f s.", path, time.monotonic() - started)
        return path

    def close(self) -> None:
        self._lock.release()
