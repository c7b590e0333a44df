"""`feed`: publishes a source as events."""

import threading
import time
from collections import Counter

from msgspec import structs

from ..daemons.process import Process
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.reader import EventReader
from ..events.shapes import Example
from ..settings.groups import Reading, Rules
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.files.address import FileAddress
from ..streams.files.appending import ExampleFile
from ..streams.options import WriteOptions
from ..streams.protocols import Sink
from .inputs import open_once, open_streams


def feed(
    config: Configuration,
    process: Process,
    addresses: list[Address],
    to: Address,
    *,
    forget: bool,
    labels: bool,
    rate: float | None,
) -> None:
    """`rate` is in events a second."""
    with open_streams(config, process) as streams:
        for address in addresses:
            streams.reserve(address)
        sink = streams.sink(to, WriteOptions())
        path = to.identity if isinstance(to, FileAddress) else None
        if path and path.is_file() and path.stat().st_size:
            sink = ExampleFile(str(to), Reading())
        parser = Parser(config.get(Reading), Classes(Rules()), forget, optional_labels=True)
        for address in addresses:
            reader = open_once(config, process, streams, address, parser, None if labels else False)
            _publish(reader, sink, process.stop, process.counters.training.outcomes, labels, rate)


def _publish(
    reader: EventReader,
    sink: Sink,
    stop: threading.Event,
    outcomes: Counter[str],
    labels: bool,
    rate: float | None,
) -> None:
    started, sent = time.monotonic(), 0
    while not (reader.finished or stop.is_set()):
        events = reader.read(0.1)
        columns = events.texts, events.ids, events.labels, events.times, events.forgets
        examples = list(map(Example, *columns))
        if not labels:
            examples = [structs.replace(example, label=None) for example in examples]
        step = max(int(rate / 100), 1) if rate else max(len(examples), 1)
        for start in range(0, len(examples), step):
            if rate and stop.wait(started + sent / rate - time.monotonic()):
                break
            part = examples[start : start + step]
            sink.write(part)
            sent += len(part)
            outcomes["fed"] += len(part)
    sink.flush()
