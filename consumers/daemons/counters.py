"""What a process has done so far, for its summary, its metrics and the page.

Each counter has one writing thread. Readers copy a container before they walk it.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from stream_nb.internals import Evaluation, EvaluationReport

from ..events.reader import ReadCounters
from ..model.learner import Learner
from ..model.updates import Prediction

RECENT = 2000  # training events that the recent figures cover
OUTCOMES = (
    "learned",
    "repeated",
    "corrected",
    "forgotten",
    "not_learned",
    "learned_weak",
    "dropped",
)


@dataclass
class TrainingCounters:
    outcomes: Counter[str] = field(default_factory=Counter)
    recent: deque[Prediction] = field(default_factory=lambda: deque(maxlen=RECENT))

    def recent_report(self, learner: Learner | None) -> EvaluationReport:
        """`Evaluation.report` of the latest training events, each predicted before it was learned.

        A class that has left the model, such as a typo that was corrected, leaves no row or column.
        Its own events are left out, and a prediction of it stays wrong.
        """
        classes, evaluation = set(learner.model.classes_ if learner else ()), Evaluation()
        scored = [each for each in self.recent.copy() if each[0] in classes]
        evaluation.add(
            [truth for truth, _ in scored],
            [(guess if guess in classes else None, share) for _, (guess, share) in scored],
        )
        return evaluation.report()


@dataclass
class LabellingCounters:
    labelled: Counter[str] = field(default_factory=Counter)  # by label
    abstained: Counter[str] = field(default_factory=Counter)  # by reason


@dataclass
class SnapshotCounters:
    unsaved_since: float | None = None  # time.time() of the first event that no snapshot holds
    written_at: float | None = None  # time.time() of the snapshot last written or loaded
    seconds: float = 0.0  # that the last write took
    failures: int = 0


@dataclass
class Counters:
    training: TrainingCounters = field(default_factory=TrainingCounters)
    labelling: LabellingCounters = field(default_factory=LabellingCounters)
    snapshots: SnapshotCounters = field(default_factory=SnapshotCounters)
    # By stream, "training" or "posts".
    reading: dict[str, ReadCounters] = field(default_factory=lambda: defaultdict(ReadCounters))
