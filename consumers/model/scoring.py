"""`evaluate`: scores a model on labelled events."""

import threading
from collections import Counter

import numpy as np

from stream_nb.internals import ENTRY, Evaluation, Ledger

from ..events.reader import EventReader
from .learner import Learner
from .updates import Applied, Prediction


def predict_then_learn(
    reader: EventReader, learner: Learner, stop: threading.Event, outcomes: Counter[str]
) -> Evaluation:
    """Repeats and corrections are applied as a trainer would, and are not scored again."""
    evaluation = Evaluation()
    while not (reader.finished or stop.is_set()):
        events, predictions = reader.read(0.1), list[Prediction]()
        applied = learner.apply(events, Applied(predictions=predictions), reader.source.name)
        reader.set_aside(events.batch, applied.rejections)
        outcomes.update(applied.outcomes)
        evaluation.add([truth for truth, _ in predictions], [guess for _, guess in predictions])
    return evaluation


def held_out(
    reader: EventReader, learner: Learner, stop: threading.Event, outcomes: Counter[str]
) -> Evaluation:
    """An example with an id is scored once, and a weak one never."""
    evaluation = Evaluation()
    scored = Ledger(learner.checkpoint.rules.history, np.zeros(0, ENTRY))

    def is_new(identity: str, text: str) -> bool:
        key = scored.key(identity, text, None)
        known = scored.get(key)
        scored.put(key, 0, 0, 0, 0, 1)
        return known is None

    while not (reader.finished or stop.is_set()):
        events = reader.read(0.1)
        marks = events.weak or [False] * len(events.texts)
        rows = zip(events.ids, events.texts, events.labels, events.forgets, marks, strict=True)
        kept = [
            index
            for index, (identity, text, label, forget, weak) in enumerate(rows)
            if not (forget or weak or learner.classes.is_dropped(label))
            and (identity is None or is_new(identity, text))
        ]
        odds = learner.model.predict_proba_many([events.texts[index] for index in kept])
        guesses = [max(each.items(), key=lambda item: item[1], default=(None, 0)) for each in odds]
        evaluation.add([events.labels[index] for index in kept], guesses)
        outcomes["scored"] += len(kept)
    return evaluation
