"""The labeller: answers each post of a source, and moves past it only once the answer is safe."""

import logging
from collections import Counter
from collections.abc import Callable

from ..events.reader import EventReader
from ..events.shapes import Answer, Events
from ..health import Clock
from ..model.answers import Notices, answer
from ..model.learner import CurrentModel
from ..settings.groups import Labelling
from ..streams.protocols import TransactionAborted
from .counters import LabellingCounters
from .delivery import COMMIT_EVERY, Delivery
from .outputs import Outputs

log = logging.getLogger("stream_nb")

# With --until-end, the other members of a group wait for this one's commit. If it has read only
# rejected messages it commits all the same, once nothing has come for this many seconds.
_LONGEST_HOLD = 5.0


class Labeller:
    """A post with no id is known by its place, after `id_prefix`."""

    def __init__(
        self,
        reader: EventReader,
        delivery: Delivery,
        outputs: Outputs,
        settings: Labelling,
        model: CurrentModel,
        counters: LabellingCounters,
        clock: Clock,
        close_source: Callable[[], None],
        id_prefix: str = "",
    ) -> None:
        self._reader, self._delivery, self._outputs = reader, delivery, outputs
        self._settings, self._model, self._counters = settings, model, counters
        self._clock, self._close_source, self._id_prefix = clock, close_source, id_prefix
        self._notices = Notices(settings)
        self._unflushed = False
        self._commit_due = 0.0
        self._last_read = clock()

    @property
    def finished(self) -> bool:
        return self._reader.finished

    def start(self) -> None:
        self._reader.seek({})

    def step(self, timeout: float) -> bool:
        """Label one batch; False if none came."""
        events = self._reader.read(timeout)
        came = bool(events.batch.records)
        if came:
            self._last_read = self._clock()
        answers = self._answer(events) if events.texts else []
        # At the end of a topic, only a commit shows the group that it is done.
        at_end = not (came or self._reader.source.endless)
        try:
            if answers:
                self._unflushed = True
                self._outputs.write(events, answers)
            for recorder in self._outputs.recorders:
                recorder.record(self._reader.source, events, answers)
            if self._delivery.per_batch or at_end or self._clock() >= self._commit_due:
                self._commit()
        except TransactionAborted as reason:
            log.warning("A transaction was undone, and its posts will be read again: %s", reason)
            self._delivery.abort()
            return came
        if answers:
            self._count(events, answers)
        return came

    def finish(self) -> None:
        self._outputs.flush()
        if not self._delivery.per_batch:
            self._commit()
        # Other sources may go on, and a member that is no longer polled would hold up its group.
        self._close_source()

    def _answer(self, events: Events) -> list[Answer]:
        learner, ids = self._model.learner, events.ids
        assert learner
        if None in ids:
            ids = [
                known or self._id_prefix + ":".join(map(str, events.batch.place(origin).values()))
                for known, origin in zip(ids, events.origins, strict=True)
            ]
        answers = answer(learner, ids, events.texts, self._settings)
        self._notices.give(learner, answers[0])
        return answers

    def _commit(self) -> None:
        now = self._clock()
        self._commit_due = now + COMMIT_EVERY
        written, self._unflushed = self._unflushed, False
        if written:
            self._outputs.flush()
        for recorder in self._outputs.recorders:
            recorder.flush()
        # While all is rejected the place is kept: with the right flags it can be read again.
        group_waits = not self._reader.source.endless and now > self._last_read + _LONGEST_HOLD
        if written or group_waits or not self._reader.mostly_rejected:
            self._delivery.commit()

    def _count(self, events: Events, answers: list[Answer]) -> None:
        counters = self._counters
        labels = Counter([each.label for each in answers])
        if labels.pop(None, 0):
            counters.abstained.update(each.reason for each in answers if each.reason)
        counters.labelled.update({label: n for label, n in labels.items() if label is not None})
        for observer in self._outputs.observers:
            observer(events, answers)
