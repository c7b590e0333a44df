"""A model folder: numbered generations of snapshots, and which of them to keep."""

import logging
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from . import _snapshot
from ._snapshot import DamagedSnapshotError, Snapshot

log = logging.getLogger("stream_nb")

_NAME = re.compile(r"snapshot-(\d+)-(\d{8}T\d{6}Z)\.zip")


@dataclass(frozen=True, order=True)
class Generation:
    number: int
    written: datetime
    path: Path

    def read(self) -> Snapshot:
        with self.path.open("rb") as file:
            return _snapshot.read(file, self.path)


def generations(folder: Path) -> list[Generation]:
    """Oldest first."""
    matches = (_NAME.fullmatch(path.name) for path in folder.glob("snapshot-*.zip"))
    return sorted(
        Generation(int(match[1]), datetime.fromisoformat(match[2]), folder / match[0])
        for match in matches
        if match
    )


def newest(folder: Path) -> Snapshot | None:
    """The newest readable snapshot, or None if there are none. If all are damaged, raise."""
    candidates = generations(folder)
    for generation in reversed(candidates):
        try:
            return generation.read()
        except DamagedSnapshotError as error:
            log.warning("%s. Falling back to the snapshot before it.", error)
        except FileNotFoundError:
            if generations(folder) != candidates:  # a trainer has just replaced it
                return newest(folder)
    if candidates:
        raise DamagedSnapshotError(
            f"no snapshot in {folder} is readable ({len(candidates)} damaged). Restore one from "
            "a backup, or move the folder away to train from the start."
        )
    return None


def next_number(folder: Path) -> int:
    return max((generation.number for generation in generations(folder)), default=0) + 1


def add(folder: Path, snapshot: Snapshot, number: int) -> Path:
    path = folder / f"snapshot-{number:08d}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.zip"
    _snapshot.save(snapshot, path)
    return path


def remove_unfinished(folder: Path) -> None:
    """Delete what a writer left when it was killed. Only the folder's one writer may call this."""
    for path in folder.glob(f".snapshot-*{_snapshot.TEMPORARY}"):
        path.unlink(missing_ok=True)


def prune(folder: Path, latest: int, hourly: int, daily: int) -> None:
    """Keep the `latest` generations, and the first of each of the last hours and days."""
    everything = generations(folder)
    kept = set(everything[-latest:])
    for period, count in (("%F %H", hourly), ("%F", daily)):
        firsts = {g.written.strftime(period): g for g in reversed(everything)}
        kept.update(sorted(firsts.values(), reverse=True)[:count])
    for generation in set(everything) - kept:
        generation.path.unlink(missing_ok=True)
