"""What a process has done so far, for its summary, its metrics and the page.

Each counter has one writing thread. Readers copy a container before they walk it.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from stream_nb.internals import Evaluation

from ..events.reader import ReadCounters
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

    def keep_classes(self, classes: Container[str]) -> None:
        """Leave out the predictions of classes that are gone, such as a corrected typo."""
        kept = [each for each in self.recent if each[0] in classes and each[1][0] in classes]
        self.recent = deque(kept, RECENT)

    def recent_report(self) -> dict[str, Any]:
        """`Evaluation.report` of the latest training events, each predicted before learning."""
        window, evaluation = self.recent.copy(), Evaluation()
        evaluation.add([truth for truth, _ in window], [guess for _, guess in window])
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
