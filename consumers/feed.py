"""Publishes a file as events."""

import time

from msgspec import structs

from .intake import Intake
from .messages import Example
from .status import Status
from .streams import Sink


def feed(intake: Intake, sink: Sink, status: Status, labels: bool, rate: float | None) -> None:
    """`rate` is in events a second."""
    started, sent = time.monotonic(), 0
    while not (intake.finished or status.stop.is_set()):
        events = intake.read(0.1)
        columns = events.texts, events.ids, events.labels, events.times, events.forgets
        examples = list(map(Example, *columns))
        if not labels:
            examples = [structs.replace(example, label=None) for example in examples]
        step = max(int(rate / 100), 1) if rate else max(len(examples), 1)
        for start in range(0, len(examples), step):
            if rate and status.stop.wait(started + sent / rate - time.monotonic()):
                break
            part = examples[start : start + step]
            sink.write(part)
            sent += len(part)
            status.outcomes["fed"] += len(part)
    sink.flush()
