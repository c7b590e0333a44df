"""The text classifier as a trainer or labeller drives it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, Self

from ._assessment import Columns, Thresholds
from ._counts import Guess
from ._recipe import Recipe
from ._snapshot import Snapshot
from ._text import TextClassifier


class StreamModel(TextClassifier):
    """For a caller that keeps a history of what was learned, and when.

    Its snapshots are plain `TextClassifier` ones.
    """

    @property
    def lock(self) -> AbstractContextManager[object]:
        """Hold this to make several calls one step for other threads. It is reentrant."""
        return self._counts.lock

    @property
    def recipe(self) -> Recipe:
        """Every option, with the preset's values filled in."""
        return self._counts.recipe

    @property
    def evicted(self) -> int:
        """How many features the cap has removed so far."""
        return self._counts.evicted

    def to_snapshot(self) -> Snapshot:
        """A copy that later learning does not change."""
        return self._snapshot()

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, **changed_parameters: Any) -> Self:
        return cls._from_snapshot(snapshot, **changed_parameters)

    def admit_time(self, stamp: float | None) -> float:
        """The time that an event with this timestamp counts from; 0 without a half-life.

        It moves the model's clock, so call it once for each event, in order.
        """
        with self._counts.lock:
            return self._counts.clock.admit(stamp) if self._counts.clock else 0.0

    def learn_admitted(
        self,
        texts: list[str],
        labels: list[Any],
        times: Iterable[float],
        guesses: list[Guess] | None = None,
    ) -> None:
        """Learn in order, at the times that `admit_time` gave. They matter only with a half-life.

        `guesses` collects the prediction made just before each example.
        """
        self._counts.learn_many(texts, labels, times, guesses)

    def unlearn_admitted(self, text: str, label: Any, time: float) -> None:
        """Undo an example that the caller knows was learned at this admitted time."""
        self._counts.unlearn(text, label, time)

    def assess_columns(
        self, texts: list[str], min_confidence: Thresholds, min_examples: int
    ) -> Columns:
        """`assess_many` as four lists: labels, confidences, probabilities and reasons."""
        return self._assess(texts, min_confidence, min_examples)
