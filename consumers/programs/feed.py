"""`feed`: publishes sources as events."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from ..daemons.feeder import Feeder, Pace
from ..daemons.process import Process
from ..daemons.turns import take_turns
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.reader import EventReader
from ..settings.groups import Archiving, Reading, Rules, Selection, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.bookmark import Bookmark
from ..streams.files.address import FileAddress
from ..streams.files.appending import ExampleFile
from ..streams.live.address import LiveAddress
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions, WriteOptions
from ..streams.protocols import Sink
from .inputs import open_dead_letters, open_streams, reader_of
from .positions import any_live, live_bookmark, without_repeats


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
        cursors = live_bookmark(to) if any_live(addresses) else None
        sink, dead_letters = _open_sink(streams, to, cursors), open_dead_letters(config, streams)
        reading, pace = config.get(Reading), Pace(rate, process.stop)
        streaming = structs.replace(config.get(Streaming), until_end=True)
        options = ReadOptions(reading, streaming, None if labels else False)

        def feeder(address: Address, owner: OpenStreams) -> Feeder:
            classes = Classes(Rules()) if labels or forget else None
            parser = Parser(reading, classes, forget, optional_labels=True)
            parser.selection = config.get(Selection)
            live = isinstance(address, LiveAddress)
            reader: EventReader
            if config.get(Archiving).archive and not live:
                from .verdicts import joining

                source = owner.source(address, replace(options, optional_text=True))
                reader = owner.enter_context(joining(config, process, source, parser, dead_letters))
            else:
                source = owner.source(address, replace(options, bookmark=cursors if live else None))
                reader = reader_of(config, process, "training", source, parser, dead_letters)
            outcomes = process.counters.training.outcomes
            return Feeder(reader, sink, pace, labels, outcomes, process.health.clock)

        def in_turn() -> Iterator[Feeder]:
            current = streams.enter_context(open_streams(config, process))
            for address in addresses:
                if not isinstance(address, LiveAddress):
                    yield feeder(address, current)
                    current.close()

        at_once = [feeder(each, streams) for each in addresses if isinstance(each, LiveAddress)]
        take_turns(at_once, in_turn(), process.stop)


def _open_sink(streams: OpenStreams, to: Address, cursors: Bookmark | None) -> Sink:
    """A file that has examples already gets more in the form that it has."""
    sink = streams.sink(to, WriteOptions())
    path, tabular = to.identity if isinstance(to, FileAddress) else None, sink.tabular
    if path and path.is_file() and path.stat().st_size:
        sink = ExampleFile(str(to), Reading(), needs_ids=False)
    return sink if tabular else without_repeats(sink, to, cursors)
