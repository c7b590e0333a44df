"""A model's state at one moment, as plain arrays, and what can be read from it."""

import hashlib
import json
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ._calibration import Example
from ._decay import Clock
from ._kernel import RECEIPT
from ._types import Label

KINDS = {"w": "word", "n": "negated", "p": "pair", "c": "piece", "l": "literal"}


@dataclass
class State:
    """One table of counts. That of the true examples also carries what belongs to the model."""

    labels: list[Label]
    classes: NDArray[np.void]  # a _kernel.CLASS for each label
    names: NDArray[np.uint8]  # the features end to end, each a letter of KINDS and its spelling
    sizes: NDArray[np.uint32]  # the bytes of each name
    counts: NDArray[np.float64]  # [feature, class]
    evicted: int

    # The calibration
    sample: list[Example]
    threshold: float
    scales: list[float]
    lengths: list[float]
    countdown: int
    short_texts: bool = False

    # The model
    features_version: int = 1
    clock: Clock | None = None
    unit: float | None = None  # the weight of the latest event learned
    weak: "State | None" = None  # the table of weak examples
    blend: tuple[float, float] = (1.0, 0.0)  # `Blend.true_scale` and `Blend.weak_offset`
    receipts: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, RECEIPT))

    def all_labels(self) -> list[Label]:
        """The classes of true and of weak examples."""
        return list(dict.fromkeys([*(self.weak.labels if self.weak else ()), *self.labels]))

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
        if self.weak:
            digest.update(f"weak {self.weak.digest()}".encode())
        return digest.hexdigest()

    def top_words(self, most: int) -> dict[Label, list[str]]:
        """For each class, the words whose rate in it most surely exceeds their rate elsewhere.

        A class with no true example has those of its weak ones.
        """
        words = np.flatnonzero(self.kinds() == ord("w"))
        counts, features = self.present_counts()[words], self.features()
        everywhere, result = counts.sum(axis=1), self.weak.top_words(most) if self.weak else {}
        for label, inside in zip(self.labels, counts.T, strict=True):
            outside = np.maximum(everywhere - inside, 0)
            ratio = (inside + 1) / (inside.sum() + 1) / ((outside + 1) / (outside.sum() + 1))
            # The log ratio less two standard errors, so that rare words must earn their place.
            lower_bound = np.log(ratio) - 2 * np.sqrt(1 / (inside + 1) + 1 / (outside + 1))
            ranked = np.argsort(-np.where(inside > 0, lower_bound, -np.inf), kind="stable")[:most]
            result[label] = [features[words[row]][1:] for row in ranked if inside[row] > 0]
        return result
