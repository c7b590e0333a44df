"""Opens the source or sink at an address. Kafka's modules load only when a topic is named."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import CommandError
from .files.sink import FileSink
from .files.source import FileSource
from .settings import Connection, Reading, Streaming
from .status import Status
from .streams import BATCH_SIZE, Sink, Source, Topic, topic_of

if TYPE_CHECKING:
    from .kafka.cluster import Cluster
    from .kafka.snapshots import SnapshotTopic


class Endpoints(ExitStack):
    """Closes all that it opened."""

    def __init__(self, connection: Connection, status: Status) -> None:
        super().__init__()
        self._connection, self._status = connection, status
        self._read: set[Path | Topic] = set()

    def source(
        self,
        address: str,
        reading: Reading,
        streaming: Streaming,
        *,
        labelled: bool | None,
        partitions: list[int] | None = None,
        accept_gaps: bool = False,
        lag_group: str | None = None,
        batch_size: int = BATCH_SIZE,
        bookmark: Path | None = None,
    ) -> Source:
        """A source whose reader keeps its own position."""
        topic = self.reserve(address)
        if not topic:
            if partitions:
                raise CommandError(f"--partitions applies to a topic, and {address} is a file.")
            file = FileSource(address, reading, streaming.follow, labelled, batch_size, bookmark)
            return self.enter_context(closing(file))
        from .kafka.source import TopicSource

        source = TopicSource(
            self.cluster(topic),
            topic,
            endless=not streaming.until_end,
            partitions=partitions,
            accept_gaps=accept_gaps,
            lag_group=lag_group,
            batch_size=batch_size,
            syntax=_syntax(reading),
        )
        return self.enter_context(closing(source))

    def member(
        self, address: str, reading: Reading, streaming: Streaming, to: str, exactly_once: bool
    ) -> tuple[Source, Sink | None]:
        """A topic read as one of a consumer group; with `exactly_once`, also its sink."""
        from .kafka.group import GroupSource
        from .kafka.sink import TransactionalSink

        topic, output = self.reserve(address), topic_of(to)
        assert topic
        group = streaming.group or f"stream-nb-label.{topic.name}" + (
            f".{output.name}" if output else ""
        )
        cluster = self.cluster(topic)
        source = GroupSource(cluster, topic, group, not streaming.until_end, _syntax(reading))
        self.enter_context(closing(source))
        if not (exactly_once and output):
            return source, None
        self._refuse_loop(to)
        sink = source.transaction = TransactionalSink(self.cluster(output), output)
        return source, self.enter_context(closing(sink))

    def sink(
        self, address: str, *, append: bool = True, form: str = "auto", rotate: bool = False
    ) -> Sink:
        self._refuse_loop(address)
        topic = topic_of(address)
        if not topic:
            return self.enter_context(closing(FileSink(address, append, form, rotate)))
        from .kafka.sink import TopicSink

        return self.enter_context(closing(TopicSink(self.cluster(topic), topic)))

    def snapshot_topic(self, address: str) -> "SnapshotTopic":
        from .kafka.snapshots import SnapshotTopic

        topic = topic_of(address)
        if not topic:
            raise CommandError(f"{address} is not a topic such as kafka://host:port/snapshots.")
        return self.enter_context(closing(SnapshotTopic(self.cluster(topic), topic)))

    def cluster(self, topic: Topic) -> "Cluster":
        from .kafka.cluster import Cluster

        return Cluster(topic.servers, self._connection, self._status)

    def reserve(self, address: str) -> Topic | None:
        """Note that an address is input, so that no sink can overwrite it."""
        topic = topic_of(address)
        if address != "-":
            self._read.add(topic or Path(address).resolve())
        return topic

    def _refuse_loop(self, address: str) -> None:
        if (topic_of(address) or Path(address).resolve()) in self._read:
            raise CommandError(f"{address} is both input and output; write somewhere else.")


def _syntax(reading: Reading) -> str:
    if reading.format in ("csv", "tsv"):
        raise CommandError("A topic's messages are JSON or plain text, not CSV or TSV.")
    return "json" if reading.format == "jsonl" else reading.format
