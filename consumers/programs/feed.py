"""`feed`: publishes sources as events."""

from collections.abc import Iterator

from msgspec import structs

from ..daemons.feeder import Feeder, Pace
from ..daemons.process import Process
from ..daemons.turns import take_turns
from ..events.classes import Classes
from ..events.parser import Parser
from ..settings.groups import Reading, Rules, Selection, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.files.address import FileAddress
from ..streams.files.appending import ExampleFile
from ..streams.live.address import LiveAddress
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions, WriteOptions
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
    reading, streaming = config.get(Reading), structs.replace(config.get(Streaming), until_end=True)
    selection = config.get(Selection)
    with open_streams(config, process) as streams:
        for address in addresses:
            streams.reserve(address)
        sink = streams.sink(to, WriteOptions())
        path = to.identity if isinstance(to, FileAddress) else None
        table = sink.tabular
        if path and path.is_file() and path.stat().st_size:
            sink = ExampleFile(str(to), Reading())
        cursors = live_bookmark(to) if any_live(addresses) else None
        if not table:
            sink = without_repeats(sink, to, cursors)
        dead_letters, pace = open_dead_letters(config, streams), Pace(rate, process.stop)

        def feeder(address: Address, owner: OpenStreams) -> Feeder:
            bookmark = cursors if isinstance(address, LiveAddress) else None
            options = ReadOptions(reading, streaming, None if labels else False, bookmark=bookmark)
            source = owner.source(address, options)
            parser = Parser(
                reading, Classes(Rules()), forget, optional_labels=True, selection=selection
            )
            reader = reader_of(config, process, "training", source, parser, dead_letters)
            outcomes = process.counters.training.outcomes
            return Feeder(reader, sink, pace, labels, outcomes, process.health.clock)

        def in_turn() -> Iterator[Feeder]:
            for address in addresses:
                if not isinstance(address, LiveAddress):
                    with open_streams(config, process) as own:
                        yield feeder(address, own)

        live = [feeder(each, streams) for each in addresses if isinstance(each, LiveAddress)]
        take_turns(live, in_turn(), process.stop)
