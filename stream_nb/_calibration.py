"""Turns Naive Bayes's overconfident scores into probabilities that come true.

A sample of the learned texts is scored leave-one-out, and a few numbers are fitted to it: a scale
for tokens, pairs and pieces, and for each class a bias and a slope on the text's length.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ._kernel import Kernel
from ._regression import Floats, Prior, fit
from ._types import Label

Example = tuple[str, Label, float, float]  # text, label, weight, draw

_FITTED, _MOST_KEPT = 1600, 2400  # texts; cutting the sample in bulk is cheaper
_LONGEST_TEXT = 4000  # characters kept of a sampled text
_EVERYTHING = 1e300  # a threshold that admits any draw, and that JSON can hold
FEWEST_TO_FIT = 20  # texts

# The fit is repeated when a class has changed by its own size, or a large class by twice that.
_LEAST_CHANGE = 20  # examples
_LARGE = 300  # examples
_MOST_UPDATES = 100_000  # between two fits, whatever the classes

_USUAL_SCALES = np.array([2.0, 1.5, 0.7])  # the mean fit on the validation sets
# The lower bound keeps evidence for a class from ever counting against it.
_PRIOR = Prior(usual=_USUAL_SCALES, lowest=_USUAL_SCALES / 20, precision=2.0)

_draw = itemgetter(3)


@dataclass(frozen=True)
class HeldOut:
    """Sampled texts, each scored as if it were new."""

    texts: list[str]
    truth: NDArray[np.intp]  # the column of each one's class
    scores: Floats  # [class, text]: calibrated log-odds, less the priors


class Calibration:
    """The sample is the texts with the smallest hashes, so the order of learning cannot skew it.

    Weak labels say nothing of how often a model is right, so for them there is no sample, and the
    usual scales stand.
    """

    def __init__(self, kernel: Kernel, *, weak: bool, decays: bool) -> None:
        self._kernel, self._weak, self._decays = kernel, weak, decays
        self._sample: dict[tuple[str, Label], Example] = {}
        kernel.threshold = 0 if weak else _EVERYTHING
        kernel.countdown = _MOST_UPDATES
        self._use_usual()

    def collect(self) -> None:
        """Add the texts that the kernel has drawn. Whatever reads the sample does this first."""
        if self._kernel.drawn:
            drawn = self._kernel.drawn.copy()
            self._kernel.drawn.clear()
            self.add(drawn)

    def examples(self) -> list[Example]:
        self.collect()
        return list(self._sample.values())

    def add(self, examples: Iterable[Example]) -> None:
        """One at a time, so that the size of a batch has no bearing on the sample."""
        self.collect()
        kernel, sample = self._kernel, self._sample
        for text, label, weight, draw in examples:
            if draw < kernel.threshold:
                key = text[:_LONGEST_TEXT], label
                if earlier := sample.get(key):
                    weight, draw = earlier[2] + weight, min(earlier[3], draw)
                sample[key] = (key[0], label, weight, draw)
                if len(sample) > _MOST_KEPT:
                    draws = np.fromiter(map(_draw, sample.values()), float, len(sample))
                    self.narrow(float(np.partition(draws, _FITTED)[_FITTED]))

    def narrow(self, threshold: float) -> None:
        self.collect()
        threshold = self._kernel.threshold = min(threshold, self._kernel.threshold)
        for key in [key for key, example in self._sample.items() if example[3] >= threshold]:
            del self._sample[key]

    def remove(self, text: str, label: Label, weight: float) -> None:
        self.collect()
        key = text[:_LONGEST_TEXT], label
        *_, earlier, draw = self._sample.get(key, (0.0, 0.0))
        if earlier > weight * (1 + 1e-9):
            self._sample[key] = (*key, earlier - weight, draw)
        else:
            self._sample.pop(key, None)

    def take_class(self, label: Label) -> list[Example]:
        """Remove a class's texts from the sample, and return them."""
        self.collect()
        return [self._sample.pop(key) for key in list(self._sample) if key[1] == label]

    def rescale(self, factor: float) -> None:
        self.collect()
        self._kernel.threshold = min(self._kernel.threshold / factor, _EVERYTHING)
        for key, (_, _, weight, draw) in self._sample.items():
            self._sample[key] = (*key, weight * factor, draw / factor)
        self.narrow(_EVERYTHING)

    def schedule_new_class(self) -> None:
        self._kernel.classes["budget"][-1] = _LEAST_CHANGE * self._kernel.unit

    def schedule(self) -> None:
        """Set how much may change before the next fit."""
        kernel, classes = self._kernel, self._kernel.classes
        kernel.stale, kernel.countdown = False, _MOST_UPDATES
        # Decay and eviction make a fit go stale sooner. The table may triple before the next one.
        steady = not self._decays and 3 * kernel.table.size < kernel.max_features
        growth = np.where(steady & (classes["examples"] >= _LARGE), 2, 1)
        classes["budget"] = np.maximum(classes["weight"] * growth, _LEAST_CHANGE * kernel.unit)

    def is_due_within(self, examples: int, new_classes: int) -> bool:
        """Whether this many examples of weight 1 must make a fit due, whatever their labels."""
        room = np.ceil(self._kernel.classes["budget"]).sum() + new_classes * _LEAST_CHANGE
        return bool(examples >= min(room, self._kernel.countdown))

    def fit(self) -> HeldOut | None:
        """Fit to the sample, and return it as scored; None if it is too small."""
        kernel, classes = self._kernel, self._kernel.classes
        # How many more than `_FITTED` the sample holds depends on the order of learning.
        sample = sorted(self.examples(), key=_draw)[:_FITTED]
        evidence, known, truth, places = kernel.leave_one_out(sample)
        if len(classes) < 2 or len(truth) < FEWEST_TO_FIT:
            self._use_usual()
            return None
        length = np.log1p(known)
        evidence = (evidence - evidence.mean(axis=1, keepdims=True)) / np.sqrt(known + 1)
        basis = np.stack([np.ones(len(truth)), length - length.mean()])
        log_priors = np.log(np.maximum(classes["weight"], 1e-200))
        scales, terms = fit(evidence, basis, log_priors, truth, _PRIOR)
        classes["bias"], classes["slope"] = terms
        kernel.scales, kernel.short_texts = scales.tolist(), True
        kernel.lengths = [length.min(), length.mean(), length.max()]
        texts = [sample[place][0] for place in places.tolist()]
        return HeldOut(texts, truth, np.tensordot(scales, evidence, 1) + terms.T @ basis)

    def _use_usual(self) -> None:
        kernel = self._kernel
        kernel.scales, kernel.lengths = _USUAL_SCALES.tolist(), [0.0, 0.0, 0.0]
        kernel.classes["bias"] = kernel.classes["slope"] = 0
        kernel.short_texts = self._weak
