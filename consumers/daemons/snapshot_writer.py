"""Decides when a trainer's snapshot is due, and writes it while training goes on."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from stream_nb.internals import Snapshot

from ..errors import CommandError
from ..health import Clock
from ..model.learner import Learner
from ..model.store import FolderWriter
from ..settings.groups import Training
from .counters import SnapshotCounters

log = logging.getLogger("stream_nb")


class Publisher(Protocol):
    def offer(self, snapshot: Snapshot) -> None:
        """Send it on, without waiting."""

    def drain(self) -> None:
        """Wait until the last one is sent, or raise."""


class SnapshotWriter:
    def __init__(
        self,
        folder: FolderWriter,
        settings: Training,
        counters: SnapshotCounters,
        publisher: Publisher | None = None,
        clock: Clock = time.monotonic,
    ) -> None:
        self.folder = folder
        self.last_path: Path | None = None
        self._settings, self._counters, self._publisher = settings, counters, publisher
        self._clock = clock
        self._thread = ThreadPoolExecutor(1, "snapshot")  # the stream waits only for a copy
        self._writing: Future[None] | None = None
        self._due = clock() + settings.snapshot_every
        self._unsaved = False

    def note_change(self) -> None:
        self._unsaved = True
        self._counters.unsaved_since = self._counters.unsaved_since or time.time()

    def is_due(self, learner: Learner, caught_up: bool) -> bool:
        if learner.changes >= self._settings.snapshot_events:
            return True
        idle = self._writing is None or self._writing.done()
        # Labellers are waiting for a model's first snapshot, so that one is not left to the timer.
        first = not learner.checkpoint.generation and caught_up
        return self._unsaved and idle and (first or self._clock() >= self._due)

    def start(self, learner: Learner) -> None:
        """Copy the model now, between two batches, and write the copy on another thread."""
        self._wait()
        self._due = self._clock() + self._settings.snapshot_every
        self._writing = self._thread.submit(self._write_or_report, self._copy(learner))

    def finish(self, learner: Learner) -> None:
        """Write what no snapshot holds yet, and raise if that fails."""
        self._wait()
        if self._unsaved:
            learner.model.finish_calibration()
            self._write(self._copy(learner))
        if self._publisher:
            self._publisher.drain()

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _copy(self, learner: Learner) -> Snapshot:
        self._unsaved = False
        return learner.snapshot(self.folder.next_generation(learner.checkpoint.generation))

    def _write(self, snapshot: Snapshot) -> None:
        started, counters = self._clock(), self._counters
        self.last_path = self.folder.write(snapshot)
        counters.written_at, counters.seconds = time.time(), self._clock() - started
        counters.unsaved_since = snapshot.stream["written"] if self._unsaved else None
        if self._publisher:
            self._publisher.offer(snapshot)

    def _write_or_report(self, snapshot: Snapshot) -> None:
        try:
            self._write(snapshot)
        except (CommandError, OSError) as error:
            self._unsaved = True
            self._counters.failures += 1
            log.error("%s Training goes on, and the next snapshot tries again.", error)
