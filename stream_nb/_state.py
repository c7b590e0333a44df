"""A model's state at one moment, as plain arrays, and what can be read from it."""

import hashlib
import json
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calibration import Example
from ._decay import Clock

KINDS = {"w": "word", "n": "negated", "p": "pair", "c": "piece", "l": "literal"}


@dataclass
class State:
    labels: list[Any]
    classes: NDArray[Any]  # a _kernel.CLASS for each label
    names: NDArray[np.uint8]  # the features end to end, each a letter of KINDS and its spelling
    sizes: NDArray[np.uint32]  # the bytes of each name
    counts: NDArray[np.float64]  # [feature, class]
    evicted: int
    clock: Clock | None
    sample: list[Example]  # this and the rest belong to the calibration
    threshold: float
    scales: list[float]
    lengths: list[float]
    countdown: int

    def features(self) -> list[str]:
        blob, ends = self.names.tobytes(), np.cumsum(self.sizes).tolist()
        return [blob[a:b].decode("utf-8", "surrogatepass") for a, b in pairwise([0, *ends])]

    def kinds(self) -> NDArray[np.uint8]:
        """The first byte of each feature's name."""
        starts: NDArray[np.intp] = np.cumsum(self.sizes, dtype=np.intp) - self.sizes
        return self.names[starts]

    def present_counts(self) -> NDArray[np.float64]:
        """The counts with decay applied: an event that happens now counts 1."""
        return self.counts / self.clock.weight(self.clock.now) if self.clock else self.counts

    def digest(self) -> str:
        """A hash of the counts that does not depend on the order of learning."""
        features = self.features()
        rows = sorted(range(len(features)), key=features.__getitem__)
        columns = sorted(range(len(self.labels)), key=lambda column: repr(self.labels[column]))
        classes = [(repr(self.labels[c]), int(self.classes["examples"][c])) for c in columns]
        digest = hashlib.sha256(json.dumps([classes, [features[row] for row in rows]]).encode())
        digest.update(self.present_counts()[np.ix_(rows, columns)].astype("<f8").tobytes())
        return digest.hexdigest()

    def telling_words(self, most: int) -> dict[Any, list[str]]:
        """For each class, the words whose rate in it most surely exceeds their rate elsewhere."""
        words = np.flatnonzero(self.kinds() == ord("w"))
        counts, features = self.present_counts()[words], self.features()
        everywhere, result = counts.sum(axis=1), {}
        for label, inside in zip(self.labels, counts.T, strict=True):
            outside = np.maximum(everywhere - inside, 0)
            ratio = (inside + 1) / (inside.sum() + 1) / ((outside + 1) / (outside.sum() + 1))
            # The log ratio less two standard errors, so that rare words must earn their place.
            surety = np.log(ratio) - 2 * np.sqrt(1 / (inside + 1) + 1 / (outside + 1))
            ranked = np.argsort(-np.where(inside > 0, surety, -np.inf), kind="stable")[:most]
            result[label] = [features[words[row]][1:] for row in ranked if inside[row] > 0]
        return result
