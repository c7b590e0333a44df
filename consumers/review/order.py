"""Which posts would teach the model most."""

import random
from collections.abc import Sequence

from stream_nb import TextClassifier

# The closest calls alone are no better than chance: they are alike, and many are so vague that
# nobody could label them. Some chance keeps the labels typical of the posts.
_NOISE = 0.5


def most_useful_first(
    texts: Sequence[str], model: TextClassifier, chance: random.Random
) -> list[int]:
    """The texts' indexes, by the margin between their two likeliest classes, plus noise."""
    scores = [
        _margin(probabilities) + _NOISE * chance.random()
        for probabilities in model.predict_proba_many(list(texts))
    ]
    return sorted(range(len(texts)), key=scores.__getitem__)


def _margin(probabilities: dict[str, float]) -> float:
    first, second, *_ = [*sorted(probabilities.values(), reverse=True), 0.0, 0.0]
    return first - second
