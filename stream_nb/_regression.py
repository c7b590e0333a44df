"""A small multinomial logistic regression, which is how calibration's few numbers are fitted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MOST_STEPS = 30
_CLOSE_ENOUGH = 0.1  # twice the log loss, over all texts, that a further step would save


@dataclass(frozen=True)
class Prior:
    """What is believed of the scales while data is scarce. A class's own terms are held to 0."""

    usual: Floats
    lowest: Floats
    precision: float


def fit(
    evidence: Floats, basis: Floats, log_priors: Floats, truth: NDArray[np.intp], prior: Prior
) -> tuple[Floats, Floats]:
    """Find the `scales` and `terms` with the least log loss, by Newton's method, for

        score[c, i] = log_priors[c] + scales @ evidence[:, c, i] + terms[:, c] @ basis[:, i]

    with class c and text i. It always starts from the prior, so no earlier fit matters.
    """
    groups, classes, texts = evidence.shape
    usual = np.concatenate([prior.usual, np.zeros(len(basis) * classes)])
    lowest = np.concatenate([prior.lowest, np.full(len(basis) * classes, -np.inf)])
    actual = (np.arange(classes)[:, None] == truth).astype(float)
    flat = evidence.reshape(groups, -1)

    def loss_at(theta: Floats) -> tuple[float, Floats]:
        scores = (theta[:groups] @ flat).reshape(classes, texts) + log_priors[:, None]
        scores += theta[groups:].reshape(len(basis), classes).T @ basis
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        total = odds.sum(axis=0)
        penalty = prior.precision / 2 * ((theta - usual) ** 2).sum()
        return np.log(total).sum() - np.vdot(scores, actual) + penalty, odds / total

    theta = usual
    loss, probabilities = loss_at(theta)
    for _ in range(_MOST_STEPS):
        error = probabilities - actual
        gradient = np.concatenate([flat @ error.ravel(), (basis @ error.T).ravel()])
        gradient += prior.precision * (theta - usual)
        hessian = _curvature(evidence, basis, probabilities) + prior.precision * np.eye(len(theta))
        free = (theta > lowest) | (gradient < 0)
        step = np.zeros_like(theta)
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if gradient @ step < _CLOSE_ENOUGH:
            break
        for halvings in range(20):
            trial = np.maximum(theta - step / 2**halvings, lowest)
            trial_loss, trial_probabilities = loss_at(trial)
            if trial_loss < loss:
                theta, loss, probabilities = trial, trial_loss, trial_probabilities
                break
    return theta[:groups], theta[groups:].reshape(len(basis), classes)


def _curvature(evidence: Floats, basis: Floats, probabilities: Floats) -> Floats:
    """The log loss's Hessian: the covariance, under the predictions, of what each number scales."""
    groups, classes, texts = evidence.shape
    terms = len(basis) * classes
    centred = evidence - (evidence * probabilities).sum(axis=1, keepdims=True)
    weighted = centred * probabilities
    spread = (basis[:, None] * probabilities).reshape(terms, texts)
    class_of = np.arange(terms) % classes
    own = np.repeat(spread @ basis.T, classes, axis=1) * (class_of[:, None] == class_of)
    hessian = np.empty((groups + terms, groups + terms))
    hessian[:groups, :groups] = weighted.reshape(groups, -1) @ centred.reshape(groups, -1).T
    hessian[:groups, groups:] = (weighted @ basis.T).transpose(0, 2, 1).reshape(groups, terms)
    hessian[groups:, :groups] = hessian[:groups, groups:].T
    hessian[groups:, groups:] = own - spread @ spread.T
    return hessian
