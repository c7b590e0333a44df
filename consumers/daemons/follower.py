"""Keeps a labeller's model current: the newest snapshot, plus the training events after it."""

import logging
import threading
from collections.abc import Callable

from stream_nb import SnapshotError

from ..events.reader import EventReader, UnusableSourceError
from ..health import Health
from ..model.learner import CurrentModel, Learner
from ..model.rereading import RecountError
from ..model.store import Snapshots
from .counters import Counters, TrainingCounters
from .training_step import apply_batch, require_usable

log = logging.getLogger("stream_nb")

_POLL_EVERY = 0.25  # seconds between looks for a newer snapshot

# Gives a reader of the training events that come after this learner's snapshot.
OpenTail = Callable[[Learner], EventReader]


class Follower:
    def __init__(
        self,
        snapshots: Snapshots,
        open_tail: OpenTail | None,
        model: CurrentModel,
        stop: threading.Event,
        health: Health,
        counters: Counters,
    ) -> None:
        self._snapshots, self._open_tail, self._model = snapshots, open_tail, model
        self._stop, self._health, self._counters = stop, health, counters
        self._tail: EventReader | None = None

    def run(self) -> None:
        while not self._stop.is_set():
            self._health.beat()
            self._reload()
            if not self._has_tail():
                self._stop.wait(_POLL_EVERY)
            until = self._health.clock() + _POLL_EVERY
            while self._model.learner and self._has_tail() and self._health.clock() < until:
                self._step(self._model.learner, self._counters.training)

    def _has_tail(self) -> bool:
        return self._tail is not None and not self._tail.finished

    def _reload(self) -> None:
        learner = self._load_newer()
        if learner is None:
            return
        if self._open_tail:
            # Brought up to date before it is used, so that no label is lost for a moment.
            self._tail = self._open_tail(learner)
            counted_before = self._model.learner is not None
            while self._tail and not (self._tail.source.caught_up or self._stop.is_set()):
                self._step(learner, None if counted_before else self._counters.training)
        self._model.learner, self._model.caught_up = learner, not self._stop.is_set()
        self._counters.snapshots.written_at = learner.checkpoint.written or None
        log.debug("Loaded generation %s.", learner.name)

    def _load_newer(self) -> Learner | None:
        try:
            if snapshot := self._snapshots.newer():
                return Learner.restore(snapshot)
        except (SnapshotError, OSError) as error:
            if self._model.learner is None:
                raise
            log.error("Keeping the model in use, as the newer one cannot be loaded: %s", error)
        if self._model.learner is None:
            log.info("Waiting for a model: there is no snapshot in %s yet.", self._snapshots.name)
        return None

    def _step(self, learner: Learner, counters: TrainingCounters | None) -> None:
        """What the trainer would refuse is not applied here either, but is no reason to stop."""
        assert self._tail
        try:
            events = self._tail.read(0.05)
            require_usable(self._tail)
            apply_batch(events, self._tail, learner, counters)
        except (RecountError, UnusableSourceError) as error:
            log.warning("%s No more of it is applied until the trainer's next snapshot.", error)
            self._tail = None
