"""Whether more labels still help: what the last doubling of the labels gained.

Accuracy on the labelled posts cannot say, as the queue picks hard ones. So two things are measured
apart, between models with half of the labels and models with all:

- on the pile, the share of posts on which they disagree;
- on labels held out of both, how much more often the larger model is right where they disagree.

Their product is the gain in accuracy on the pile.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from stream_nb.internals import StreamModel

FEWEST_LABELS = 50

_FOLDS = 5
_WORTHWHILE_GAIN = 0.01  # of accuracy, for twice the labels
_STANDARD_ERRORS = 2  # in the margin of error

Examples = Sequence[tuple[str, str]]  # text and label


class Gain(Struct, frozen=True):
    labels: int
    accuracy: float  # the gain, as a share of the pile
    margin: float  # the true gain usually lies within this of it
    verdict: Literal["helping", "levelled", "unclear"]


def measure_gain(
    true: Examples, weak: Examples, pile: list[str], new_model: Callable[[], StreamModel]
) -> Gain:
    """By cross-validation. `pile` is a sample of posts, and every model gets the `weak` ones."""

    def answers(examples: Examples, texts: list[str]) -> np.ndarray:
        model = new_model()
        for part, is_weak in ((weak, True), (examples, False)):
            if part:
                model.learn_admitted([t for t, _ in part], [y for _, y in part], (), weak=is_weak)
        model.finish_calibration()
        return np.array(model.predict_many(texts), dtype=object)

    won, disputed, changed = np.zeros(len(true)), np.zeros(len(true)), 0.0
    for fold in range(_FOLDS):
        held = true[fold::_FOLDS]
        rest = [example for at, example in enumerate(true) if at % _FOLDS != fold]
        texts = [text for text, _ in held] + pile[fold::_FOLDS]
        truth = np.array([label for _, label in held], dtype=object)
        larger = answers(rest, texts)
        for half in (rest[::2], rest[1::2]):
            smaller = answers(half, texts)
            differs, count = larger != smaller, len(held)
            won[fold::_FOLDS] += (larger[:count] == truth) * 1.0 - (smaller[:count] == truth)
            disputed[fold::_FOLDS] += differs[:count]
            changed += differs[count:].sum() / max(2 * len(pile), 1)
    # One imagined win and one loss keep a handful of disputes from looking certain.
    disputes = disputed.sum() + 2
    edge = won.sum() / disputes
    error = math.sqrt(((won - edge * disputed) ** 2).sum() + 2) / disputes
    gain, margin = float(edge * changed), float(_STANDARD_ERRORS * error * changed)
    if gain + margin < _WORTHWHILE_GAIN:
        return Gain(len(true), gain, margin, "levelled")
    is_helping = gain > margin and gain >= _WORTHWHILE_GAIN
    return Gain(len(true), gain, margin, "helping" if is_helping else "unclear")
