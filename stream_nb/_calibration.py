"""Turns Naive Bayes's overconfident scores into probabilities that come true.

A sample of the learned texts is scored leave-one-out, and a few numbers are fitted to it: a scale
for tokens, pairs and pieces, and for each class a bias and a slope on the text's length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._kernel import Kernel

Floats = NDArray[np.float64]
Example = tuple[str, Any, float, float]  # text, label, weight, draw

_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 1600, 2400  # texts; cutting in bulk is cheaper
LONGEST_SAMPLE = 4000  # characters kept of a sampled text
_EVERYTHING = 1e300  # a threshold that admits any draw, and that JSON can hold

_GROWTH = 1.0  # fit again when a class has changed by this share,
_LEAST_CHANGE = 20  # and by at least this many examples,
_MOST_UPDATES = 100_000  # or after this many updates in all

_USUAL_SCALES = np.array([2.0, 1.5, 0.7])  # the mean fit on the validation sets
_LEAST_SCALE = 0.05  # of the usual: evidence for a class never counts against it
_PULL = 2.0  # the precision of the prior that holds the fit to the usual while data is scarce


class Calibration:
    """The sample is the texts with the smallest hashes, so the order of learning cannot skew it."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._sample: dict[tuple[str, Any], tuple[float, float]] = {}
        kernel.scales = _USUAL_SCALES.tolist()
        kernel.threshold = _EVERYTHING
        kernel.countdown = _MOST_UPDATES

    def examples(self) -> list[Example]:
        return [(*key, *value) for key, value in self._sample.items()]

    def welcome(self, column: int) -> None:
        self._kernel.classes["budget"][column] = _LEAST_CHANGE * self._kernel.unit

    def add(self, examples: list[Example]) -> None:
        """One at a time, so that the size of a batch has no bearing on the sample."""
        kernel, sample = self._kernel, self._sample
        for text, label, weight, draw in examples:
            if draw < kernel.threshold:
                key = text[:LONGEST_SAMPLE], label
                earlier = sample.get(key)
                sample[key] = (
                    (earlier[0] + weight, min(earlier[1], draw)) if earlier else (weight, draw)
                )
                if len(sample) > _LARGEST_SAMPLE:
                    self.narrow(sorted(draw for _, draw in sample.values())[_SMALLEST_SAMPLE])
                    sample = self._sample

    def narrow(self, threshold: float) -> None:
        threshold = self._kernel.threshold = min(threshold, self._kernel.threshold)
        self._sample = {key: value for key, value in self._sample.items() if value[1] < threshold}

    def remove(self, text: str, label: Any, weight: float) -> None:
        key = text[:LONGEST_SAMPLE], label
        earlier, draw = self._sample.get(key, (0.0, 0.0))
        if earlier > weight * (1 + 1e-9):
            self._sample[key] = earlier - weight, draw
        else:
            self._sample.pop(key, None)

    def remove_class(self, label: Any) -> None:
        self._sample = {key: value for key, value in self._sample.items() if key[1] != label}

    def rescale(self, factor: float) -> None:
        self._kernel.threshold = min(self._kernel.threshold / factor, _EVERYTHING)
        self._sample = {
            key: (weight * factor, draw / factor) for key, (weight, draw) in self._sample.items()
        }
        self.narrow(_EVERYTHING)

    def refit(self) -> None:
        kernel, classes = self._kernel, self._kernel.classes
        kernel.stale, kernel.countdown = False, _MOST_UPDATES
        classes["budget"] = np.maximum(classes["weight"] * _GROWTH, _LEAST_CHANGE * kernel.unit)
        if len(classes) < 2 or not self._sample:
            return
        evidence, known, truth = kernel.leave_one_out(self._sample)
        if len(truth) < _LEAST_CHANGE:
            return
        length = np.log1p(known)
        kernel.lengths = [length.min(), length.mean(), length.max()]
        scales, classes["bias"], classes["slope"] = _fit(
            (evidence - evidence.mean(axis=1, keepdims=True)) / np.sqrt(known + 1),
            length - length.mean(),
            np.log(np.maximum(classes["weight"], 1e-200)),
            truth,
            np.concatenate([kernel.scales, classes["bias"], classes["slope"]]),
        )
        kernel.scales = scales.tolist()


def _fit(
    evidence: Floats, length: Floats, log_priors: Floats, truth: NDArray[np.intp], theta: Floats
) -> tuple[Floats, Floats, Floats]:
    """Minimise the log loss by Newton's method, from `theta`. Arrays are [group, class, text]."""
    groups, classes, texts = evidence.shape
    usual = np.concatenate([_USUAL_SCALES, np.zeros(2 * classes)])
    lowest = np.concatenate([_USUAL_SCALES * _LEAST_SCALE, np.full(2 * classes, -np.inf)])
    basis = np.stack([np.ones(texts), length])
    actual = np.arange(classes)[:, None] == truth
    flat = evidence.reshape(groups, -1)

    def assess(theta: Floats) -> tuple[float, Floats]:
        scores = (theta[:groups] @ flat).reshape(classes, texts) + log_priors[:, None]
        scores += theta[groups:].reshape(2, classes).T @ basis
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        total = odds.sum(axis=0)
        penalty = _PULL / 2 * ((theta - usual) ** 2).sum()
        return np.log(total).sum() - np.vdot(scores, actual) + penalty, odds / total

    loss, probabilities = assess(theta)
    for _ in range(30):
        error = probabilities - actual
        gradient = np.concatenate([flat @ error.ravel(), (basis @ error.T).ravel()])
        gradient += _PULL * (theta - usual)
        hessian = _curvature(evidence, basis, probabilities) + _PULL * np.eye(len(theta))
        free = (theta > lowest) | (gradient < 0)
        step = np.zeros_like(theta)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if gradient @ step < 0.1:
            break
        for shrink in 0.5 ** np.arange(20):
            trial = np.maximum(theta - shrink * step, lowest)
            trial_loss, trial_probabilities = assess(trial)
            if trial_loss < loss:
                theta, loss, probabilities = trial, trial_loss, trial_probabilities
                break
    return theta[:groups], theta[groups : groups + classes], theta[groups + classes :]


def _curvature(evidence: Floats, basis: Floats, probabilities: Floats) -> Floats:
    """The log loss's Hessian: the covariance, under the predictions, of what each number scales."""
    groups, classes, texts = evidence.shape
    centred = evidence - (evidence * probabilities).sum(axis=1, keepdims=True)
    weighted = centred * probabilities
    scales = weighted.reshape(groups, -1) @ centred.reshape(groups, -1).T
    mixed = (weighted @ basis.T).transpose(0, 2, 1).reshape(groups, -1)
    spread = (basis[:, None] * probabilities).reshape(-1, texts)
    own = np.repeat(spread @ basis.T, classes, axis=1) * np.tile(np.eye(classes), (2, 2))
    return np.block([[scales, mixed], [mixed.T, own - spread @ spread.T]])
