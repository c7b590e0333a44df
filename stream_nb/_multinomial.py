"""Multinomial Naive Bayes over dicts of counts."""

import ast
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from river import base

from . import _frames
from ._base import NaiveBayes
from ._counts import Counts
from ._explanation import Explanation, explain
from ._kernel import LOG_LIKELIHOODS, Bag, encode_key
from ._recipe import Recipe
from ._types import Batch, Label


class MultinomialNB(NaiveBayes):
    """A drop-in for river's `naive_bayes.MultinomialNB`, with the same numbers.

    P(w|c) = (n_wc + alpha) / (n_c + alpha |V|), and P(c) is the class's share of the examples.
    Features are strings, numbers or tuples of them. An instance is safe to share between threads.

    >>> model = MultinomialNB()
    >>> model.learn_one({"great": 2, "movie": 1}, "+")
    >>> model.learn_one({"poor": 1, "movie": 1}, "-")
    >>> model.predict_one({"great": 1})
    '+'
    >>> model.p_class("+"), model.p_feature_given_class("great", "+")
    (0.5, 0.5)
    >>> model.class_totals["+"], model.feature_counts["great"]
    (3.0, Counter({'+': 2.0}))
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self._counts = Counts(Recipe(alpha=alpha), texts=False)

    @property
    def alpha(self) -> float:
        return self._counts.recipe.alpha

    @alpha.setter
    def alpha(self, alpha: float) -> None:
        self._counts.configure(replace(self._counts.recipe, alpha=alpha))

    @property
    def class_totals(self) -> Counter[Label]:
        """The sum of all counts in each class."""
        with self._counts.lock:
            kernel = self._counts.kernel
            return Counter(dict(zip(kernel.labels, kernel.classes["total"].tolist(), strict=True)))

    @property
    def feature_counts(self) -> Mapping[Any, Counter[Label]]:
        """Each feature's count in each class, as a read-only view."""
        return _FeatureCounts(self._counts)

    def learn_one(self, x: Mapping[Any, float], y: Label) -> None:
        """Count one example. Features and classes may be new."""
        counts, bag = self._counts, Bag(x)
        if not counts.kernel.learn_one(bag, y, counts.lock, None, counts.maintain):
            counts.learn_many([bag], [y])

    def learn_many(self, X: Batch, y: Batch) -> None:
        """`learn_one` for a data frame or list of dicts; if any row is bad, none is learned.

        >>> model = MultinomialNB()
        >>> model.learn_many([{"good": 2}, {"bad": 1}], ["+", "-"])
        >>> model.class_totals
        Counter({'+': 2.0, '-': 1.0})
        """
        self._counts.learn_many(self._documents(X), _frames.column(y))

    def unlearn_one(self, x: Mapping[Any, float], y: Label) -> None:
        """Undo `learn_one`. Raises ValueError if the class does not hold these counts.

        >>> model = MultinomialNB()
        >>> model.learn_many([{"good": 2}, {"bad": 1}], ["+", "-"])
        >>> model.unlearn_one({"bad": 1}, "-")
        >>> model.classes_
        ['+']
        """
        bag = Bag(x)
        with self._counts.lock:
            if not self._counts.holds(bag, y):
                raise ValueError(f"this example was not learned as {y!r}; nothing was changed")
            self._counts.unlearn(bag, y)

    def p_class(self, c: Label) -> float:
        """P(c), the class's share of the examples."""
        examples = self.class_counts
        return examples[c] / examples.total() if examples else 0.0

    def p_class_many(self) -> Batch:
        """The priors as a pandas frame of one row.

        >>> model = MultinomialNB()
        >>> model.learn_many([{"good": 2}, {"bad": 1}], ["+", "-"])
        >>> model.p_class_many()
             +    -
        0  0.5  0.5
        """
        import pandas as pd

        return pd.DataFrame([{label: self.p_class(label) for label in self.classes_}])

    def p_feature_given_class(self, f: Any, c: Label) -> float:
        """P(f|c), in the plain form that the kernel rearranges for speed."""
        with self._counts.lock:
            words = max(self.n_terms, 1)
            return (self.feature_counts[f][c] + self.alpha) / (
                self.class_totals[c] + self.alpha * words
            )

    def explain(self, x: Mapping[Any, float]) -> Explanation:
        """The prediction, with each feature's part in it.

        >>> model = MultinomialNB()
        >>> model.learn_many([{"good": 2}, {"bad": 1}], ["+", "-"])
        >>> [(part.word, round(part.weight, 2)) for part in model.explain({"good": 1}).words]
        [('good', 0.81)]
        """
        with self._counts.lock:
            probabilities = self.predict_proba_one(x)
            words = [
                (f, [n * math.log(self.p_feature_given_class(f, c)) for c in probabilities], None)
                for f, n in x.items()
            ]
            scores = list(self._counts.ask(Bag(x), LOG_LIKELIHOODS).values())
            unknown = [f for f in x if f not in self.feature_counts]
            return explain(probabilities, scores, words, unknown)

    def _document(self, x: object) -> Bag:
        return Bag(x)

    def _documents(self, X: Batch) -> list[Bag]:
        frame = _frames.frame_of(X)
        return list(map(Bag, _frames.column(X) if frame is None else _frames.rows(frame)))

    def _more_tags(self) -> set[str]:
        return {base.tags.POSITIVE_INPUT}


class _FeatureCounts(Mapping[Any, Counter[Label]]):
    """As in river, an unknown feature has an empty Counter; looking at it does not add it."""

    def __init__(self, counts: Counts) -> None:
        self._counts = counts

    def __getitem__(self, feature: Any) -> Counter[Label]:
        with self._counts.lock:
            row = self._counts.kernel.row(encode_key(feature)) or []
            return +Counter(dict(zip(self._counts.kernel.labels, row, strict=False)))

    def __contains__(self, feature: object) -> bool:
        with self._counts.lock:
            return self._counts.kernel.row(encode_key(feature)) is not None

    def get(self, feature: Any, default: Any = None) -> Any:
        return self[feature] if feature in self else default  # noqa: SIM401 (this is get)

    def __iter__(self) -> Iterator[Any]:
        for name in self._counts.export().features():
            yield name[1:] if name[0] == "w" else ast.literal_eval(name[1:])

    def __len__(self) -> int:
        return self._counts.kernel.table.size
