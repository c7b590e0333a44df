"""What the daemons need of a source and a sink, be it a file, a pipe, a topic or a platform."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from .records import Batch, Origins

BATCH_SIZE = 2000


@runtime_checkable
class Position(Protocol):
    """How far a source has been read. Each kind of source has its own type, a msgspec Struct."""

    def describe(self) -> str:
        """For people, as in "line 720"."""


Positions = dict[str, Position]  # by a file's path, or "topic:NAME"


class Backlog(NamedTuple):
    read: int
    waiting: int
    unit: str  # "messages" of a topic, or "bytes" of a file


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
    def backlog(self) -> Backlog | None:
        """None where it cannot be known, as for a pipe."""

    def close(self) -> None: ...


class Sink(Protocol):
    name: str
    tabular: bool  # a spreadsheet's reader wants the text beside its label

    def write(self, records: Sequence[Any], origins: Origins | None = None) -> None:
        """`records` are Structs, JSON that is already encoded (`Raw`), or for a table dicts.

        A training file takes only Examples. A topic takes what it can keep from their `origins`.
        """

    def flush(self) -> None:
        """Return once all that was written is safe, or raise."""

    def close(self) -> None: ...


class GroupOffsets(NamedTuple):
    """How far one member of a consumer group has read, for a transaction to commit."""

    topic: str
    offsets: dict[int, int]  # by partition
    membership: object  # the client's proof that the member owned these partitions
    moved: bool  # since the last commit


@runtime_checkable
class TransactionalSource(Source, Protocol):
    def offsets(self) -> GroupOffsets: ...

    def mark_committed(self) -> None:
        """A transaction has committed `offsets`."""

    def rewind(self) -> None:
        """A transaction was aborted: go back to the committed offsets."""


@runtime_checkable
class TransactionalSink(Sink, Protocol):
    in_transaction: bool

    def commit(self, offsets: GroupOffsets) -> None:
        """Commit what was written together with these offsets, or raise TransactionAborted."""


class TransactionAborted(Exception):
    """Nothing of the transaction counts, and its posts must be read again."""
