"""What the threads of one process share. A daemon is handed only the parts that it needs."""

import threading
from dataclasses import dataclass, field

from ..health import Health
from ..model.learner import CurrentModel
from .counters import Counters


@dataclass(frozen=True)
class Process:
    stop: threading.Event = field(default_factory=threading.Event)
    health: Health = field(default_factory=Health)
    model: CurrentModel = field(default_factory=CurrentModel)
    counters: Counters = field(default_factory=Counters)
