"""What the two classifiers share: river's protocol, merging, saving and pickling."""

import abc
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from river import base

from . import _folder, _frames, _snapshot
from ._counts import Counts
from ._kernel import LABEL, LOG_LIKELIHOODS, PROBABILITIES, Reading, answer_each
from ._snapshot import Snapshot, SnapshotError
from ._table import Document
from ._types import Batch, Label


class NaiveBayes(base.MiniBatchClassifier):
    _counts: Counts

    @abc.abstractmethod
    def _document(self, x: Any) -> Document:
        """One input as the kernel takes it."""

    @abc.abstractmethod
    def _documents(self, X: Batch) -> Sequence[Document]:
        """A batch as the kernel takes it."""

    @property
    def classes_(self) -> list[Label]:
        """The labels, in order of first sight."""
        with self._counts.lock:
            return list(self._counts.labels)

    @property
    def class_counts(self) -> Counter[Label]:
        """The number of examples in each class. Weak ones do not count."""
        with self._counts.lock:
            return self._counts.true.examples()

    @property
    def n_terms(self) -> int:
        """The number of distinct features."""
        with self._counts.lock:
            return sum(table.kernel.table.size for table in self._counts.tables)

    def predict_one(self, x: Any, **kwargs: object) -> Label:
        """The likeliest label, or None while nothing has been learned."""
        return self._counts.ask(self._document(x), LABEL)

    def predict_proba_one(self, x: Any, **kwargs: object) -> dict[Label, float]:
        """Each label's probability."""
        probabilities: dict[Label, float] = self._counts.ask(self._document(x), PROBABILITIES)
        return probabilities

    def joint_log_likelihood(self, x: Any) -> dict[Label, float]:
        """log P(c) + log P(x|c) for each class, of the true examples and uncalibrated."""
        document = self._document(x)
        with self._counts.lock:
            scores: dict[Label, float] = self._counts.kernel.ask(document, LOG_LIKELIHOODS)
        return scores

    def predict_many(self, X: Batch) -> Batch:
        """`predict_one` of each: a list for a list, a series for a data frame or series."""
        return _frames.series_like(X, self._ask_each(X, LABEL))

    def predict_proba_many(self, X: Batch) -> Batch:
        """`predict_proba_one` of each: a list for a list, a frame for a data frame or series."""
        return _frames.table_like(X, self._ask_each(X, PROBABILITIES))

    def joint_log_likelihood_many(self, X: Batch) -> Batch:
        """`joint_log_likelihood` of each, shaped as by `predict_proba_many`."""
        return _frames.table_like(X, self._ask_each(X, LOG_LIKELIHOODS))

    def merge(self, other: Self) -> None:
        """Add another model's counts, as if this one had learned its examples too."""
        if not isinstance(other, NaiveBayes) or other._kind() != self._kind():
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        if differences := self._counts.recipe.differences(other._counts.recipe):
            raise ValueError(f"cannot merge models with different settings ({differences})")
        self._counts.merge(other._counts.export())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one snapshot file, atomically: a crash leaves the old file or the new one."""
        _snapshot.save(self._snapshot(), Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file written by `save`, or the newest snapshot in a trainer's folder."""
        path = Path(path)
        if not path.is_dir():
            with path.open("rb") as file:
                return cls._from_snapshot(_snapshot.read(file, path))
        snapshot = _folder.newest(path)
        if snapshot is None:
            raise FileNotFoundError(f"there is no snapshot in {path}")
        return cls._from_snapshot(snapshot)

    def _ask_each(self, X: Batch, question: int) -> list[Any]:
        documents, counts = self._documents(X), self._counts
        with Reading(counts.lock) as reading:
            if question == LOG_LIKELIHOODS:
                labels = counts.kernel.labels
                scores, _ = counts.kernel.score_each(documents, reading, joint=True)
            else:
                labels = counts.labels
                scores, _ = counts.score_each(documents, reading)
        return answer_each(labels, scores, question)

    @classmethod
    def _kind(cls) -> str:
        """The name of our class that this one is, or derives from."""
        return next(c.__name__ for c in cls.__mro__ if NaiveBayes in c.__bases__)

    def _snapshot(self) -> Snapshot:
        with self._counts.lock:
            # The values in force, so that a later release's presets cannot change this model.
            recipe = self._counts.recipe
            parameters = {k: getattr(recipe, k, v) for k, v in self._get_params().items()}
            return Snapshot(self._kind(), parameters, self._counts.export())

    @classmethod
    def _from_snapshot(cls, snapshot: Snapshot, **changes: object) -> Self:
        if snapshot.model != cls._kind():
            raise SnapshotError(f"the snapshot holds a {snapshot.model}, not a {cls._kind()}")
        try:
            model = cls(**snapshot.parameters_with(**changes))
            model._counts.restore(snapshot.state)
        except (TypeError, ValueError) as error:
            raise SnapshotError(f"the snapshot's settings cannot be used: {error}") from error
        return model

    @property
    def _multiclass(self) -> bool:
        return True
