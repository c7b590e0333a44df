"""How far the review of a pile has come."""

from concurrent.futures import Future
from itertools import islice

from msgspec import Struct

from ..daemons.threads import in_background
from .gain import FEWEST_LABELS, Gain, measure_gain
from .labelled import Labelled
from .pile import Pile

_SAMPLE = 3000  # posts, labels and weak labels behind a measure of the gain
_GROWTH = 0.05  # it is measured again when the labels have changed by this share, or by 10


class Report(Struct):
    source: str
    posts: int
    labelled: int  # of those
    gain: Gain | None  # None until it has been measured
    fewest_labels: int  # for that


class Progress:
    def __init__(self, pile: Pile, labelled: Labelled) -> None:
        self._pile, self._labelled = pile, labelled
        self._gain: Gain | None = None
        self._measuring: Future[None] | None = None
        self._measured_at = 0  # labels
        self._counted: tuple[list[str], int] = [], 0

    def report(self) -> Report:
        """Returns at once, with the last gain that was measured."""
        texts = self._labelled.texts()
        if texts != self._counted[0]:
            self._counted = texts, self._pile.count_among(texts)
        labels = self._labelled.learner.model.class_counts.total()
        if labels < FEWEST_LABELS:
            self._gain, self._measured_at = None, 0
        elif abs(labels - self._measured_at) >= max(10, _GROWTH * labels):
            self._measure(labels)
        return Report(self._pile.name, self._pile.size, self._counted[1], self._gain, FEWEST_LABELS)

    def _measure(self, labels: int) -> None:
        if self._measuring and not self._measuring.done():
            return
        labelled, self._measured_at = self._labelled, labels
        true, weak = (labelled.examples(weak=kind)[-_SAMPLE:] for kind in (False, True))
        if len(true) < FEWEST_LABELS:  # the model has its labels from another file
            return
        waiting = (post.text for post in self._pile if not labelled.has_text(post.text))
        pile = list(islice(waiting, _SAMPLE))
        model = labelled.learner.model

        def measure() -> None:
            gain = measure_gain(true, weak, pile, lambda: model.clone({"half_life": None}))
            self._gain = gain if pile else None

        self._measuring = in_background(measure, "gain")
