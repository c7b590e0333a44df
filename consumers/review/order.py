"""Which posts would teach the model most."""

import random
from collections.abc import Sequence

import numpy as np

from stream_nb import TextClassifier

# The closest calls alone are alike, and many are so vague that nobody could label them. Some
# chance keeps the labels typical of the posts.
_NOISE = 0.3


def most_useful_first(
    texts: Sequence[str], model: TextClassifier, chance: random.Random
) -> list[int]:
    """The texts' indexes. The classes take turns, each with its closest call.

    A text's margin for a class is the gap between that class's probability and its strongest
    rival's. Without turns, the border between the two commonest classes would get every label.
    """
    generator = np.random.default_rng(chance.getrandbits(64))
    odds = model.predict_proba_many(list(texts))
    probabilities = np.array([list(each.values()) for each in odds])  # [text, class]
    if probabilities.shape[1] < 2:
        return [int(index) for index in generator.permutation(len(texts))]
    second, best = np.sort(probabilities)[:, -2:].T[:, :, None]
    margins = best - np.where(probabilities == best, second, probabilities)
    rankings = np.argsort(margins + _NOISE * generator.random((len(texts), 1)), axis=0)
    # Whose turn is first is drawn, as the page takes one post and then asks again.
    in_turns = rankings[:, generator.permutation(probabilities.shape[1])].ravel()
    return list(dict.fromkeys(in_turns.tolist()))
