"""Which posts would teach the model most."""

import random
from collections.abc import Sequence

import numpy as np

from stream_nb import TextClassifier

# What is added to a text's margin, each times a number from 0 to 1. The lowest sum comes first.
_NOISE = 0.25  # times a random number: the closest calls resemble each other, so mix in others
_LENGTH = 0.25  # times its rank by length: a short text's label says which words matter
_COMMON = 0.4  # times the share of texts with its likeliest class, so that rare classes get labels

# Probabilities are divided by their class's size to this power. Near misses of a small class then
# count as close calls.
_BALANCE = 0.2


def most_useful_first(
    texts: Sequence[str], model: TextClassifier, chance: random.Random
) -> list[int]:
    """The texts' indexes, mainly by the margin between their two likeliest classes."""
    noise = np.random.default_rng(chance.getrandbits(64)).random(len(texts))
    odds, sizes = model.predict_proba_many(list(texts)), model.class_counts
    scores = noise
    if len(odds[0]) >= 2:
        probabilities = np.array([list(each.values()) for each in odds])  # [text, class]
        probabilities /= np.array([sizes[label] + 1 for label in odds[0]]) ** _BALANCE
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        second, first = np.sort(probabilities)[:, -2:].T
        likeliest = probabilities.argmax(axis=1)
        share = np.bincount(likeliest)[likeliest] / len(texts)
        length = np.argsort(np.argsort([len(text) for text in texts])) / len(texts)
        scores = first - second + _NOISE * noise + _LENGTH * length + _COMMON * share
    return [int(index) for index in np.argsort(scores)]
