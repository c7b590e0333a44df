"""The trainer: applies training events, and snapshots the counts together with its position."""

import threading

from ..errors import CommandError, Stopped
from ..events.reader import EventReader, UnusableSourceError
from ..model.learner import CurrentModel
from .counters import TrainingCounters
from .snapshot_writer import SnapshotWriter
from .training_step import apply_batch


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
        self._accept_gaps = accept_gaps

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
        if reader.mostly_rejected:
            raise UnusableSourceError(
                f"Nearly everything in {reader.source.name} was rejected, so nothing of it is kept."
            )
        self.finish()

    def step(self, reader: EventReader, timeout: float) -> bool:
        """Apply one batch; False if none came."""
        came = apply_batch(reader, self.learner, self._counters, timeout, self._accept_gaps)
        if came:
            self.snapshots.note_change()
        self._model.caught_up |= reader.source.caught_up
        if (
            self.snapshots.is_due(self.learner, self._model.caught_up)
            and not reader.mostly_rejected
        ):
            self.snapshots.start(self.learner)
        return came

    def finish(self) -> None:
        self.snapshots.finish(self.learner)
