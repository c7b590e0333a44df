"""The text classifier as a trainer or labeller drives it."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Self, cast

from ._assessment import Columns, Thresholds
from ._calibration import FEWEST_TO_FIT
from ._explanation import Description, describe
from ._kernel import TextReader
from ._recipe import Recipe
from ._snapshot import Snapshot
from ._text import TextClassifier
from ._types import Guess, Label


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

    @property
    def weak_counts(self) -> Counter[Label]:
        """The number of weak examples in each class."""
        with self.lock:
            return self._counts.blend.weak.examples() if self._counts.blend else Counter()

    @property
    def confidences_checked(self) -> bool:
        """False while there are weak examples, and too few true ones to check them against."""
        with self.lock:
            return not self._counts.blend or self.class_counts.total() >= FEWEST_TO_FIT

    def to_snapshot(self) -> Snapshot:
        """A copy that later learning does not change."""
        return self._snapshot()

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, **changed_parameters: object) -> Self:
        model = cls._from_snapshot(snapshot, **changed_parameters)
        model._counts.clear_receipts()  # `unlearn_admitted` would leave them behind
        return model

    def admit_times(self, stamps: Sequence[float | None]) -> list[float]:
        """The times that events with these timestamps count from; 0 without a half-life.

        It moves the model's clock, so pass each event once, in order. How a stream is cut into
        batches changes nothing.
        """
        with self.lock:
            clock = self._counts.clock
            return clock.admit_each(stamps) if clock else [0.0] * len(stamps)

    def learn_admitted(
        self,
        texts: list[str],
        labels: list[Label],
        times: Iterable[float],
        guesses: list[Guess] | None = None,
        *,
        weak: bool = False,
    ) -> None:
        """Learn in order, each at its admitted time. Without a half-life, `times` is not read.

        `guesses` collects the prediction made just before each example, unless they are weak.
        """
        self._counts.learn_many(texts, labels, times, guesses, weak=weak)

    def unlearn_admitted(self, text: str, label: Label, time: float, *, weak: bool = False) -> None:
        """Undo an example that the caller knows was learned at this admitted time."""
        self._counts.unlearn(text, label, time, weak=weak)

    def has_counts_of(self, text: str) -> bool:
        """Whether some class, of true or weak examples, has all of a text's features.

        If so, it may have been learned. False for a text with no features.
        """
        counts = self._counts
        with self.lock:
            _, tokens = cast(TextReader, counts.reader).tokens(text)
            least = sys.float_info.min if counts.clock else 1.0
            return bool(tokens) and any(
                table.kernel.holds(text, label, least)
                for table in counts.tables
                for label in table.kernel.labels
            )

    def rename_class(self, old: Label, new: Label) -> None:
        """Rename a class, if there is one of that name. If `new` exists, the two are merged."""
        with self.lock:
            if old == new or old not in self._counts.labels:
                return
            if isinstance(self.priors, Mapping):
                self.priors = {new: self.priors[old], **self.priors}
            self._counts.rename_class(old, new)

    def drop_class(self, name: Label) -> None:
        """Remove a class, if there is one of that name, as if it had never been learned."""
        with self.lock:
            if name in self._counts.labels:
                self._counts.drop_class(name)

    def finish_calibration(self) -> None:
        """Fit to the counts as they are now, so that the order of learning no longer matters.

        The next scheduled fit stays where it was, so followers of the stream agree again then.
        """
        self._counts.fit()

    def warm_up_needs(self, min_examples: int) -> dict[Label, int]:
        """How many more examples of each class would end the warm-up; empty once it has ended.

        The key None stands for a class that has not been seen yet.
        """
        with self.lock:
            return self._warm_up_needs(min_examples)

    def assess_columns(
        self, texts: list[str], min_confidence: Thresholds, min_examples: int
    ) -> Columns:
        """`assess_many` as four lists: labels, confidences, probabilities and reasons."""
        return self._assess(texts, min_confidence, min_examples)

    def describe_many(self, texts: list[str]) -> list[Description]:
        """`explain` of each, in the shape that the programs write, rounded to four places."""
        with self.lock:
            if self._counts.blend or len(self._counts.labels) < 2:
                return [describe(self.explain(text)) for text in texts]
            return self._counts.kernel.describe_each(texts)
