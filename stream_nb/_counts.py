"""The model's changing state: the kernel's table, kept capped, calibrated and safe for threads."""

import sys
import threading
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._calibration import Calibration
from ._decay import Clock
from ._kernel import ASSESSMENT, DictReader, Kernel, TextReader
from ._recipe import PRIOR_POWERS, Recipe
from ._state import State

Guess = tuple[Any, float]  # a predicted label and its probability

_CHUNK = 1024  # documents per kernel call, which holds the GIL
_KEPT_AT_EVICTION = 0.85  # of max_features: evicting in bulk keeps its cost per message constant


class Counts:
    """Whoever calls the kernel directly holds `lock`; the methods here take it themselves."""

    def __init__(self, recipe: Recipe, texts: bool, state: State | None = None) -> None:
        self.recipe = recipe
        self.reader, ahead = (_text_reader(recipe) if texts else DictReader() for _ in range(2))
        self.lock = threading.RLock()
        self.evicted = 0
        self.clock = Clock(recipe.half_life) if recipe.half_life else None
        self.kernel = kernel = Kernel(self.reader, ahead)
        self._calibration = Calibration(kernel)
        kernel.alpha, kernel.calibrated = recipe.alpha, recipe.calibrate
        kernel.proportional = recipe.smoothing == "proportional"
        kernel.ignore_unknown = recipe.unknown == "ignore"
        kernel.prior_power = PRIOR_POWERS[recipe.priors] if isinstance(recipe.priors, str) else 0
        kernel.max_features = recipe.max_features or sys.maxsize
        if state:
            self.restore(state)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (self.recipe, isinstance(self.reader, TextReader), self.export())

    def learn(self, document: Any, label: Any, time: float | None = None) -> None:
        """`time` is one that the clock has admitted."""
        with self.lock:
            weight = self._weigh(time) if self.clock else 1.0
            if label not in self.kernel.columns:
                self.reader.check([document])
                self._add_class(self._check_label(label))
            if self.kernel.learn_one(document, label, weight):
                self._keep_up()

    def learn_many(
        self,
        documents: list[Any],
        labels: list[Any],
        times: Iterable[float] = (),
        guesses: list[Guess] | None = None,
    ) -> None:
        """Learn in order, or not at all if any example is bad.

        `guesses` collects the prediction made before each example. With a half-life, `times`
        yields the time that the clock admitted for each.
        """
        if len(documents) != len(labels):
            raise ValueError(f"got {len(documents)} examples but {len(labels)} labels")
        with self.lock:
            self.reader.check(documents)
            for label in set(labels) - self.kernel.columns.keys():
                self._check_label(label)
            moments, done = iter(times), 0
            while done < len(documents):
                if self.clock or labels[done] not in self.kernel.columns:
                    if guesses is not None:
                        guess, probabilities, _ = self.kernel.ask(documents[done], ASSESSMENT)
                        guesses.append((guess, probabilities.get(guess, 0.0)))
                    self.learn(documents[done], labels[done], next(moments, None))
                    done += 1
                else:
                    stop = min(done + _CHUNK, len(documents))
                    done = self.kernel.learn(documents, labels, done, stop, guesses)
                    self._keep_up()

    def holds(self, document: Any, label: Any, time: float | None = None) -> bool:
        """False if the example cannot have been learned. After evictions, few are ruled out."""
        with self.lock:
            self.reader.check([document])
            return label in self.kernel.columns and (
                self.evicted > 0 or self.kernel.holds(document, label, self._weigh(time))
            )

    def unlearn(self, document: Any, label: Any, time: float | None = None) -> None:
        with self.lock:
            weight = self._weigh(time)
            self.kernel.unlearn(document, label, weight)
            if self.recipe.calibrate:
                self._calibration.remove(document, label, weight)
            if not self.kernel.classes["examples"][self.kernel.columns[label]]:
                self.kernel.drop_class(label)
                self._calibration.remove_class(label)
            self._keep_up()

    def export(self) -> State:
        """A copy that later learning does not change."""
        with self.lock:
            kernel = self.kernel
            names, sizes = kernel.spellings()
            return State(
                labels=kernel.labels,
                classes=kernel.classes.copy(),
                names=names,
                sizes=sizes,
                counts=kernel.view().copy(),
                evicted=self.evicted,
                clock=self.clock and Clock(**vars(self.clock)),
                sample=self._calibration.examples(),
                threshold=kernel.threshold,
                scales=kernel.scales,
                lengths=kernel.lengths,
                countdown=kernel.countdown,
            )

    def restore(self, state: State) -> None:
        """Become the exported model, so that all that follows goes as it would have there."""
        kernel = self.kernel
        self.clock = state.clock
        self._absorb(state, 1.0)
        kernel.scales, kernel.lengths = state.scales, state.lengths
        kernel.countdown = state.countdown
        for name in ("budget", "bias", "slope"):
            kernel.classes[name] = state.classes[name]
        if self.clock:
            kernel.unit = self.clock.weight(self.clock.now)

    def merge(self, state: State) -> None:
        with self.lock:
            for label in state.labels:
                self._check_label(label)
            factor = 1.0
            if self.clock and state.clock and state.clock.now is not None:
                if self.clock.now is None or self.clock.now < state.clock.now:
                    self.clock.now, self.clock.recent = state.clock.now, state.clock.recent
                self._rescale(self.clock.rebase(force=True))
                state.clock.now = self.clock.now
                factor = state.clock.rebase(force=True)
                self.kernel.unit = self.clock.weight(self.clock.now)
            self._absorb(state, factor)
            self.kernel.stale = self.recipe.calibrate
            self._keep_up()

    def _absorb(self, state: State, factor: float) -> None:
        kernel = self.kernel
        for label in state.labels:
            if label not in kernel.columns:
                self._add_class(self._check_label(label))
        counts = state.counts if factor == 1 else state.counts * factor
        kernel.absorb(state.names, state.sizes, counts, state.labels)
        columns = [kernel.columns[label] for label in state.labels]
        for name, scale in (("examples", 1), ("weight", factor), ("total", factor)):
            kernel.classes[name][columns] += state.classes[name] * scale
        self.evicted += state.evicted
        self._calibration.narrow(state.threshold / factor)
        self._calibration.add([(t, c, w * factor, d / factor) for t, c, w, d in state.sample])

    def _check_label(self, label: Any) -> Any:
        if isinstance(label, np.generic):
            label = label.item()
        if label is None or (label == label) is not True:  # None, NaN and pandas's NA
            raise ValueError(f"a label must have a value, but got {label!r}")
        if isinstance(self.recipe.priors, Mapping) and label not in self.recipe.priors:
            raise ValueError(f"no prior was given for the class {label!r}")
        return label

    def _add_class(self, label: Any) -> None:
        self.kernel.add_class(label)
        priors = self.recipe.priors
        self.kernel.classes["prior"][-1] = 1 if isinstance(priors, str) else priors[label]
        self._calibration.welcome(-1)

    def _weigh(self, time: float | None) -> float:
        if not self.clock:
            return 1.0
        self._rescale(self.clock.rebase())
        self.kernel.unit = self.clock.weight(self.clock.now)
        return self.clock.weight(time)

    def _rescale(self, factor: float) -> None:
        if factor != 1:
            self.kernel.view()[:] *= factor
            for name in ("weight", "total", "budget"):
                self.kernel.classes[name] *= factor
            self._calibration.rescale(factor)

    def _keep_up(self) -> None:
        kernel = self.kernel
        if kernel.drawn:
            self._calibration.add(kernel.drawn)
            kernel.drawn.clear()
        if kernel.table.size > kernel.max_features:
            self._evict()
        if kernel.stale:
            self._calibration.refit()

    def _evict(self) -> None:
        """Drop the rarest features, oldest first. A small class's counts weigh more."""
        kernel = self.kernel
        counts = kernel.view()
        excess = len(counts) - max(int(kernel.max_features * _KEPT_AT_EVICTION), 1)
        worth = np.zeros(len(counts))
        for column, total in enumerate(kernel.classes["total"]):
            worth += counts[:, column] / np.sqrt(max(total, kernel.unit))
        bar = np.partition(worth, excess - 1)[excess - 1]
        wanted = worth >= bar
        wanted[np.flatnonzero(worth == bar)[: excess - np.count_nonzero(~wanted)]] = False
        kernel.keep(wanted)
        kernel.classes["total"] = [column.sum() for column in kernel.view().T]
        self.evicted += excess


def _text_reader(recipe: Recipe) -> TextReader:
    return TextReader(
        tweets=recipe.tokenizer == "tweets",
        pairs=recipe.pairs,
        pieces=recipe.pieces,
        presence=recipe.presence,
    )
