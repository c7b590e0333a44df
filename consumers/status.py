"""What one process is doing: shared by its threads, and read by progress, metrics and the page."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from stream_nb._evaluation import Evaluation

from .messages import Answer, Events

if TYPE_CHECKING:
    from .learner import Learner
    from .streams import Source

RECENT = 2000  # training events that the recent figures cover
OUTCOMES = ("learned", "repeated", "corrected", "forgotten", "not_learned")


@dataclass
class Status:
    """Each field has one writing thread. Readers copy a container before they walk it."""

    stop: threading.Event = field(default_factory=threading.Event)
    beats: dict[str, float] = field(default_factory=dict)  # each loop's last time.monotonic()
    sources: dict[str, "Source"] = field(default_factory=dict)  # "training" and "posts"
    outages: dict[str, str] = field(default_factory=dict)  # topic address to cause
    replay: str | None = None  # what the demo replays, so that the page can say so

    learner: "Learner | None" = None  # the model in use
    caught_up: bool = False  # with the training stream, at least once

    outcomes: Counter[str] = field(default_factory=Counter)  # of training events
    labelled: Counter[str] = field(default_factory=Counter)
    abstained: Counter[str] = field(default_factory=Counter)
    rejected: Counter[tuple[str, str]] = field(default_factory=Counter)  # by stream and reason
    skipped: Counter[str] = field(default_factory=Counter)  # by stream
    recent: deque[tuple[str, tuple[Any, float]]] = field(
        default_factory=lambda: deque(maxlen=RECENT)
    )

    unsaved_since: float | None = None  # time.time() of the first event that no snapshot holds
    snapshot_written: float | None = None  # time.time()
    snapshot_seconds: float = 0.0
    snapshot_failures: int = 0

    # Called by the labeller with each batch, once its answers are handed to the sink.
    observers: list[Callable[[Events, list[Answer]], None]] = field(default_factory=list)

    def beat(self) -> None:
        """Say that the calling loop is alive, be it working or waiting."""
        self.beats[threading.current_thread().name] = time.monotonic()

    def recent_report(self) -> dict[str, Any]:
        """`Evaluation.report` of the latest training events, each predicted before learning."""
        window, evaluation = self.recent.copy(), Evaluation()
        evaluation.add([truth for truth, _ in window], [guess for _, guess in window])
        return evaluation.report()
