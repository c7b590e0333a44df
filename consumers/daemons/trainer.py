"""The trainer: applies training events, and snapshots the counts together with its position."""

import threading

from ..errors import CommandError, Stopped
from ..events.reader import EventReader, UnusableSourceError
from ..model.class_changes import ClassChanges
from ..model.learner import CurrentModel
from .counters import TrainingCounters
from .snapshot_writer import SnapshotWriter
from .training_step import apply_batch, require_usable


class Trainer:
    def __init__(
        self,
        model: CurrentModel,
        snapshots: SnapshotWriter,
        stop: threading.Event,
        counters: TrainingCounters,
        accept_gaps: bool,
    ) -> None:
        assert model.learner
        self.learner, self.snapshots = model.learner, snapshots
        self._model, self._stop, self._counters = model, stop, counters
        self._accept_gaps, self._class_changes = accept_gaps, ClassChanges(snapshots.folder.path)

    def run(self, reader: EventReader) -> None:
        """Until the source ends or a stop is asked for. Ends with a snapshot."""
        try:
            while not (reader.finished or self._stop.is_set()):
                self.step(reader, 0.1)
        except UnusableSourceError:
            raise
        except (CommandError, OSError, Stopped):  # between batches, so counts and positions agree
            if not reader.mostly_rejected:
                self.finish()
            raise
        require_usable(reader)
        self.finish()

    def step(self, reader: EventReader, timeout: float) -> bool:
        """Apply one batch; False if none came."""
        changed = self._change_classes()
        events = reader.read(timeout)
        known_sources = len(self.learner.checkpoint.positions)
        apply_batch(events, reader, self.learner, self._counters, self._accept_gaps)
        # A file that was only moved has no new rows, but its new name must be remembered.
        moved = (
            self.learner.checkpoint.generation
            and len(self.learner.checkpoint.positions) > known_sources
        )
        if events.batch.records or moved:
            self.snapshots.note_change()
        caught_up = self._model.caught_up or reader.source.caught_up
        due = changed or self.snapshots.is_due(self.learner, caught_up)
        # Any snapshot of a source that ends may be its last, and a labeller may start at its end.
        if not reader.source.endless and (due or (reader.finished and self.learner.changes)):
            self.learner.model.finish_calibration()
        self._model.caught_up = caught_up
        if due and not reader.mostly_rejected:
            self.snapshots.start(self.learner)
        return bool(events.batch.records)

    def finish(self) -> None:
        self.snapshots.finish(self.learner)

    def _change_classes(self) -> bool:
        """Take up what `stream-nb classes` has asked for. True if there was anything."""
        changes = self._class_changes.pending(self.learner.checkpoint)
        for change in changes:
            self.learner.change_class(change)
        if changes:
            self.snapshots.note_change()
        return bool(changes)
