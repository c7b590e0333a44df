"""How good a run of predictions was, in constant memory."""

from collections import Counter
from collections.abc import Sequence
from operator import eq, ne
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from ._types import Guess, Label

_BINS = 10
_STEPS = 1000  # thresholds for a class are multiples of 1 / _STEPS
_CURVE_POINTS = 100  # the learning curve has between this many points and twice as many


class Threshold(TypedDict):
    """A `min_confidence` for one class, and how its labels would have done with it."""

    min_confidence: float
    precision: float
    recall: float


class ClassScores(TypedDict):
    precision: float
    recall: float
    f1: float
    examples: int


class ReliabilityBin(TypedDict):
    """Guesses of about the same confidence: its mean, and how often they were right."""

    confidence: float
    accuracy: float
    examples: int


class Coverage(TypedDict):
    """The share of guesses that reach `min_confidence`, and how often those were right."""

    min_confidence: float
    coverage: float
    accuracy: float


class CurvePoint(TypedDict):
    examples: int  # seen so far
    accuracy: float  # since the point before


class EvaluationReport(TypedDict):
    examples: int
    accuracy: float
    macro_f1: float
    macro_recall: float
    ece: float  # expected calibration error
    majority_baseline: float
    sorted_by_label: bool
    classes: dict[Label, ClassScores]
    confusion: dict[Label, dict[Label, int]]  # by true label, then by guess
    reliability: list[ReliabilityBin]
    coverage: list[Coverage]
    curve: list[CurvePoint]


class Evaluation:
    """Tallies true labels against guesses. A guess of None, from an empty model, is wrong."""

    def __init__(self) -> None:
        self.examples = 0
        self._confusion: Counter[tuple[Label, Label]] = Counter()
        self._bins = np.zeros((3, _BINS))  # by confidence: examples, right ones, summed confidence
        self._stride = 10
        self._segments = np.zeros(2 * _CURVE_POINTS)  # right ones among each `_stride` examples
        self._changes = 0  # of label, from one example to the next
        self._last: Label = None
        # For each guessed class, by step of confidence: wrong guesses, and right ones.
        self._steps: dict[Label, NDArray[np.intp]] = {}

    def add(self, truths: Sequence[Label], guesses: Sequence[Guess]) -> None:
        if not truths:
            return
        labels, confidences = zip(*guesses, strict=True)
        self._confusion.update(zip(truths, labels, strict=True))
        right = np.fromiter(map(eq, truths, labels), float)
        confidence = np.array(confidences)
        bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
        self._bins += [np.bincount(bins, weights, _BINS) for weights in (None, right, confidence)]
        places = self.examples + np.arange(len(truths))
        self.examples += len(truths)
        while self.examples > self._stride * len(self._segments):
            self._stride *= 2
            self._segments = np.pad(self._segments.reshape(-1, 2).sum(axis=1), (0, _CURVE_POINTS))
        self._segments += np.bincount(places // self._stride, right, len(self._segments))
        self._changes += sum(map(ne, truths, [self._last, *truths]))
        self._last = truths[-1]
        self._add_steps(labels, confidence, right)

    def _add_steps(
        self, labels: Sequence[Label], confidence: NDArray[np.float64], right: NDArray[np.float64]
    ) -> None:
        numbers = {label: number for number, label in enumerate(set(labels))}
        guessed = np.fromiter(map(numbers.__getitem__, labels), np.intp, len(labels))
        steps = np.minimum((confidence * _STEPS).astype(np.intp), _STEPS - 1)
        for label, number in numbers.items():
            if label not in self._steps:
                self._steps[label] = np.zeros((2, _STEPS), np.intp)
            own = guessed == number
            np.add.at(self._steps[label], (right[own].astype(np.intp), steps[own]), 1)

    def thresholds(self, precision: float) -> dict[Label, Threshold | None]:
        """For each class, the lowest threshold at which its labels have this precision, if any."""
        actual: Counter[Label] = Counter()
        for (truth, _), count in self._confusion.items():
            actual[truth] += count
        found: dict[Label, Threshold | None] = dict.fromkeys(sorted(actual, key=str))
        for label in found.keys() & self._steps.keys():
            steps = self._steps[label]
            wrong, right = steps[:, ::-1].cumsum(axis=1)[:, ::-1]  # at each step or above it
            reached = right / np.maximum(right + wrong, 1)
            # Only at a step that holds a right guess: a lower one would promise the same unseen.
            enough = np.flatnonzero((reached >= precision) & (steps[1] > 0))
            if len(enough):
                found[label] = Threshold(
                    min_confidence=int(enough[0]) / _STEPS,
                    precision=float(reached[enough[0]]),
                    recall=_share(right[enough[0]], actual[label]),
                )
        return found

    def report(self) -> EvaluationReport:
        """All figures, as fractions. Macro means are over the classes that truly occur."""
        actual: Counter[Label] = Counter()
        guessed: Counter[Label] = Counter()
        for (truth, guess), count in self._confusion.items():
            actual[truth] += count
            guessed[guess] += count
        classes: dict[Label, ClassScores] = {
            label: {
                "precision": _share(self._confusion[label, label], guessed[label]),
                "recall": _share(self._confusion[label, label], actual[label]),
                "f1": _share(2 * self._confusion[label, label], guessed[label] + actual[label]),
                "examples": actual[label],
            }
            for label in sorted(actual, key=str)
        }
        labels = sorted((actual | guessed).keys() - {None}, key=str)
        counts, right, confidence = self._bins
        return {
            "examples": self.examples,
            "accuracy": _share(right.sum(), self.examples),
            "macro_f1": _share(sum(c["f1"] for c in classes.values()), len(classes)),
            "macro_recall": _share(sum(c["recall"] for c in classes.values()), len(classes)),
            "ece": _share(np.abs(right - confidence).sum(), self.examples),
            "majority_baseline": _share(max(actual.values(), default=0), self.examples),
            "sorted_by_label": self._is_sorted(actual),
            "classes": classes,
            "confusion": {t: {g: self._confusion[t, g] for g in labels} for t in classes},
            "reliability": [
                {"confidence": _share(c, n), "accuracy": _share(r, n), "examples": int(n)}
                for n, r, c in self._bins.T
                if n
            ],
            "coverage": [
                {
                    "min_confidence": low / _BINS,
                    "coverage": _share(counts[low:].sum(), self.examples),
                    "accuracy": _share(right[low:].sum(), counts[low:].sum()),
                }
                for low in (0, 5, 6, 7, 8, 9)
            ],
            "curve": [
                {"examples": (point + 1) * self._stride, "accuracy": float(hits / self._stride)}
                for point, hits in enumerate(self._segments[: self.examples // self._stride])
            ],
        }

    def _is_sorted(self, actual: Counter[Label]) -> bool:
        """Whether the label changes far less often than it would in a shuffled stream."""
        expected = self.examples - _share(sum(n * n for n in actual.values()), self.examples)
        return expected >= 10 and self._changes - 1 < expected / 4


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
