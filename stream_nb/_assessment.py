"""A label that can be relied on, or the reason for giving none."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

Reason = Literal["warming_up", "no_known_words", "low_confidence"]
ABSTENTIONS: tuple[Reason, ...] = ("warming_up", "no_known_words", "low_confidence")

# One threshold, or one for each class. The key None stands for the classes that are not named.
Thresholds = float | Mapping[Any, float]
# The fields of `Assessment`, each as a list with an entry for every text.
Columns = tuple[list[Any], list[float], list[dict[Any, float]], list[Reason | None]]


@dataclass(frozen=True)
class Assessment:
    """An answer that may abstain: then `label` is None, and `reason` says why.

    `confidence` is the probability of the likeliest class, whether or not it became the label.
    """

    label: Any
    confidence: float
    probabilities: dict[Any, float]
    reason: Reason | None


def thresholds_of(labels: list[Any], min_confidence: Thresholds) -> list[float]:
    """The confidence that each of these classes needs."""
    given = min_confidence if isinstance(min_confidence, Mapping) else {None: min_confidence}
    for threshold in given.values():
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise ValueError(f"min_confidence must be from 0 to 1, not {threshold!r}")
    return [given.get(label, given.get(None, 0.0)) for label in labels]
