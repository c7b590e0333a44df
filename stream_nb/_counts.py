"""A model's changing state: its tables, its clock, and the lock that makes it safe for threads."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ._blend import Blend
from ._decay import Clock
from ._kernel import PROBABILITIES, DictReader, Reading, Receipts, answer_each
from ._locks import new_lock
from ._recipe import COUNTING, Recipe
from ._regression import Floats
from ._state import State
from ._table import CountTable, Document
from ._types import Guess, Label

_CHUNK = 1024  # documents per kernel call, which holds the GIL
_RECEIPTS = 1_000_000  # examples that can be unlearned whatever has become of their counts
_ROUNDING = 1e-13  # of a new event's weight: what adding and subtracting it can leave behind


class Counts:
    """Whoever calls a table directly holds `lock`; the methods here take it themselves."""

    def __init__(self, recipe: Recipe, texts: bool, state: State | None = None) -> None:
        self.lock, self._texts = new_lock(), texts
        self._start(recipe)
        if state:
            self.restore(state)

    def _start(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.reader = recipe.text_reader() if self._texts else DictReader()
        self.clock = Clock(recipe.half_life) if recipe.half_life else None
        self.true = CountTable(recipe, self.reader)
        self.kernel = self.true.kernel
        self.blend: Blend | None = None  # there is one while any weak example is counted
        self.clear_receipts()

    def __reduce__(self) -> tuple[type["Counts"], tuple[Recipe, bool, State]]:
        return Counts, (self.recipe, self._texts, self.export())

    @property
    def tables(self) -> list[CountTable]:
        return [self.true, self.blend.weak] if self.blend else [self.true]

    @property
    def labels(self) -> list[Label]:
        return self.blend.labels if self.blend else self.kernel.labels

    @property
    def evicted(self) -> int:
        return sum(table.evicted for table in self.tables)

    def clear_receipts(self) -> None:
        self.receipts = Receipts(_RECEIPTS)

    def configure(self, recipe: Recipe) -> None:
        """Change options. Raises ValueError, and changes nothing, if the counts do not allow it."""
        with self.lock:
            if differences := self.recipe.differences(recipe, COUNTING):
                if self.labels:
                    raise ValueError(
                        f"the model has counted with other settings ({differences}); "
                        "train a new model to change these"
                    )
                self._start(recipe)
            recipe.check_labels(self.labels)
            self.recipe = replace(recipe, features_version=self.recipe.features_version)
            for table in self.tables:
                table.configure(recipe)
                table.maintain()

    def ask(self, document: Document, question: int) -> Label:
        with self.lock:
            if self.blend is None:
                return self.kernel.ask(document, question)
            scores, _ = self.blend.score_each([document])
            return answer_each(self.blend.labels, scores, question)[0]

    def score_each(
        self, documents: Sequence[Document], reading: Reading | None = None
    ) -> tuple[Floats, NDArray[np.uint8]]:
        """As `Kernel.score_each`, with a column for each of `labels`. The caller holds the lock."""
        if self.blend:  # which keeps the lock, so that both tables are seen at one moment
            return self.blend.score_each(documents)
        return self.kernel.score_each(documents, reading)

    def check(self, documents: Sequence[Document], labels: list[Label]) -> None:
        """Raise if any example is bad."""
        if len(documents) != len(labels):
            raise ValueError(f"got {len(documents)} examples but {len(labels)} labels")
        self.reader.check(documents)
        self.recipe.check_labels(set(labels))

    def learn_many(
        self,
        documents: Sequence[Document],
        labels: list[Label],
        times: Iterable[float] = (),
        guesses: list[Guess] | None = None,
        *,
        weak: bool = False,
    ) -> None:
        """Learn in order, or not at all if any example is bad.

        `guesses` collects the prediction made before each true example. With a half-life, `times`
        has the time that the clock admitted for each.
        """
        with self.lock:
            self.check(documents, labels)
            moments = list(times) if self.clock else []
            if self.clock and len(moments) != len(labels):
                raise ValueError(f"got {len(labels)} examples but {len(moments)} times")
            if not labels:
                return
            table, guesses = (self._weak_table(), None) if weak else (self.true, guesses)
            classes, done = set(labels), 0
            while done < len(labels):
                # The kernel can guess for itself only from one table that knows the class.
                new = labels[done] not in table.kernel.columns
                alone = new or (guesses is not None and self.blend is not None)
                stop = done + (1 if alone else _CHUNK)
                if weights := self._weigh(moments[done:stop]):
                    stop = done + len(weights)
                if alone and guesses is not None:
                    guesses.append(self._guess(documents[done]))
                if new:
                    table.add_class(labels[done])
                done += table.kernel.learn(
                    documents[done:stop], labels[done:stop], weights, None if alone else guesses
                )
                self._set_unit(table.kernel.unit)
                # Nobody can see a fit that a later one in this batch will replace.
                unseen = 0 if self.clock or guesses is not None else len(labels) - done
                self.maintain(table, unseen, classes)

    def _guess(self, document: Document) -> Guess:
        probabilities: dict[Label, float] = self.ask(document, PROBABILITIES)
        return max(probabilities.items(), key=lambda item: item[1], default=(None, 0.0))

    def holds(self, document: Document, label: Label, time: float | None = None) -> bool:
        """Whether a class has all the counts that this true example would have given it."""
        with self.lock:
            self.reader.check([document])
            weight = self.clock.weight(time) if self.clock else 1.0
            return label in self.kernel.columns and self.kernel.holds(document, label, weight)

    def unlearn(
        self, document: Document, label: Label, time: float | None = None, *, weak: bool = False
    ) -> None:
        with self.lock:
            table = self.tables[-1] if weak else self.true
            if label not in table.kernel.columns or (weak and not self.blend):
                raise ValueError(f"no such example was learned as {label!r}; nothing was changed")
            if self.clock:
                table.unlearn(
                    document, label, self.clock.weight(time), _ROUNDING * self.kernel.unit
                )
            else:
                table.unlearn(document, label, 1.0, 0.0)
            self.maintain(table)

    def rename_class(self, old: Label, new: Label) -> None:
        with self.lock:
            self.recipe.check_labels([new])
            merges = new in self.labels
            for table in self.tables:
                if old in table.kernel.columns:
                    table.rename_class(old, new)
            if merges:
                self._refit_after_change()

    def drop_class(self, label: Label) -> None:
        with self.lock:
            for table in self.tables:
                if label in table.kernel.columns:
                    table.drop_class(label)
            self._refit_after_change()

    def fit(self) -> None:
        """Fit the calibration to the counts as they are now."""
        with self.lock:
            if self.recipe.calibrate:
                held_out = self.true.calibration.fit()
                if self.blend:
                    self.blend.fit(held_out)

    def export(self) -> State:
        """A copy that later learning does not change."""
        with self.lock:
            state, blend = self.true.export(), self.blend
            state.clock, state.unit = copy.deepcopy(self.clock), self.kernel.unit
            state.features_version = self.recipe.features_version
            state.receipts = self.receipts.entries()
            if blend:
                state.weak = replace(blend.weak.export(), clock=state.clock)
                state.blend = blend.true_scale, blend.weak_offset
            return state

    def restore(self, state: State) -> None:
        """Become the exported model, so that all that follows goes as it would have there."""
        self.recipe.check_labels(state.all_labels())
        self._start(replace(self.recipe, features_version=state.features_version))
        self.clock = copy.deepcopy(state.clock)
        self.true.restore(state)
        self.receipts.extend(state.receipts)
        if state.weak:
            self._weak_table().restore(state.weak)
        if self.blend:
            self.blend.true_scale, self.blend.weak_offset = state.blend
        if self.clock:
            self._set_unit(state.unit or self.clock.weight(self.clock.now))

    def merge(self, state: State) -> None:
        with self.lock:
            self.recipe.check_labels(state.all_labels())
            theirs = 1.0
            if self.clock and state.clock:
                ours, theirs = self.clock.join(state.clock)
                self._rescale(ours)
                self._set_unit(self.clock.weight(self.clock.now))
            self.true.absorb(state, theirs)
            self.receipts.extend(state.receipts)
            if state.weak:
                self._weak_table().absorb(state.weak, theirs)
            self._refit_after_change()

    def _weak_table(self) -> CountTable:
        if self.blend is None:
            self.blend = Blend(self.true, CountTable(self.recipe, self.reader, weak=True))
            self._set_unit(self.kernel.unit)
        return self.blend.weak

    def _weigh(self, times: list[float]) -> list[float] | None:
        """The weights of as many of these events as can be learned with one origin."""
        if not self.clock:
            return None
        self._rescale(self.clock.rebase(times[0]))
        weights = self.clock.weights(times)
        self._set_unit(max(self.kernel.unit, weights[0]))
        return weights

    def _set_unit(self, unit: float) -> None:
        for table in self.tables:
            table.kernel.unit = unit

    def _rescale(self, factor: float) -> None:
        if factor != 1:
            for table in self.tables:
                table.rescale(factor)

    def maintain(
        self, table: CountTable | None = None, coming: int = 0, classes: Iterable[Label] = ()
    ) -> None:
        """Sample, evict and fit when due. A fit is skipped if `coming` examples bring another."""
        table = table or self.true
        table.maintain()
        if self.blend and not self.blend.weak.kernel.labels:
            self.blend = None
        if table.kernel.stale:
            table.calibration.schedule()
            new_classes = len(set(classes) - table.kernel.columns.keys())
            if not (coming and table.calibration.is_due_within(coming, new_classes)):
                self.fit()

    def _refit_after_change(self) -> None:
        for table in self.tables:
            table.calibration.schedule()
            self.maintain(table)
        self.fit()
