"""One table of counts in the kernel, kept under its cap, with its calibration."""

import sys
from collections import Counter
from collections.abc import Mapping

import numpy as np

from ._calibration import Calibration
from ._kernel import Bag, Kernel, Reader
from ._recipe import PRIOR_POWERS, Recipe
from ._state import State
from ._types import Label, plain

Document = str | Bag

_KEPT_AT_EVICTION = 0.85  # of max_features: evicting in bulk keeps its cost per message constant


class CountTable:
    """A model has one for true examples, and may have one for weak ones. Callers hold its lock."""

    def __init__(self, recipe: Recipe, reader: Reader, *, weak: bool = False) -> None:
        self.kernel = Kernel(reader)
        self.calibration = Calibration(self.kernel, weak=weak, decays=bool(recipe.half_life))
        self.evicted = 0
        self.configure(recipe)

    def configure(self, recipe: Recipe) -> None:
        """Take the options that do not change what is counted."""
        kernel, self._priors = self.kernel, recipe.priors
        kernel.alpha, kernel.calibrated = recipe.alpha, recipe.calibrate
        kernel.proportional = recipe.smoothing == "proportional"
        kernel.ignore_unknown = recipe.unknown == "ignore"
        kernel.prior_power = PRIOR_POWERS[recipe.priors] if isinstance(recipe.priors, str) else 0
        kernel.classes["prior"] = list(map(self.given_prior, kernel.labels))
        kernel.max_features = recipe.max_features or sys.maxsize

    def given_prior(self, label: Label) -> float:
        return self._priors[label] if isinstance(self._priors, Mapping) else 1

    def examples(self) -> Counter[Label]:
        counts = map(int, self.kernel.classes["examples"].tolist())
        return Counter(dict(zip(self.kernel.labels, counts, strict=True)))

    def add_class(self, label: Label) -> None:
        self.kernel.add_class(plain(label))
        self.kernel.classes["prior"][-1] = self.given_prior(label)
        self.calibration.schedule_new_class()

    def drop_class(self, label: Label) -> None:
        """Remove a class, with the features that no other class has."""
        kernel = self.kernel
        counted = kernel.view() > 0
        kernel.keep(~counted[:, kernel.columns[label]] | (counted.sum(axis=1) > 1))
        kernel.drop_class(label)
        self.calibration.take_class(label)

    def rename_class(self, old: Label, new: Label) -> None:
        kernel, sampled = self.kernel, self.calibration.take_class(old)
        if new in kernel.columns:
            source, target, counts = kernel.columns[old], kernel.columns[new], kernel.view()
            counts[:, target] += counts[:, source]
            for name in ("examples", "weight", "total"):
                kernel.classes[name][target] += kernel.classes[name][source]
            kernel.drop_class(old)
        else:
            kernel.relabel(old, plain(new))
            kernel.classes["prior"][kernel.columns[new]] = self.given_prior(new)
        self.calibration.add((text, new, weight, draw) for text, _, weight, draw in sampled)

    def unlearn(self, document: Document, label: Label, weight: float, negligible: float) -> None:
        kernel = self.kernel
        kernel.unlearn(document, label, weight, negligible)
        if isinstance(document, str):  # even with calibration off: it may have been on before
            self.calibration.remove(document, label, weight)
        if not kernel.classes["examples"][kernel.columns[label]]:
            self.drop_class(label)

    def rescale(self, factor: float) -> None:
        """Multiply every weight, as when the clock's origin moves."""
        self.kernel.view()[:] *= factor
        for name in ("weight", "total", "budget"):
            self.kernel.classes[name] *= factor
        self.kernel.unit *= factor
        self.calibration.rescale(factor)

    def maintain(self) -> None:
        """Sample the texts that the kernel has drawn, and evict if the table is past its cap."""
        kernel = self.kernel
        self.calibration.collect()
        if kernel.table.size > kernel.max_features:
            self._evict()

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

    def export(self) -> State:
        """A copy that later learning does not change."""
        kernel = self.kernel
        names, sizes = kernel.spellings()
        sample = self.calibration.examples()  # first, as collecting it can lower the threshold
        return State(
            labels=list(kernel.labels),
            classes=kernel.classes.copy(),
            names=names,
            sizes=sizes,
            counts=kernel.view().copy(),
            evicted=self.evicted,
            sample=sample,
            threshold=kernel.threshold,
            scales=kernel.scales,
            lengths=kernel.lengths,
            countdown=kernel.countdown,
            short_texts=kernel.short_texts,
        )

    def restore(self, state: State) -> None:
        """Become the exported table, so that all that follows goes as it would have there."""
        kernel = self.kernel
        self.absorb(state, 1.0)
        kernel.scales, kernel.lengths = state.scales, state.lengths
        kernel.countdown, kernel.short_texts = state.countdown, state.short_texts
        for name in ("budget", "bias", "slope"):
            kernel.classes[name] = state.classes[name]

    def absorb(self, state: State, factor: float) -> None:
        """Add an exported table, whose weights are multiplied by `factor`."""
        kernel = self.kernel
        for label in state.labels:
            if label not in kernel.columns:
                self.add_class(label)
        counts = state.counts if factor == 1 else state.counts * factor
        kernel.absorb(state.names, state.sizes, counts, state.labels)
        columns = [kernel.columns[label] for label in state.labels]
        for name, scale in (("examples", 1), ("weight", factor), ("total", factor)):
            kernel.classes[name][columns] += state.classes[name] * scale
        self.evicted += state.evicted
        self.calibration.narrow(state.threshold / factor)
        self.calibration.add((t, c, w * factor, d / factor) for t, c, w, d in state.sample)
