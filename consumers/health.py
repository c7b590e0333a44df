"""Whether a process's loops are alive, and whether its streams can be reached."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .streams.protocols import Source

Clock = Callable[[], float]  # seconds, as from time.monotonic; tests pass their own

STUCK_AFTER = 60  # seconds; a loop beats even while it waits for posts or for the broker


@dataclass
class Health:
    """Any thread may write. Readers copy a container before they walk it."""

    clock: Clock = time.monotonic
    beats: dict[str, float] = field(default_factory=dict)  # by thread: when it last beat
    outages: dict[str, str] = field(default_factory=dict)  # by address: why it cannot be used
    gaps: Counter[str] = field(default_factory=Counter)  # by address: times that posts were missed
    # The open sources of each stream, "training" and "posts", for their lag.
    sources: dict[str, list["Source"]] = field(default_factory=dict)

    def beat(self) -> None:
        """Say that the calling loop is alive, be it working or waiting."""
        self.beats[threading.current_thread().name] = self.clock()

    def retire(self) -> None:
        """Say that the calling loop has ended, so that its silence is no fault."""
        self.beats.pop(threading.current_thread().name, None)

    def stuck_loops(self) -> dict[str, float]:
        """Each loop that has not beaten for too long, with the seconds since it did."""
        now = self.clock()
        silences = {name: now - beat for name, beat in self.beats.copy().items()}
        return {name: seconds for name, seconds in silences.items() if seconds > STUCK_AFTER}

    def source(self, stream: str) -> "Source | None":
        """The source that a stream opened last."""
        sources = self.sources.get(stream)
        return sources[-1] if sources else None
