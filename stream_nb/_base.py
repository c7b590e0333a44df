"""What the two classifiers share: river's protocol, merging, saving and pickling."""

import abc
import logging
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

log = logging.getLogger("stream_nb")


class NaiveBayes(base.MiniBatchClassifier):
    _counts: Counts
    _ready: type | None = None  # of inputs that the kernel takes as they are

    @abc.abstractmethod
    def _document(self, x: Any) -> Document:
        """One input as the kernel takes it."""

    @abc.abstractmethod
    def _documents(self, X: Batch) -> Sequence[Document]:
        """A batch as the kernel takes it."""

    @property
    def classes_(self) -> list[Label]:
        """The labels, in order of first sight.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.classes_
        ['+', '-']
        """
        with self._counts.lock:
            return list(self._counts.labels)

    @property
    def class_counts(self) -> Counter[Label]:
        """The number of examples in each class. Weak ones do not count.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.class_counts
        Counter({'+': 1, '-': 1})
        """
        with self._counts.lock:
            return self._counts.true.examples()

    @property
    def n_terms(self) -> int:
        """The number of distinct features, plus that of the weak examples if there are any.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier("textbook")
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.n_terms
        2
        """
        with self._counts.lock:
            return sum(table.kernel.table.size for table in self._counts.tables)

    def predict_one(self, x: Any, **kwargs: object) -> Label:
        """The likeliest label, or None while nothing has been learned.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.predict_one("so good")
        '+'
        """
        counts = self._counts
        document: Any = x if type(x) is self._ready else self._document(x)
        with counts.lock:  # `counts.ask` would do, but the commonest call is worth a shortcut
            if counts.blend is None:
                return counts.kernel.ask(document, LABEL)
            return counts.ask(document, LABEL)

    def predict_proba_one(self, x: Any, **kwargs: object) -> dict[Label, float]:
        """Each label's probability.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier("textbook")
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> round(model.predict_proba_one("good")["+"], 3)
        0.667
        """
        probabilities: dict[Label, float] = self._counts.ask(self._document(x), PROBABILITIES)
        return probabilities

    def joint_log_likelihood(self, x: Any) -> dict[Label, float]:
        """log P(c) + log P(x|c) for each class, of the true examples and uncalibrated.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier("textbook")
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> round(model.joint_log_likelihood("good")["+"], 3)  # log(1/2) + log(2/3)
        -1.099
        """
        document = self._document(x)
        with self._counts.lock:
            scores: dict[Label, float] = self._counts.kernel.ask(document, LOG_LIKELIHOODS)
        return scores

    def predict_many(self, X: Batch) -> Batch:
        """`predict_one` of each: a list for a list, a series for a data frame or series.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.predict_many(["so bad", "so good"])
        ['-', '+']
        """
        return _frames.series_like(X, self._ask_each(X, LABEL))

    def predict_proba_many(self, X: Batch) -> Batch:
        """`predict_proba_one` of each: a list for a list, a frame for a data frame or series.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier("textbook")
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> [round(odds["+"], 3) for odds in model.predict_proba_many(["good", "bad"])]
        [0.667, 0.333]
        """
        return _frames.table_like(X, self._ask_each(X, PROBABILITIES))

    def joint_log_likelihood_many(self, X: Batch) -> Batch:
        """`joint_log_likelihood` of each, shaped as by `predict_proba_many`.

        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier("textbook")
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> [round(logs["+"], 3) for logs in model.joint_log_likelihood_many(["good", "bad"])]
        [-1.099, -1.792]
        """
        return _frames.table_like(X, self._ask_each(X, LOG_LIKELIHOODS))

    def merge(self, other: Self) -> None:
        """Add another model's counts, as if this one had learned its examples too.

        >>> from stream_nb import TextClassifier
        >>> model, shard = TextClassifier(), TextClassifier()
        >>> shard.learn_one("good", "+")
        >>> model.merge(shard)
        >>> model.class_counts
        Counter({'+': 1})
        """
        if not isinstance(other, NaiveBayes) or other._kind() != self._kind():
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        if differences := self._counts.recipe.differences(other._counts.recipe):
            raise ValueError(f"cannot merge models with different settings ({differences})")
        if self._counts.recipe.features_version != other._counts.recipe.features_version:
            log.warning(
                "These models were started by releases that count links with no scheme in two "
                "ways. The merged model keeps the first one's way, so forgetting a post of the "
                "other that has such a link is inexact. Train them again to avoid that."
            )
        self._counts.merge(other._counts.export())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one snapshot file, atomically: a crash leaves the old file or the new one.

        `load` has an example.
        """
        _snapshot.save(self._snapshot(), Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file written by `save`, or the newest snapshot in a trainer's folder.

        >>> import tempfile
        >>> from stream_nb import TextClassifier
        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/model.zip")
        ...     TextClassifier.load(f"{folder}/model.zip").predict_one("good")
        '+'
        """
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
