"""A label that can be relied on, or the reason for giving none."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from ._types import Label

Reason = Literal["warming_up", "no_known_words", "low_confidence"]
ABSTENTIONS: tuple[Reason, ...] = ("warming_up", "no_known_words", "low_confidence")

# One threshold, or one for each class. The key None stands for the classes that are not named.
Thresholds = float | Mapping[Label, float]
# The fields of `Assessment`, each as a list with an entry for every text.
Columns = tuple[list[Label], list[float], list[dict[Label, float]], list[Reason | None]]


@dataclass(frozen=True)
class Assessment:
    """An answer that may abstain: then `label` is None, and `reason` says why.

    `confidence` is the probability of the likeliest class, whether or not it became the label.
    """

    label: Label
    confidence: float
    probabilities: dict[Label, float]
    reason: Reason | None


def thresholds_of(labels: list[Label], min_confidence: Thresholds) -> list[float]:
    """The confidence that each of these classes needs."""
    given = min_confidence if isinstance(min_confidence, Mapping) else {None: min_confidence}
    for threshold in given.values():
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise ValueError(f"min_confidence must be from 0 to 1, not {threshold!r}")
    return [given.get(label, given.get(None, 0.0)) for label in labels]


def warm_up_needs(true: Counter[Label], weak: Counter[Label], least: int) -> dict[Label, int]:
    """How many more examples of each class would end the warm-up, evening the classes out.

    The key None stands for a class that has not been seen. Weak examples of two classes are enough.
    """
    examples = true + weak
    if len(weak) >= 2 or (len(examples) >= 2 and examples.total() >= least):
        return {}
    needs: Counter[Label] = Counter()
    if len(examples) < 2:
        examples[None] = needs[None] = 2 - len(examples)
    total = max(least, examples.total())
    # From the largest class down, each is filled up to an even share of what is left.
    for rank, (label, count) in enumerate(examples.most_common()):
        share = max(total // (len(examples) - rank), count)
        needs[label] += share - count
        total -= share
    return dict(+needs)
