"""Keeps a labeller's model current: the newest snapshot, plus the training events after it."""

import logging
import time
from collections.abc import Callable

from msgspec import structs

from stream_nb import SnapshotError

from .intake import Intake
from .learner import Learner, Trial
from .settings import Reading
from .status import Status
from .store import Snapshots
from .streams import Source

log = logging.getLogger("stream_nb")

_LOOK_EVERY = 0.25  # seconds between looks for a newer snapshot


class Follower:
    def __init__(
        self, snapshots: Snapshots, training: Callable[[Reading], Source] | None, status: Status
    ) -> None:
        self._snapshots, self._open_training, self._status = snapshots, training, status
        self._intake: Intake | None = None

    def run(self) -> None:
        status = self._status
        while not status.stop.is_set():
            status.beat()
            self._reload()
            if not (self._intake and status.learner) or self._intake.finished:
                status.stop.wait(_LOOK_EVERY)
                continue
            until = time.monotonic() + _LOOK_EVERY
            while time.monotonic() < until and not self._intake.finished:
                self._apply(self._intake, status.learner, [])

    def _reload(self) -> None:
        status = self._status
        try:
            snapshot = self._snapshots.newer()
            learner = Learner.restore(snapshot) if snapshot else None
        except (SnapshotError, OSError) as error:
            if status.learner is None:
                raise
            log.error("Keeping the model in use, as the newer one cannot be loaded: %s", error)
            return
        del snapshot
        if learner is None:
            if status.learner is None:
                log.info(
                    "Waiting for a model: there is no snapshot in %s yet.", self._snapshots.name
                )
            return
        if self._open_training:
            self._catch_up(learner, self._open_training)
        status.learner, status.snapshot_written = learner, learner.progress.written or None
        status.caught_up = not status.stop.is_set()
        log.debug("Loaded generation %s.", learner.name)

    def _catch_up(self, learner: Learner, open_training: Callable[[Reading], Source]) -> None:
        """Bring a model up to date before it is used, so that no label is lost for a moment."""
        # What the trainer sets aside is set aside here too, and is never a reason to stop.
        parser = learner.parser()
        parser.reading = structs.replace(parser.reading, max_rejected=1)
        source = self._intake.source if self._intake else open_training(parser.reading)
        self._intake = Intake("training", source, parser, self._status)
        self._intake.seek(learner.progress.positions)
        replaying = self._status.learner is not None  # then these events were counted already
        while not (source.caught_up or self._status.stop.is_set()):
            self._apply(self._intake, learner, None if replaying else [])

    def _apply(self, intake: Intake, learner: Learner, trials: list[Trial] | None) -> None:
        events = intake.read(0.05)
        outcomes = learner.apply(events, trials)
        learner.advance(events, {})
        if trials is not None:
            self._status.outcomes.update(outcomes)
            self._status.recent.extend(trials)
