"""A SOURCE or SINK as the user typed it, parsed once into a value that opens itself."""

import re
from collections.abc import Hashable
from typing import Protocol

from ..settings.groups import Streaming
from .files.address import FileAddress
from .kafka.address import TopicAddress
from .live.address import live_address
from .options import Network, ReadOptions, WriteOptions
from .protocols import Sink, Source


class Address(Protocol):
    """As a string it is what the user typed."""

    @property
    def identity(self) -> Hashable | None:
        """Equal for two spellings of one stream. None for a pipe, whose two ends differ."""

    @property
    def replayable(self) -> bool:
        """Whether what was read can be read again, as a training stream must be."""

    def is_endless(self, streaming: Streaming) -> bool:
        """Whether a reader with these settings waits for more at the end."""

    def source(self, options: ReadOptions, network: Network) -> Source: ...

    def sink(self, options: WriteOptions, network: Network) -> Sink: ...


def parse_address(text: str) -> Address:
    if live := live_address(text):
        return live
    if re.match(r"(?i)[a-z+]+://", text):
        return TopicAddress.parse(text)
    return FileAddress(text)
