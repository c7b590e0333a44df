"""`evaluate`: scores a model on labelled events."""

import threading
from collections import Counter
from typing import Any

from stream_nb.internals import Evaluation

from ..events.reader import EventReader
from .learner import Learner, Prediction


def predict_then_learn(
    reader: EventReader, learner: Learner, stop: threading.Event, outcomes: Counter[str]
) -> dict[str, Any]:
    """Repeats and corrections are applied as a trainer would, and are not scored again."""
    evaluation = Evaluation()
    while not (reader.finished or stop.is_set()):
        predictions: list[Prediction] = []
        outcomes.update(learner.apply(reader.read(0.1), predictions))
        evaluation.add([truth for truth, _ in predictions], [guess for _, guess in predictions])
    return evaluation.report()


def held_out(
    reader: EventReader, learner: Learner, stop: threading.Event, outcomes: Counter[str]
) -> dict[str, Any]:
    evaluation = Evaluation()
    while not (reader.finished or stop.is_set()):
        events = reader.read(0.1)
        kept = [index for index, forget in enumerate(events.forgets) if not forget]
        odds = learner.model.predict_proba_many([events.texts[index] for index in kept])
        guesses = [max(each.items(), key=lambda item: item[1], default=(None, 0)) for each in odds]
        evaluation.add([events.labels[index] for index in kept], guesses)
        outcomes["scored"] += len(kept)
    return evaluation.report() | {"sorted_by_label": False}  # order means nothing here
