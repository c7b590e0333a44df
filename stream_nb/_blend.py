"""Scores with two tables: one of true examples, and one of weak ones that may be wrong.

    score(c) = log P(c) + true_weight * true(c) + weak_weight * weak(c)

`true` and `weak` are each table's log-odds without its priors, less their mean. A class that a
table lacks gets 0 from it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._calibration import HeldOut
from ._kernel import Kernel
from ._regression import Floats, Prior, fit
from ._table import CountTable, Document
from ._types import Label

_HALF_WEIGHT_AT = 300  # true examples at which the weak table's usual weight has halved
_IMAGINED_EXAMPLES = 30  # in each class's prior, so that the first few labels do not set it
_FULL_SAY_AT = 100  # true examples; a table of fewer is mostly noise, and is scaled down
_PRECISION = 30.0  # of the belief in the usual numbers: some hundreds of labels outweigh it
_LEAST_TRUE_SCALE = 0.05


class Blend:
    def __init__(self, true: CountTable, weak: CountTable) -> None:
        self.true, self.weak = true, weak
        # The two fitted numbers. `weak_offset` is added to the usual weight.
        self.true_scale, self.weak_offset = 1.0, 0.0

    @property
    def labels(self) -> list[Label]:
        return list(self.weak.kernel.columns | self.true.kernel.columns)

    @property
    def true_weight(self) -> float:
        return self.true_scale * self._maturity()

    @property
    def weak_weight(self) -> float:
        return max(self._usual_weight() + self.weak_offset, 0.0)

    def score_each(self, documents: Sequence[Document]) -> tuple[Floats, NDArray[np.uint8]]:
        """As `Kernel.score_each`, with a column for each of `labels`."""
        true, known = self._evidence(self.true.kernel, documents)
        weak, weakly_known = self._evidence(self.weak.kernel, documents)
        scores = self._log_priors() + self.true_weight * true + self.weak_weight * weak
        return scores, known | weakly_known

    def contributions(self, text: str, tokens: int) -> Floats:
        """As `Kernel.contributions`, with a column for each of `labels`."""
        true, weak = (
            self._align(kernel, kernel.contributions(text, tokens))
            for kernel in (self.true.kernel, self.weak.kernel)
        )
        return self.true_weight * true + self.weak_weight * weak

    def fit(self, held_out: HeldOut | None) -> None:
        """Fit both numbers to the true examples that the calibration has just scored."""
        self.true_scale, self.weak_offset = 1.0, 0.0
        if held_out is None:
            return
        usual = self._usual_weight()
        true = self._maturity() * self._align(self.true.kernel, held_out.scores.T)
        weak, _ = self._evidence(self.weak.kernel, held_out.texts)
        scales, _ = fit(
            evidence=np.stack([true.T, weak.T]),
            basis=np.zeros((0, len(true))),
            log_priors=np.log(self._class_sizes()),
            truth=np.array(self._columns(self.true.kernel))[held_out.truth],
            prior=Prior(np.array([1, usual]), np.array([_LEAST_TRUE_SCALE, 0]), _PRECISION),
        )
        self.true_scale, self.weak_offset = float(scales[0]), float(scales[1] - usual)

    def _true_examples(self) -> float:
        return float(self.true.kernel.classes["weight"].sum() / self.true.kernel.unit)

    def _maturity(self) -> float:
        """From a sixth to 1. Never 0, so that even the first true label has an effect."""
        return min((1 + 5 * self._true_examples() / _FULL_SAY_AT) / 6, 1)

    def _usual_weight(self) -> float:
        return 1 / (1 + self._true_examples() / _HALF_WEIGHT_AT)

    def _class_sizes(self) -> Floats:
        """What the priors are made from: each class's true examples, and some imagined ones."""
        true = self._examples(self.true.kernel)
        # The weak examples' shares tell of the rule that labelled them as much as of the posts.
        # So the imagined examples follow only their square roots, and only until true ones come.
        power = 0.5 * max(1 - true.sum() / _IMAGINED_EXAMPLES, 0)
        shares = (self._examples(self.weak.kernel) + 1) ** power
        sizes: Floats = true + _IMAGINED_EXAMPLES * shares / shares.mean()
        return sizes

    def _examples(self, kernel: Kernel) -> Floats:
        """A table's examples of each of `labels`, decayed."""
        examples = np.zeros(len(self.labels))
        examples[self._columns(kernel)] = kernel.classes["weight"] / kernel.unit
        return examples

    def _log_priors(self) -> Floats:
        given = np.log(list(map(self.true.given_prior, self.labels)))
        learned = np.log(self._class_sizes())
        priors: Floats = given + self.true.kernel.prior_power * learned
        return priors

    def _evidence(
        self, kernel: Kernel, documents: Sequence[Document]
    ) -> tuple[Floats, NDArray[np.uint8]]:
        scores, knows_words = kernel.score_each(documents)
        return self._align(kernel, scores - kernel.log_priors()), knows_words

    def _align(self, kernel: Kernel, scores: Floats) -> Floats:
        """One table's rows of scores, less their mean, in the columns of `labels`."""
        aligned = np.zeros((len(scores), len(self.labels)))
        if kernel.labels:
            mean = scores.sum(axis=1, keepdims=True) / len(kernel.labels)
            aligned[:, self._columns(kernel)] = scores - mean
        return aligned

    def _columns(self, kernel: Kernel) -> list[int]:
        columns = {label: column for column, label in enumerate(self.labels)}
        return [columns[label] for label in kernel.labels]
