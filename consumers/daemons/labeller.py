"""The labeller: answers each post, and moves past it only once the answer is safe."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import structs

from ..events.reader import EventReader
from ..events.shapes import Answer, Events
from ..health import Health
from ..model.answers import answer
from ..model.learner import CurrentModel
from ..settings.groups import Labelling
from ..streams.protocols import Sink, TransactionAborted
from ..streams.records import Origins
from .counters import LabellingCounters
from .delivery import Delivery

log = logging.getLogger("stream_nb")

# Called on the labeller's thread with each batch, once its answers are handed to the sink.
Observer = Callable[[Events, list[Answer]], None]

_COMMIT_EVERY = 1.0  # seconds: after a crash, at most this much is labelled twice
# With --until-end, the other members of a group wait for this one's commit. If it has read only
# rejected messages it commits all the same, once nothing has come for this many seconds.
_LONGEST_HOLD = 5.0


@dataclass(frozen=True)
class Outputs:
    labels: Sink
    review: Sink | None
    delivery: Delivery
    observers: list[Observer]

    def flush(self) -> None:
        self.labels.flush()
        if self.review:
            self.review.flush()


class Labeller:
    def __init__(
        self,
        reader: EventReader,
        outputs: Outputs,
        settings: Labelling,
        model: CurrentModel,
        stop: threading.Event,
        health: Health,
        counters: LabellingCounters,
    ) -> None:
        self._reader, self._outputs, self._settings = reader, outputs, settings
        self._model, self._stop, self._health, self._counters = model, stop, health, counters
        self._unflushed = False
        self._commit_due = 0.0
        self._last_read = health.clock()

    def run(self) -> None:
        while not (self._model.caught_up or self._stop.wait(0.005)):
            self._health.beat()
        if self._stop.is_set():
            return
        self._reader.seek({})
        while not (self._reader.finished or self._stop.is_set()):
            self.step(0.1)
        self._outputs.flush()
        if not self._outputs.delivery.per_batch:
            self._commit()

    def step(self, timeout: float) -> bool:
        """Label one batch; False if none came."""
        events, delivery = self._reader.read(timeout), self._outputs.delivery
        came = bool(events.batch.records)
        if came:
            self._last_read = self._health.clock()
        answers = self._answer(events) if events.texts else []
        # At the end of a topic, only a commit shows the group that it is done.
        at_end = not (came or self._reader.source.endless)
        try:
            if answers:
                self._write(events, answers)
            if delivery.per_batch or at_end or self._health.clock() >= self._commit_due:
                self._commit()
        except TransactionAborted as reason:
            log.warning("A transaction was undone, and its posts will be read again: %s", reason)
            delivery.abort()
            return came
        if answers:
            self._count(events, answers)
        return came

    def _answer(self, events: Events) -> list[Answer]:
        assert self._model.learner
        ids = events.ids
        if None in ids:  # then its place in the source stands for a post
            ids = [
                known or ":".join(map(str, events.batch.place(origin).values()))
                for known, origin in zip(ids, events.origins, strict=True)
            ]
        answers = answer(self._model.learner, ids, events.texts, self._settings)
        for each, original in zip(answers, events.originals, strict=False):
            each.original = original
        if self._outputs.labels.tabular:
            for each, text in zip(answers, events.texts, strict=True):
                each.text = text
        return answers

    def _write(self, events: Events, answers: list[Answer]) -> None:
        self._unflushed = True
        self._outputs.labels.write(answers, Origins(events.batch, events.origins))
        if self._outputs.review:
            unsure = [n for n, each in enumerate(answers) if each.reason]
            self._outputs.review.write(
                [structs.replace(answers[n], text=events.texts[n]) for n in unsure],
                Origins(events.batch, [events.origins[n] for n in unsure]),
            )

    def _commit(self) -> None:
        now = self._health.clock()
        self._commit_due = now + _COMMIT_EVERY
        written, self._unflushed = self._unflushed, False
        if written:
            self._outputs.flush()
        # While all is rejected the place is kept: with the right flags it can be read again.
        group_waits = not self._reader.source.endless and now > self._last_read + _LONGEST_HOLD
        if written or group_waits or not self._reader.mostly_rejected:
            self._outputs.delivery.commit()

    def _count(self, events: Events, answers: list[Answer]) -> None:
        counters = self._counters
        labels = Counter([each.label for each in answers])
        if labels.pop(None, 0):
            counters.abstained.update(each.reason for each in answers if each.reason)
        counters.labelled.update({label: n for label, n in labels.items() if label is not None})
        for observer in self._outputs.observers:
            observer(events, answers)
