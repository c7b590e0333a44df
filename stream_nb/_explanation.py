"""Why a text got its label."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Contribution:
    """One word's part in a decision.

    `weight` is what it adds to the log-odds of the label against the runner-up: above 0 it speaks
    for the label. `span` is where it stands in `Explanation.text`, and None for a dict's feature.
    """

    word: Any
    weight: float
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Explanation:
    """A prediction with its reasons: `words` in the order of the text, and the `unknown` ones.

    `text` is the text as it was read, with HTML entities decoded, and None for a dict of counts.
    """

    label: Any
    runner_up: Any
    probabilities: dict[Any, float]
    words: list[Contribution]
    unknown: list[Any]
    text: str | None = None


def explain(
    probabilities: dict[Any, float],
    words: Iterable[tuple[Any, list[float], tuple[int, int] | None]],
    unknown: list[Any],
    text: str | None = None,
) -> Explanation:
    """`words` gives each word, what it adds to each class's score, and its span."""
    labels = list(probabilities)
    if len(labels) < 2:
        nothing = [Contribution(word, 0.0, span) for word, _, span in words]
        return Explanation(next(iter(labels), None), None, probabilities, nothing, unknown, text)
    first, second, *_ = sorted(range(len(labels)), key=lambda c: -probabilities[labels[c]])
    weighed = [Contribution(word, adds[first] - adds[second], span) for word, adds, span in words]
    return Explanation(labels[first], labels[second], probabilities, weighed, unknown, text)
