"""A model's answers, as the output and the API give them."""

import logging
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from stream_nb import Explanation

from ..events.fields import read_label
from ..events.shapes import Answer
from ..settings.groups import Labelling, Thresholds
from .learner import Learner

log = logging.getLogger("stream_nb")


def answer(
    learner: Learner, ids: Sequence[str | None], texts: list[str], settings: Labelling
) -> list[Answer]:
    """Each text's label, or the reason for abstaining."""
    model = learner.model
    with model.lock:  # so that an explanation is of the model that gave the label
        columns = model.assess_columns(
            texts, _thresholds(settings.min_confidence), settings.min_examples
        )
        explanations = [model.explain(text) for text in texts] if settings.explain else []
    answers = list(map(Answer, ids, *columns, repeat(learner.name)))
    if answers and answers[0].reason == "warming_up":
        examples = model.class_counts
        log.info(
            "Warming up: labels need two classes and %d examples (--min-examples); there are %d "
            "and %d.", settings.min_examples, len(examples), examples.total(),
        )  # fmt: skip
    for each, explanation in zip(answers, explanations, strict=False):
        each.explanation = describe(explanation)
    return answers


def _thresholds(given: Thresholds) -> float | dict[str | None, float]:
    if not isinstance(given, dict):
        return given
    return {read_label(label): share for label, share in given.items()}


def describe(explanation: Explanation) -> dict[str, Any]:
    return {
        "for": explanation.label,
        "against": explanation.runner_up,
        "words": [{"word": w.word, "weight": round(w.weight, 4)} for w in explanation.words],
        "unknown": explanation.unknown,
    }
