"""The trainer: applies training events, and snapshots the counts together with its position."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from stream_nb._snapshot import Snapshot

from .errors import CommandError, Stopped
from .intake import Intake, UnusableSourceError
from .learner import Learner, Trial
from .messages import Events
from .settings import Training
from .status import RECENT, Status
from .store import FolderWriter
from .streams import Source

if TYPE_CHECKING:
    from .kafka.snapshots import Publisher

log = logging.getLogger("stream_nb")


class Trainer:
    def __init__(
        self,
        learner: Learner,
        folder: FolderWriter,
        settings: Training,
        status: Status,
        publisher: "Publisher | None" = None,
        unsaved: bool = False,
    ) -> None:
        self.learner = learner
        self.last_path: Path | None = None
        self.folder, self._settings, self._status = folder, settings, status
        self._publisher = publisher
        self._writer = ThreadPoolExecutor(1, "snapshot")  # the stream waits only for a copy
        self._writing: Future[None] | None = None
        self._due = time.monotonic() + settings.snapshot_every
        self._unsaved = unsaved
        status.learner, status.snapshot_written = learner, learner.progress.written or None

    def run(self, intake: Intake) -> None:
        """Until the source ends or a stop is asked for. Follow it with `finish`."""
        try:
            while not (intake.finished or self._status.stop.is_set()):
                self.step(intake, 0.1)
        except UnusableSourceError:
            raise
        except (CommandError, OSError, Stopped):  # between batches, so counts and positions agree
            if not intake.suspect:
                self.finish()
            raise
        if intake.suspect:
            raise UnusableSourceError(
                f"Nearly everything in {intake.source.name} was rejected, so nothing of it is kept."
            )

    def step(self, intake: Intake, timeout: float) -> bool:
        """Apply one batch; False if none came."""
        events = intake.read(timeout)
        if events.batch.rewritten and not self._settings.accept_gaps:
            self._refuse_recount(events, intake)
        trials: list[Trial] | None = None if _is_far_from_its_end(intake.source) else []
        self._status.outcomes.update(self.learner.apply(events, trials))
        self._status.recent.extend(trials or ())
        # Forgetting reads a file that was trained on, and must leave that position alone.
        self.learner.advance(events, {} if intake.parser.forget else intake.source.positions())
        if events.batch.records:
            self._unsaved = True
            self._status.unsaved_since = self._status.unsaved_since or time.time()
        self._status.caught_up |= intake.source.caught_up
        if self._is_due() and not intake.suspect:
            self._start_snapshot()
        return bool(events.batch.records)

    def finish(self) -> None:
        """Write what no snapshot holds yet, and raise if that fails."""
        if self._writing:
            self._writing.result()
        if self._unsaved:
            self._write(self._copy())
        if self._publisher:
            self._publisher.drain()

    def _is_due(self) -> bool:
        if self.learner.changes >= self._settings.snapshot_events:
            return True
        idle = self._writing is None or self._writing.done()
        # Labellers are waiting for a model's first snapshot, so that one is not left to the timer.
        first = not self.learner.progress.generation and self._status.caught_up
        return self._unsaved and idle and (first or time.monotonic() >= self._due)

    def _start_snapshot(self) -> None:
        if self._writing:
            self._writing.result()
        self._due = time.monotonic() + self._settings.snapshot_every
        self._writing = self._writer.submit(self._write_or_report, self._copy())

    def _copy(self) -> Snapshot:
        self._unsaved = False
        return self.learner.snapshot(self.folder.next_generation(self.learner.progress.generation))

    def _write(self, snapshot: Snapshot) -> None:
        started, status = time.monotonic(), self._status
        self.last_path = self.folder.write(snapshot)
        status.snapshot_written, status.snapshot_seconds = time.time(), time.monotonic() - started
        status.unsaved_since = snapshot.stream["written"] if self._unsaved else None
        if self._publisher:
            self._publisher.offer(snapshot)

    def _write_or_report(self, snapshot: Snapshot) -> None:
        try:
            self._write(snapshot)
        except (CommandError, OSError) as error:
            self._unsaved = True
            self._status.snapshot_failures += 1
            log.error("%s Training goes on, and the next snapshot tries again.", error)

    def _refuse_recount(self, events: Events, intake: Intake) -> None:
        """A file that changed is read again, which is safe only if ids show what is a repeat."""
        rows = zip(events.ids, events.texts, events.labels, events.forgets, strict=True)
        known = [
            self.learner.holds(t, label) for id, t, label, forget in rows if not id and not forget
        ]
        if sum(known) > len(events.texts) / 2:
            raise CommandError(
                f"{intake.source.name} was edited since it was trained on, and without ids its "
                "rows would count twice. Train a new --model on it, or pass --accept-gaps to "
                "count it all again."
            )


def _is_far_from_its_end(source: Source) -> bool:
    """Then predicting is wasted: these events will have left the recent window by the end."""
    backlog = None if source.endless else source.backlog
    return backlog is not None and backlog[1] > RECENT * 2000  # bytes for each, with room to spare
