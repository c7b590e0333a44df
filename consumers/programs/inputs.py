"""What several commands open alike: a model to read, events, and a place for dead letters."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from stream_nb.internals import Snapshot

from ..daemons.process import Process
from ..errors import CommandError
from ..events.parser import Parser
from ..events.reader import EventReader
from ..model.store import FolderReader, Snapshots
from ..settings.groups import Connection, Reading, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address, parse_address
from ..streams.files.address import FileAddress
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import Network, ReadOptions, WriteOptions
from ..streams.protocols import Sink, Source

if TYPE_CHECKING:
    from ..streams.kafka.snapshots import SnapshotTopic


def open_streams(config: Configuration, process: Process) -> OpenStreams:
    group = config.get(Streaming).group
    return OpenStreams(Network(config.get(Connection), process.stop, process.health, group))


def require_files(addresses: Iterable[Address]) -> None:
    """Refuse a file that is missing now, rather than when its turn comes."""
    for address in addresses:
        if isinstance(address, FileAddress) and address.identity and not address.identity.exists():
            raise CommandError(f"Cannot read {address}: there is no such file.")


def source_key(address: Address) -> str:
    """The name under which a snapshot keeps what it knows of a source."""
    return f"topic:{address.name}" if isinstance(address, TopicAddress) else str(address.identity)


def open_snapshots(streams: OpenStreams, model: str) -> Snapshots:
    address = parse_address(model)
    if isinstance(address, TopicAddress):
        return open_snapshot_topic(streams, address)
    return FolderReader(model)


def open_snapshot_topic(streams: OpenStreams, address: Address) -> "SnapshotTopic":
    from ..streams.kafka.snapshots import SnapshotTopic

    if not isinstance(address, TopicAddress):
        raise CommandError(f"{address} is not a topic such as kafka://host:port/snapshots.")
    return streams.enter_context(closing(SnapshotTopic(address.cluster(streams.network), address)))


def newest_snapshot(config: Configuration, model: str) -> Snapshot:
    with open_streams(config, Process()) as streams:
        snapshot = open_snapshots(streams, model).newer()
    if snapshot is None:
        raise CommandError(f"There is no snapshot in {model}. Make one with: stream-nb train")
    return snapshot


def open_dead_letters(
    config: Configuration, streams: OpenStreams, default: Path | None = None
) -> Sink | None:
    """The `default` file is rotated, since nobody asked for it and so nobody clears it."""
    if given := config.get(Reading).dead_letter:
        return streams.sink(parse_address(given), WriteOptions(format="jsonl"))
    if default:
        return streams.sink(FileAddress(str(default)), WriteOptions(format="jsonl", rotate=True))
    return None


def reader_of(
    config: Configuration,
    process: Process,
    stream: str,
    source: Source,
    parser: Parser,
    dead_letters: Sink | None,
) -> EventReader:
    """A reader that the process's health and metrics know as `stream`: "training" or "posts"."""
    if (connection := config.get(Connection)).schema_registry:
        from ..events.decoders.registry import Registry

        parser.registry = Registry(connection, process.stop, process.health)
    # Posts may come from several sources at once; training sources are read in turn.
    others = process.health.sources.get(stream, []) if stream == "posts" else []
    process.health.sources[stream] = [*others, source]
    counters = process.counters.reading[stream]
    return EventReader(source, parser, process.health, counters, dead_letters)


def open_once(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    address: Address,
    parser: Parser,
    labelled: bool | None,
) -> EventReader:
    """A source that is read once, to its end unless it is a followed file."""
    streaming = structs.replace(config.get(Streaming), until_end=True)
    source = streams.source(address, ReadOptions(parser.reading, streaming, labelled))
    reader = reader_of(
        config, process, "training", source, parser, open_dead_letters(config, streams)
    )
    reader.seek({})
    return reader
