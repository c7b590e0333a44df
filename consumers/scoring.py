"""`evaluate`: scores a model on labelled events."""

from typing import Any

from stream_nb._evaluation import Evaluation

from .intake import Intake
from .learner import Learner, Trial
from .status import Status


def predict_then_learn(intake: Intake, learner: Learner, status: Status) -> dict[str, Any]:
    """Repeats and corrections are applied as a trainer would, and are not scored again."""
    evaluation = Evaluation()
    while not (intake.finished or status.stop.is_set()):
        trials: list[Trial] = []
        status.outcomes.update(learner.apply(intake.read(0.1), trials))
        evaluation.add([truth for truth, _ in trials], [guess for _, guess in trials])
    return evaluation.report()


def held_out(intake: Intake, learner: Learner, status: Status) -> dict[str, Any]:
    evaluation = Evaluation()
    while not (intake.finished or status.stop.is_set()):
        events = intake.read(0.1)
        kept = [index for index, forget in enumerate(events.forgets) if not forget]
        odds = learner.model.predict_proba_many([events.texts[index] for index in kept])
        guesses = [max(each.items(), key=lambda item: item[1], default=(None, 0)) for each in odds]
        evaluation.add([events.labels[index] for index in kept], guesses)
        status.outcomes["scored"] += len(kept)
    return evaluation.report() | {"sorted_by_label": False}  # order means nothing here
