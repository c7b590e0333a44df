"""The text classifier as a scikit-learn estimator. Only this module needs scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d
except ImportError as error:
    raise ImportError(
        "stream_nb.sklearn needs scikit-learn 1.6 or later: pip install 'scikit-learn>=1.6'"
    ) from error

from ._recipe import Priors
from ._text import TextClassifier
from ._types import Batch


class TextNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`TextClassifier` for `Pipeline`, `cross_val_score` and `GridSearchCV`.

    It takes raw texts, so it needs no vectorizer. The parameters are `TextClassifier`'s, but for
    the half-life, as scikit-learn's calls carry no time. Once fitted, `model_` is that classifier.

    >>> estimator = TextNB(alpha=1).fit(["love it", "hate it"], ["+", "-"])
    >>> estimator.predict(["love this"]).tolist()
    ['+']
    >>> estimator.partial_fit(["so so"], ["="]).predict_proba(["so what"]).round(2)
    array([[0.13, 0.13, 0.74]])
    >>> estimator.classes_.tolist()
    ['+', '-', '=']
    """

    def __init__(
        self,
        preset: str = "tweets",
        *,
        tokenizer: str | None = None,
        pairs: bool | None = None,
        pieces: bool | None = None,
        presence: bool | None = None,
        alpha: float | None = None,
        smoothing: str | None = None,
        unknown: str | None = None,
        priors: Priors | None = None,
        calibrate: bool | None = None,
        max_features: int | None = 1_000_000,
        on: str = "text",
    ) -> None:
        self.preset = preset
        self.tokenizer = tokenizer
        self.pairs = pairs
        self.pieces = pieces
        self.presence = presence
        self.alpha = alpha
        self.smoothing = smoothing
        self.unknown = unknown
        self.priors = priors
        self.calibrate = calibrate
        self.max_features = max_features
        self.on = on

    def fit(self, X: Batch, y: ArrayLike) -> Self:
        """Forget all, and learn these texts."""
        model, labels = TextClassifier(**self.get_params()), _labels(y)
        model.learn_many(_texts(X), labels.tolist())
        model._counts.fit()  # so that the order of the rows does not matter
        self.model_, self.classes_ = model, np.unique(labels)
        return self

    def partial_fit(self, X: Batch, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more texts. New classes may come at any time; `classes` gives them columns now."""
        labels, fitted = _labels(y), hasattr(self, "model_")
        known = [labels, *([self.classes_] if fitted else [])]
        known += [] if classes is None else [np.asarray(classes)]
        model = self.model_ if fitted else TextClassifier(**self.get_params())
        for name, value in self.get_params().items():
            if getattr(model, name) != value:  # by `set_params`, since the last call
                setattr(model, name, value)
        model.learn_many(_texts(X), labels.tolist())
        self.model_, self.classes_ = model, np.unique(np.concatenate(known))
        return self

    def predict_proba(self, X: Batch) -> NDArray[np.float64]:
        """A row for each text, and a column for each of `classes_`."""
        check_is_fitted(self)
        answers = self.model_.predict_proba_many(self.model_._documents(_texts(X)))
        labels = self.classes_.tolist()
        rows = [[odds.get(label, 0.0) for label in labels] for odds in answers]
        return np.array(rows).reshape(-1, len(labels))

    def predict(self, X: Batch) -> NDArray[Any]:
        """The likeliest class of each text."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _labels(y: ArrayLike) -> NDArray[Any]:
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    check_classification_targets(labels)
    return labels


def _texts(X: Batch) -> Batch:
    """A step such as `ColumnTransformer` hands on one column as a two-dimensional array."""
    return column_or_1d(X) if isinstance(X, np.ndarray) else X
