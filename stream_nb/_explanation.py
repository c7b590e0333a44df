"""Why a text got its label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from ._types import Label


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

    The words' weights and the `baseline` add up to the log-odds of the label against the runner-up.
    The baseline is what no word accounts for: how common the two classes are, and the calibration's
    terms for the text's length.

    `text` is the text as it was read, with HTML entities decoded, and None for a dict of counts.
    """

    label: Label
    runner_up: Label
    probabilities: dict[Label, float]
    words: list[Contribution]
    unknown: list[Any]
    text: str | None = None
    baseline: float = 0.0


class WordWeight(TypedDict):
    word: str
    weight: float


# An explanation as the programs write it. "for" is a keyword, so this cannot be a class.
Description = TypedDict(
    "Description",
    {
        "for": Label,
        "against": Label,
        "baseline": float,
        "words": list[WordWeight],
        "unknown": list[str],
    },
)


def explain(
    probabilities: dict[Label, float],
    scores: Sequence[float],
    words: Iterable[tuple[Any, list[float], tuple[int, int] | None]],
    unknown: list[Any],
    text: str | None = None,
) -> Explanation:
    """`scores` are the log-odds. `words` gives each word, its part in them, and its span."""
    labels = list(probabilities)
    if len(labels) < 2:
        nothing = [Contribution(word, 0.0, span) for word, _, span in words]
        return Explanation(next(iter(labels), None), None, probabilities, nothing, unknown, text)
    first, second, *_ = sorted(range(len(labels)), key=lambda c: -scores[c])
    parts = [Contribution(word, adds[first] - adds[second], span) for word, adds, span in words]
    baseline = scores[first] - scores[second] - sum(part.weight for part in parts)
    return Explanation(labels[first], labels[second], probabilities, parts, unknown, text, baseline)


def describe(explanation: Explanation) -> Description:
    return {
        "for": explanation.label,
        "against": explanation.runner_up,
        "baseline": round(explanation.baseline, 4),
        "words": [{"word": w.word, "weight": round(w.weight, 4)} for w in explanation.words],
        "unknown": explanation.unknown,
    }
