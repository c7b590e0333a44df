"""The labeller: answers each post, and moves past it only once the answer is safe."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from stream_nb import Explanation
from stream_nb._kernel import ASSESSMENT

from .intake import Intake
from .learner import Learner
from .messages import Answer, Events
from .settings import Labelling
from .status import Status
from .streams import Redelivery, Sink

log = logging.getLogger("stream_nb")

ABSTENTIONS = ("warming_up", "no_known_words", "low_confidence")

_COMMIT_EVERY = 1.0  # seconds: after a crash, at most this much is labelled twice
_HOLD = 5.0  # seconds of silence after which a member with only rejections lets its group end


class Labeller:
    def __init__(
        self, intake: Intake, sink: Sink, review: Sink | None, settings: Labelling, status: Status
    ) -> None:
        self._intake, self._sink, self._review = intake, sink, review
        self._settings, self._status = settings, status
        self._unflushed = False
        self._due = 0.0
        self._last_read = time.monotonic()

    def run(self) -> None:
        status = self._status
        while not (status.caught_up or status.stop.wait(0.005)):
            status.beat()
        if status.stop.is_set():
            return
        self._intake.seek({})
        while not (self._intake.finished or status.stop.is_set()):
            self.step(0.1)
        self._flush()
        if not self._settings.exactly_once:  # where each step has committed
            self._commit()

    def step(self, timeout: float) -> bool:
        """Label one batch; False if none came."""
        events = self._intake.read(timeout)
        if events.batch.records:
            self._last_read = time.monotonic()
        answers = self._answer(events) if events.texts else []
        # At the end of a topic, only a commit shows the group that it is done.
        idle = not events.batch.records and not self._intake.source.endless
        try:
            if answers:
                self._write(events, answers)
            if self._settings.exactly_once or idle or time.monotonic() >= self._due:
                self._commit()
        except Redelivery as reason:
            log.warning("A transaction was undone, and its posts will be read again: %s", reason)
            answers = []
        if answers:
            self._count(events, answers)
        return bool(events.batch.records)

    def _answer(self, events: Events) -> list[Answer]:
        assert self._status.learner
        ids = events.ids
        if None in ids:  # then its place in the source stands for a post
            ids = [
                known or ":".join(map(str, events.batch.place(origin).values()))
                for known, origin in zip(ids, events.origins, strict=True)
            ]
        answers = answer(self._status.learner, ids, events.texts, self._settings)
        for each, original in zip(answers, events.originals, strict=False):
            each.original = original
        if self._sink.tabular:
            for each, text in zip(answers, events.texts, strict=True):
                each.text = text
        return answers

    def _write(self, events: Events, answers: list[Answer]) -> None:
        self._unflushed = True
        lanes = events.batch.partitions
        self._sink.write(answers, lanes and [lanes[origin] for origin in events.origins])
        if self._review:
            pairs = zip(answers, events.texts, strict=True)
            self._review.write([structs.replace(a, text=text) for a, text in pairs if a.reason])

    def _commit(self) -> None:
        self._due = time.monotonic() + _COMMIT_EVERY
        written, self._unflushed = self._unflushed, False
        if written:
            self._flush()
        # While all is rejected the place is kept: with the right flags it can be read again.
        source = self._intake.source
        awaited = not source.endless and time.monotonic() > self._last_read + _HOLD
        if written or awaited or not self._intake.suspect:
            source.commit()

    def _flush(self) -> None:
        self._sink.flush()
        if self._review:
            self._review.flush()

    def _count(self, events: Events, answers: list[Answer]) -> None:
        status = self._status
        labels = Counter([each.label for each in answers])
        if labels.pop(None, 0):
            status.abstained.update(each.reason for each in answers if each.reason)
        status.labelled.update({label: n for label, n in labels.items() if label is not None})
        for observer in status.observers:
            observer(events, answers)


def answer(
    learner: Learner, ids: Sequence[str | None], texts: list[str], settings: Labelling
) -> list[Answer]:
    """Each text's label, or the reason for abstaining."""
    model, name, bar = learner.model, learner.name, settings.min_confidence
    with model._counts.lock:
        examples = model.class_counts
        assessed = model._counts.kernel.ask_each(texts, ASSESSMENT)
        explanations = [model.explain(text) for text in texts] if settings.explain else []
    if len(examples) < 2 or examples.total() < settings.min_examples:
        log.info(
            "Warming up: labels need two classes and %d examples (--min-examples); there are %d "
            "and %d.", settings.min_examples, len(examples), examples.total(),
        )  # fmt: skip
        answers = [
            Answer(id, None, odds.get(best, 0.0), odds, "warming_up", name)
            for id, (best, odds, _) in zip(ids, assessed, strict=True)
        ]
    else:
        answers = [
            Answer(id, best, odds[best], odds, None, name)
            if known and odds[best] >= bar
            else Answer(id, None, odds[best], odds, _UNSURE[known], name)
            for id, (best, odds, known) in zip(ids, assessed, strict=True)
        ]
    for each, explanation in zip(answers, explanations, strict=False):
        each.explanation = describe(explanation)
    return answers


_UNSURE = {False: "no_known_words", True: "low_confidence"}


def describe(explanation: Explanation) -> dict[str, Any]:
    """An explanation as the output and the API give it."""
    return {
        "for": explanation.label,
        "against": explanation.runner_up,
        "words": [{"word": w.word, "weight": round(w.weight, 4)} for w in explanation.words],
        "unknown": explanation.unknown,
    }
