"""What the trainer and labeller need of a source and a sink, be it a file, a pipe or a topic."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .errors import CommandError
from .messages import Batch

Positions = dict[str, dict[str, Any]]  # by file path, or "topic:NAME"

BATCH_SIZE = 2000


class Source(Protocol):
    name: str
    endless: bool  # whether it waits for more at its end

    def seek(self, positions: Positions) -> bool:
        """Go on from where `positions` say. True if they know this source."""

    def read(self, timeout: float) -> Batch:
        """What has arrived; an empty batch after `timeout` seconds, or sooner."""

    def positions(self) -> Positions:
        """Just after the last batch read."""

    def commit(self) -> None:
        """A labeller's output for all that was read is safe: do not deliver that again."""

    @property
    def caught_up(self) -> bool:
        """Whether all that was there at `seek` is read. Unless endless, nothing more comes."""

    @property
    def backlog(self) -> tuple[int, int] | None:
        """How much is read and how much waits: messages of a topic, bytes of a file."""

    def close(self) -> None: ...


class Sink(Protocol):
    name: str
    tabular: bool  # a spreadsheet's reader wants the text beside its label

    def write(self, records: Sequence[Any], partitions: list[int] | None = None) -> None:
        """`partitions` are where the records came from, so that their order can be kept."""

    def flush(self) -> None:
        """Return once all that was written is safe, or raise."""

    def close(self) -> None: ...


class Redelivery(Exception):
    """A transaction was undone, and its posts will come again."""


class Topic(NamedTuple):
    servers: str
    name: str

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.name}"


def topic_of(address: str | None) -> Topic | None:
    """The topic that an address names; None for a path or `-`."""
    if not address or not re.match(r"(?i)[a-z+]+://", address):
        return None
    if "@" in address:
        raise CommandError(
            "Credentials go in the [kafka] table or STREAM_NB_KAFKA_*, not the address."
        )
    match = re.fullmatch(r"(?i)kafka://([^/\s]+)/([\w.-]{1,249})/?", address, re.ASCII)
    if not match:
        raise CommandError(f"{address} is not of the form kafka://host:port/topic.")
    return Topic(match[1], match[2])
