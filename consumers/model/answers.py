"""A model's answers, as the output and the API give them."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import repeat

from stream_nb.internals import StreamModel

from ..events.fields import read_label
from ..events.shapes import Answer
from ..settings.groups import Labelling, Thresholds
from .learner import Learner

log = logging.getLogger("stream_nb")


def answer(
    learner: Learner, ids: Sequence[str | None], texts: list[str], settings: Labelling
) -> list[Answer]:
    """Each text's label, or the reason for abstaining."""
    model, thresholds = learner.model, _thresholds(settings.min_confidence)
    # An explanation must be of the model that gave the label.
    with model.lock if settings.explain else nullcontext():
        columns = model.assess_columns(texts, thresholds, settings.min_examples)
        explanations = model.describe_many(texts) if settings.explain else []
    answers = list(map(Answer, ids, *columns, repeat(learner.name)))
    for each, explanation in zip(answers, explanations, strict=False):
        each.explanation = explanation
    return answers


def warm_up_message(model: StreamModel, min_examples: int) -> str | None:
    """Which class needs how many more examples; None once the model labels."""
    needs = model.warm_up_needs(min_examples)
    if not needs:
        return None
    if not model.class_counts and list(needs) == [None]:
        return f"Warming up: labels need {needs[None]:,} examples, in two classes or more."
    parts = [
        f"{count:,} of {'another class' if label is None else repr(label)}"
        for label, count in sorted(needs.items(), key=lambda need: -need[1])
    ]
    return f"Warming up: labels need more examples: {', '.join(parts)}."


class Notices:
    """Logs what one should know of the model behind the answers."""

    def __init__(self, settings: Labelling) -> None:
        self._settings = settings
        self._thresholds_checked = self._told_unchecked = False

    def give(self, learner: Learner, first: Answer) -> None:
        if first.reason == "warming_up":
            if message := warm_up_message(learner.model, self._settings.min_examples):
                log.info("%s The minimum is set by --min-examples.", message)
            return
        if not self._thresholds_checked:
            self._thresholds_checked = True
            self._check_thresholds(learner)
        if not (self._told_unchecked or learner.model.confidences_checked):
            self._told_unchecked = True
            log.warning(
                "Confidences are unchecked: the model has weak examples, and too few true labels "
                "to check them against. Review some posts to give it those."
            )

    def _check_thresholds(self, learner: Learner) -> None:
        """Only a warning, since the model may yet learn such a class."""
        thresholds = _thresholds(self._settings.min_confidence)
        classes = sorted(map(str, learner.model.class_counts))
        named = thresholds if isinstance(thresholds, dict) else {}
        if unknown := [label for label in named if label is not None and label not in classes]:
            log.warning(
                "--min-confidence names an unknown class: %s. The model's classes are %s.",
                ", ".join(unknown), ", ".join(classes),
            )  # fmt: skip


def _thresholds(given: Thresholds) -> float | dict[str | None, float]:
    """By class, spelled as training spells labels, with None for all other classes."""
    if not isinstance(given, dict):
        return given
    return {read_label(name) or name or None: share for name, share in given.items()}
