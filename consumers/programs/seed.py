"""`seed`: weak training events from a few words."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..daemons.process import Process
from ..errors import CommandError
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.shapes import Events, Example
from ..review.seeding import Seeding
from ..review.words import read_words
from ..settings.groups import Reading, Rules
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.files.address import FileAddress
from ..streams.files.appending import ExampleFile
from ..streams.opening import OpenStreams
from ..streams.options import WriteOptions
from ..streams.protocols import Sink
from .inputs import open_once, open_streams


def seed(
    config: Configuration, process: Process, words: str, posts: Address, to: Address
) -> Seeding:
    """The input flags are about the posts. Events are written, and read back, in the plain form."""
    reading = config.get(Reading)
    seeding = Seeding(read_words(words, reading.encoding))
    with closing(seeding), open_streams(config, process) as streams:
        streams.reserve(FileAddress(words))
        reader = open_once(config, process, streams, posts, Parser(reading), False)
        sink = _open_sink(streams, to)
        for earlier in _held_by(config, process, to):
            seeding.note(earlier.examples())
        while not (reader.finished or process.stop.is_set()):
            batch = reader.read(0.1)
            if events := seeding.events_for(batch.ids, batch.texts):
                sink.write(events)
            process.counters.training.outcomes["read"] += len(batch.texts)
        sink.flush()
    if not (seeding.catch.posts or process.stop.is_set()):
        raise CommandError(f"There are no posts in {posts}.")
    return seeding


def _open_sink(streams: OpenStreams, to: Address) -> Sink:
    sink = streams.sink(to, WriteOptions())
    if not isinstance(path := to.identity, Path) or (path.exists() and not path.is_file()):
        return sink
    file = ExampleFile(str(to), Reading())
    file.create()
    file.check(Example("text", label="label", weak=True))
    return file


def _held_by(config: Configuration, process: Process, to: Address) -> Iterator[Events]:
    """The events in a file or topic. A pipe's cannot be known."""
    path = to.identity
    if not to.replayable or (isinstance(path, Path) and not path.is_file()):
        return
    plain, own = config.without(Reading), Process(process.stop, process.health)
    with open_streams(plain, own) as streams:
        parser = Parser(Reading(), Classes(Rules(max_classes=10**6)))
        reader = open_once(plain, own, streams, to, parser, True)
        while not (reader.finished or process.stop.is_set()):
            yield reader.read(0.1)
