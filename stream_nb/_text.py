"""Multinomial Naive Bayes over raw text."""

import math
import time
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, cast

import numpy as np
from river import base

from . import _frames
from ._assessment import Assessment, Columns, Thresholds, thresholds_of, warm_up_needs
from ._base import NaiveBayes
from ._counts import Counts
from ._explanation import Explanation, explain
from ._kernel import PROBABILITIES, Reading, TextReader, answer_each, assess_each, texts_of
from ._recipe import OPTIONS, Priors, recipe_for
from ._types import Batch, Label

Text = str | Mapping[Any, Any]
Moment = float | datetime

_SETTINGS = ("preset", *OPTIONS)


class TextClassifier(NaiveBayes):
    """Learns from labelled texts one at a time. An instance is safe to share between threads.

    >>> model = TextClassifier()
    >>> model.learn_one("Loved it, best flight ever :)", "positive")
    >>> model.learn_one("Delayed again and they lost my bag", "negative")
    >>> model.predict_one("my bag is lost")
    'negative'

    Parameters
    ----------
    preset
        "tweets", or "textbook" for the classic method. It decides each argument left at None.
    tokenizer
        "tweets" knows links, mentions, hashtags, emoji and negation; "words" finds only words.
    pairs, pieces
        Whether adjacent tokens, and four-character pieces of words, are features too.
    presence
        Whether a feature counts once per text, however often it occurs.
    alpha, smoothing
        The pseudo-count: the same in each class ("uniform"), or "proportional" to class size.
    unknown
        Whether to "ignore" a feature that was never learned, or "score" it with count 0.
    priors
        "learned" class shares, their square roots ("softened", which favours rare classes),
        "uniform", or a dict of label to probability.
    calibrate
        Whether probabilities are fitted to how often the model is right. For this the model
        keeps a sample of about 2,000 learned texts.
    max_features
        Past this many features the rarest are evicted. None lifts the cap.
    half_life
        Seconds of event time after which an example counts half. None never forgets.
    on
        The key or column that holds the text, when the input is a dict or data frame.

    Each of these is also an attribute, and setting it takes effect at once. `tokenizer`, `pairs`,
    `pieces`, `presence` and `half_life` can be set only while nothing is learned.
    """

    _ready = str

    def __init__(
        self,
        preset: Literal["tweets", "textbook"] = "tweets",
        *,
        tokenizer: Literal["tweets", "words"] | None = None,
        pairs: bool | None = None,
        pieces: bool | None = None,
        presence: bool | None = None,
        alpha: float | None = None,
        smoothing: Literal["proportional", "uniform"] | None = None,
        unknown: Literal["ignore", "score"] | None = None,
        priors: Priors | None = None,
        calibrate: bool | None = None,
        max_features: int | None = 1_000_000,
        half_life: float | None = None,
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
        self.priors = dict(priors) if isinstance(priors, Mapping) else priors
        self.calibrate = calibrate
        self.max_features = max_features
        self.half_life = half_life
        self.on = on
        self._counts = Counts(recipe_for(vars(self)), texts=True)

    def __setattr__(self, name: str, value: object) -> None:
        if name not in _SETTINGS or "_counts" not in vars(self):
            super().__setattr__(name, value)
            return
        value = dict(value) if isinstance(value, Mapping) else value
        with self._counts.lock:
            self._counts.configure(recipe_for({**vars(self), name: value}))
            super().__setattr__(name, value)

    def learn_one(self, x: Text, y: Label, ts: Moment | None = None) -> None:
        """Count one example. `ts` matters only with a half-life, and defaults to now.

        >>> model = TextClassifier(half_life=3600)
        >>> model.learn_one("sick", "bad", ts=datetime(2024, 5, 1, 9))
        >>> model.learn_one("sick", "good", ts=datetime(2024, 5, 1, 10))
        >>> model.predict_one("sick")
        'good'
        """
        counts, text = self._counts, x if type(x) is str else self._document(x)
        if counts.clock or not counts.kernel.learn_one(
            text, y, counts.lock, counts.receipts, counts.maintain
        ):
            self.learn_many([text], [y], [ts])

    def learn_many(self, X: Batch, y: Batch, ts: Batch | None = None) -> None:
        """`learn_one` for lists, series or a data frame; if any row is bad, none is learned.

        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.class_counts
        Counter({'+': 1, '-': 1})
        """
        texts, labels, counts = self._documents(X), _frames.column(y), self._counts
        with counts.lock:
            stamps = times = None
            if counts.clock:
                stamps = list(
                    map(_seconds, [None] * len(texts) if ts is None else _frames.column(ts))
                )
                if len(stamps) != len(texts):
                    raise ValueError(f"got {len(texts)} examples but {len(stamps)} timestamps")
                counts.check(texts, labels)  # before the clock moves
                times = counts.clock.admit_each(stamps)
            counts.learn_many(texts, labels, times or ())
            counts.receipts.add_each(texts, labels, stamps, times)

    def unlearn_one(self, x: Text, y: Label, ts: Moment | None = None) -> None:
        """Undo `learn_one`. Raises ValueError unless the model can tell that it learned this.

        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> model.unlearn_one("bad", "-")
        >>> model.classes_
        ['+']
        """
        text, counts = self._document(x), self._counts
        if counts.clock and ts is None:
            raise ValueError("with a half-life, unlearning needs the ts that the example had")
        stamp = _seconds(ts) if counts.clock else 0.0
        with counts.lock:
            held, admitted = counts.holds(text, y, stamp), None
            # After eviction or decay the counts may not show an example. Its receipt still does.
            if held or counts.clock or counts.evicted:
                admitted = counts.receipts.take(text, y, stamp)
            if admitted is None and not held:
                unless = (
                    ", or is too old to be recognised after evictions" if counts.evicted else ""
                )
                raise ValueError(
                    f"this example was not learned as {y!r}{unless}; nothing was changed"
                )
            counts.unlearn(text, y, stamp if admitted is None else admitted)

    def assess_one(
        self, x: Text, min_confidence: Thresholds = 0, min_examples: int = 20
    ) -> Assessment:
        """The label with its confidence, or the reason for abstaining, as the labeller gives them.

        `min_confidence` may be a dict of class to threshold, whose key None covers the others.

        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"] * 10, ["+", "-"] * 10)
        >>> answer = model.assess_one("good", min_confidence=0.9)
        >>> answer.label, answer.confidence > 0.9, answer.reason
        ('+', True, None)
        """
        columns = self._assess([self._document(x)], min_confidence, min_examples)
        return next(map(Assessment, *columns))

    def assess_many(
        self, X: Batch, min_confidence: Thresholds = 0, min_examples: int = 20
    ) -> list[Assessment]:
        """`assess_one` of each text in a list, series or data frame.

        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> [answer.reason for answer in model.assess_many(["good", "hm"], min_examples=2)]
        [None, 'no_known_words']
        """
        columns = self._assess(self._documents(X), min_confidence, min_examples)
        return list(map(Assessment, *columns))

    def _assess(self, texts: list[str], min_confidence: Thresholds, min_examples: int) -> Columns:
        counts = self._counts
        with Reading(counts.lock) as reading:
            labels, warming_up = counts.labels, bool(self._warm_up_needs(min_examples))
            scores, knows_words = counts.score_each(texts, reading)
        thresholds = np.array(thresholds_of(labels, min_confidence), float)
        return assess_each(labels, scores, knows_words, thresholds, warming_up)

    def _warm_up_needs(self, min_examples: int) -> dict[Label, int]:
        blend = self._counts.blend
        weak = blend.weak.examples() if blend else Counter()
        return warm_up_needs(self._counts.true.examples(), weak, min_examples)

    def explain(self, x: Text) -> Explanation:
        """The prediction, with each word's part in it.

        A word is credited with its own pieces and half of each pair that it belongs to.

        >>> model = TextClassifier()
        >>> model.learn_many(["good", "bad"], ["+", "-"])
        >>> why = model.explain("Good day")
        >>> why.label, why.runner_up, why.unknown
        ('+', '-', ['day'])
        >>> [(part.word, part.weight > 0) for part in why.words]
        [('Good', True), ('day', False)]
        """
        counts, text = self._counts, self._document(x)
        with counts.lock:
            cleaned, tokens = cast(TextReader, counts.reader).tokens(text)
            parts = (counts.blend or counts.kernel).contributions(text, len(tokens)).tolist()
            words, unknown = [], {}
            for (spelling, start, end, is_word), row in zip(tokens, parts, strict=True):
                words.append((cleaned[start:end], row, (start, end)))
                if is_word and not self._knows(spelling):
                    unknown[spelling] = cleaned[start:end]
            scores, _ = counts.score_each([text])
            (probabilities,) = answer_each(counts.labels, scores.copy(), PROBABILITIES)
        return explain(probabilities, scores[0].tolist(), words, list(unknown.values()), cleaned)

    def _knows(self, word: str) -> bool:
        """Whether a word has been counted, as it is or after a negation."""
        names = f"w{word}".encode(), f"n{word}".encode()
        return any(table.kernel.row(name) for table in self._counts.tables for name in names)

    def _document(self, x: Any) -> str:
        """The kernel refuses what is not text."""
        if isinstance(x, str) or not isinstance(x, Mapping):
            return cast(str, x)
        if self.on not in x:
            raise ValueError(f"no {self.on!r} among the keys {list(x)}; name the text's with on=")
        return cast(str, x[self.on])

    def _documents(self, X: Batch) -> list[str]:
        return texts_of(X if type(X) is list else _frames.column(X, self.on), self._document)

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}


def _seconds(moment: Moment | None) -> float:
    if moment is None:
        return time.time()
    seconds = moment.timestamp() if isinstance(moment, datetime) else float(moment)
    if not math.isfinite(seconds):
        raise ValueError(f"ts must be a datetime or seconds since 1970, not {moment!r}")
    return seconds
