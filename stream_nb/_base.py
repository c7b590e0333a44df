"""What the two classifiers share: river's protocol, merging, saving and pickling."""

import abc
import os
from collections import Counter
from pathlib import Path
from typing import Any, Self

from river import base

from . import _folder, _frames, _snapshot
from ._counts import Counts
from ._kernel import LABEL, LOG_LIKELIHOODS, PROBABILITIES
from ._snapshot import Snapshot, SnapshotError


class NaiveBayes(base.MiniBatchClassifier):
    _counts: Counts

    @abc.abstractmethod
    def _document(self, x: Any) -> Any:
        """One input as the kernel takes it."""

    @abc.abstractmethod
    def _documents(self, X: Any) -> list[Any]:
        """A batch as the kernel takes it."""

    @property
    def classes_(self) -> list[Any]:
        """The labels, in order of first sight."""
        return list(self._counts.kernel.labels)

    @property
    def class_counts(self) -> Counter[Any]:
        """The number of examples in each class."""
        return Counter({label: int(n) for label, n in self._by_class("examples").items()})

    @property
    def n_terms(self) -> int:
        """The number of distinct features."""
        with self._counts.lock:
            return self._counts.kernel.table.size

    def predict_one(self, x: Any, **kwargs: Any) -> Any:
        """The likeliest label, or None while nothing has been learned."""
        counts = self._counts
        with counts.lock:
            return counts.kernel.ask(x if type(x) is str else self._document(x), LABEL)

    def predict_proba_one(self, x: Any, **kwargs: Any) -> dict[Any, float]:
        """Each label's probability."""
        return self._ask(x, PROBABILITIES)

    def joint_log_likelihood(self, x: Any) -> dict[Any, float]:
        """log P(c) + log P(x|c) for each class, before any calibration."""
        return self._ask(x, LOG_LIKELIHOODS)

    def predict_many(self, X: Any) -> Any:
        """`predict_one` of each: a list for a list, a series for a data frame or series."""
        return _frames.series_like(X, self._ask_each(X, LABEL))

    def predict_proba_many(self, X: Any) -> Any:
        """`predict_proba_one` of each: a list for a list, a frame for a data frame or series."""
        return _frames.table_like(X, self._ask_each(X, PROBABILITIES))

    def joint_log_likelihood_many(self, X: Any) -> Any:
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

    def _unlearn(self, x: Any, y: Any, time: float | None = None) -> None:
        document = self._document(x)
        with self._counts.lock:
            if not self._counts.holds(document, y, time):
                raise ValueError(f"this example was not learned as {y!r}; nothing was changed")
            self._counts.unlearn(document, y, time)

    def _ask(self, x: Any, question: int) -> dict[Any, float]:
        with self._counts.lock:
            scores: dict[Any, float] = self._counts.kernel.ask(self._document(x), question)
        return scores

    def _ask_each(self, X: Any, question: int) -> list[Any]:
        documents = self._documents(X)
        with self._counts.lock:
            return self._counts.kernel.ask_each(documents, question)

    def _by_class(self, name: str) -> dict[Any, float]:
        with self._counts.lock:
            kernel = self._counts.kernel
            return dict(zip(kernel.labels, kernel.classes[name].tolist(), strict=True))

    @classmethod
    def _kind(cls) -> str:
        """The name of our class that this one is, or derives from."""
        return next(c.__name__ for c in cls.__mro__ if NaiveBayes in c.__bases__)

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._kind(), self._get_params(), self._counts.export())

    @classmethod
    def _from_snapshot(cls, snapshot: Snapshot, **changes: Any) -> Self:
        if snapshot.model != cls._kind():
            raise SnapshotError(f"the snapshot holds a {snapshot.model}, not a {cls._kind()}")
        try:
            model = cls(**snapshot.parameters | changes)
            model._counts.restore(snapshot.state)
        except (TypeError, ValueError) as error:
            raise SnapshotError(f"the snapshot's settings cannot be used: {error}") from error
        return model

    @property
    def _multiclass(self) -> bool:
        return True
