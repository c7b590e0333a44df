"""The recent accuracy, for the page and the metrics."""

from typing import Any

from stream_nb.internals import Evaluation

from ..daemons.process import Process


def recent_report(process: Process) -> dict[str, Any]:
    """`Evaluation.report` of the latest training events, each predicted before it was learned.

    A class that has left the model, such as a typo that was corrected, leaves no row or column.
    Its own events are left out, and a prediction of it stays wrong.
    """
    learner, evaluation = process.model.learner, Evaluation()
    classes = learner.model.class_counts + learner.model.weak_counts if learner else {}
    scored = [each for each in process.counters.training.recent.copy() if each[0] in classes]
    evaluation.add(
        [truth for truth, _ in scored],
        [(guess if guess in classes else None, confidence) for _, (guess, confidence) in scored],
    )
    return evaluation.report()
