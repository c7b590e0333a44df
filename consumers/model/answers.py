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
        thresholds = _thresholds(settings.min_confidence, learner)
        columns = model.assess_columns(texts, thresholds, settings.min_examples)
        explanations = [model.explain(text) for text in texts] if settings.explain else []
    answers = list(map(Answer, ids, *columns, repeat(learner.name)))
    for each, explanation in zip(answers, explanations, strict=False):
        each.explanation = describe(explanation)
    return answers


class Notices:
    """Logs what one should know of the model behind the answers."""

    def __init__(self, settings: Labelling) -> None:
        self._settings = settings
        self._thresholds_checked = False

    def give(self, learner: Learner, first: Answer) -> None:
        if first.reason == "warming_up":
            examples = learner.model.class_counts
            log.info(
                "Warming up: labels need two classes and %d examples (--min-examples); there are "
                "%d and %d.", self._settings.min_examples, len(examples), examples.total(),
            )  # fmt: skip
        elif not self._thresholds_checked:
            self._thresholds_checked = True
            self._check_thresholds(learner)

    def _check_thresholds(self, learner: Learner) -> None:
        """Only a warning, since the model may yet learn such a class."""
        thresholds = _thresholds(self._settings.min_confidence, learner)
        classes = sorted(map(str, learner.model.class_counts))
        named = thresholds if isinstance(thresholds, dict) else {}
        if unknown := [label for label in named if label is not None and label not in classes]:
            log.warning(
                "--min-confidence names an unknown class: %s. The model's classes are %s.",
                ", ".join(unknown), ", ".join(classes),
            )  # fmt: skip


def _thresholds(given: Thresholds, learner: Learner) -> float | dict[str | None, float]:
    """By class, spelled as training spells labels, with None for all other classes."""
    if not isinstance(given, dict):
        return given
    classes = learner.model.class_counts
    return {
        name if name in classes else read_label(name) or name or None: share
        for name, share in given.items()
    }


def describe(explanation: Explanation) -> dict[str, Any]:
    return {
        "for": explanation.label,
        "against": explanation.runner_up,
        "words": [{"word": w.word, "weight": round(w.weight, 4)} for w in explanation.words],
        "unknown": explanation.unknown,
    }
