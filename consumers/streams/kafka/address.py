"""kafka://host:port/topic. The client libraries load only when a topic is opened."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from ...errors import CommandError
from ...settings.groups import Streaming
from ..options import Network, ReadOptions, WriteOptions
from ..protocols import Sink, Source

if TYPE_CHECKING:
    from .cluster import Cluster


@dataclass(frozen=True)
class TopicAddress:
    servers: str
    name: str

    replayable = True

    @classmethod
    def parse(cls, text: str) -> Self:
        if "@" in text:
            raise CommandError(
                "Credentials go in the [kafka] table or STREAM_NB_KAFKA_*, not the address."
            )
        match = re.fullmatch(r"(?i)kafka://([^/\s]+)/([\w.-]{1,249})/?", text, re.ASCII)
        if not match or match[2] in (".", ".."):
            raise CommandError(f"{text} is not of the form kafka://host:port/topic.")
        return cls(match[1], match[2])

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.name}"

    @property
    def identity(self) -> Self:
        return self

    @property
    def is_template(self) -> bool:
        """Whether it stands for one topic for each label. `parse` never gives such an address."""
        return "{label}" in self.name

    def is_endless(self, streaming: Streaming) -> bool:
        return not streaming.until_end

    def cluster(self, network: Network) -> "Cluster":
        from .cluster import Cluster

        return Cluster(self.servers, network)

    def source(self, options: ReadOptions, network: Network) -> Source:
        from .group import GroupSource
        from .source import TopicSource

        if options.reading.format in ("csv", "tsv"):
            raise CommandError("A topic's messages are JSON or plain text, not CSV or TSV.")
        kind = GroupSource if options.member_of else TopicSource
        return kind(self.cluster(network), self, options)

    def sink(self, options: WriteOptions, network: Network) -> Sink:
        from .sink import TopicSink
        from .transactions import TransactionalTopicSink

        kind = TransactionalTopicSink if options.transactional else TopicSink
        return kind(self.cluster(network), self, options)
