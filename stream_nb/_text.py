"""Multinomial Naive Bayes over raw text."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, cast

from river import base

from . import _frames
from ._assessment import Assessment, Columns, Reason, Thresholds, thresholds_of
from ._base import NaiveBayes
from ._counts import Counts
from ._explanation import Explanation, explain
from ._kernel import ASSESSMENT, TextReader
from ._recipe import PRESETS, Priors, check_choice

Text = str | Mapping[Any, Any]
Moment = float | datetime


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
    """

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
        check_choice("preset", preset, tuple(PRESETS))
        chosen = {name: getattr(self, name) for name in vars(PRESETS[preset])}
        recipe = replace(PRESETS[preset], **{k: v for k, v in chosen.items() if v is not None})
        self._counts = Counts(recipe, texts=True)

    def learn_one(self, x: Text, y: Any, ts: Moment | None = None) -> None:
        """Count one example. `ts` matters only with a half-life, and defaults to now."""
        if self._counts.clock:
            self.learn_many([x], [y], [ts])
        else:
            self._counts.learn(x if type(x) is str else self._document(x), y)

    def learn_many(self, X: Any, y: Any, ts: Any = None) -> None:
        """`learn_one` for lists, series or a data frame; if any row is bad, none is learned."""
        texts, labels, clock = self._documents(X), _frames.column(y), self._counts.clock
        if not clock:
            self._counts.learn_many(texts, labels)
            return
        stamps = [_seconds(t) for t in ([None] * len(texts) if ts is None else _frames.column(ts))]
        if len(stamps) != len(texts):
            raise ValueError(f"got {len(texts)} examples but {len(stamps)} timestamps")
        self._counts.learn_many(texts, labels, map(clock.admit, stamps))

    def unlearn_one(self, x: Text, y: Any, ts: Moment | None = None) -> None:
        """Undo `learn_one`. Raises ValueError if the class does not hold this text's counts."""
        if self._counts.clock and ts is None:
            raise ValueError("with a half-life, unlearning needs the ts that the example had")
        self._unlearn(x, y, _seconds(ts))

    def assess_one(
        self, x: Text, min_confidence: Thresholds = 0, min_examples: int = 20
    ) -> Assessment:
        """The label with its confidence, or the reason for abstaining, as the labeller gives them.

        `min_confidence` may be a dict of class to threshold, whose key None covers the others.
        """
        columns = self._assess([self._document(x)], min_confidence, min_examples)
        return next(map(Assessment, *columns))

    def assess_many(
        self, X: Any, min_confidence: Thresholds = 0, min_examples: int = 20
    ) -> list[Assessment]:
        """`assess_one` of each text in a list, series or data frame."""
        columns = self._assess(self._documents(X), min_confidence, min_examples)
        return list(map(Assessment, *columns))

    def _assess(self, texts: list[str], min_confidence: Thresholds, min_examples: int) -> Columns:
        with self._counts.lock:
            examples = self.class_counts
            assessed = self._counts.kernel.ask_each(texts, ASSESSMENT)
        bars = dict(zip(examples, thresholds_of(list(examples), min_confidence), strict=True))
        confidences = [odds.get(best, 0.0) for best, odds, _ in assessed]
        reasons: list[Reason | None] = ["warming_up"] * len(texts)
        if len(examples) >= 2 and examples.total() >= min_examples:
            reasons = [
                ("low_confidence" if odds[best] < bars[best] else None)
                if known
                else "no_known_words"
                for best, odds, known in assessed
            ]
        labels = [None if why else row[0] for row, why in zip(assessed, reasons, strict=True)]
        return labels, confidences, [odds for _, odds, _ in assessed], reasons

    def explain(self, x: Text) -> Explanation:
        """The prediction, with each word's part in it.

        A word is credited with its own pieces and half of each pair that it belongs to.
        """
        kernel, text = self._counts.kernel, self._document(x)
        with self._counts.lock:
            cleaned, tokens = cast(TextReader, self._counts.reader).tokens(text)
            adds = kernel.contributions(text, len(tokens)).tolist()
            words, unknown = [], {}
            for (spelling, start, end, telling), row in zip(tokens, adds, strict=True):
                words.append((cleaned[start:end], row, (start, end)))
                if telling and not any(kernel.row(f"{k}{spelling}".encode()) for k in "wn"):
                    unknown[spelling] = cleaned[start:end]
            return explain(self.predict_proba_one(text), words, list(unknown.values()), cleaned)

    def _document(self, x: Any) -> Any:
        if isinstance(x, str) or not isinstance(x, Mapping):
            return x
        if self.on not in x:
            raise ValueError(f"no {self.on!r} among the keys {list(x)}; name the text's with on=")
        return x[self.on]

    def _documents(self, X: Any) -> list[Any]:
        rows = _frames.column(X, self.on)
        return rows if set(map(type, rows)) == {str} else list(map(self._document, rows))

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}


def _seconds(moment: Moment | None) -> float:
    if moment is None:
        return time.time()
    seconds = moment.timestamp() if isinstance(moment, datetime) else float(moment)
    if not math.isfinite(seconds):
        raise ValueError(f"ts must be a datetime or seconds since 1970, not {moment!r}")
    return seconds
