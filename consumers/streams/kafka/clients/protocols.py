"""The little that is needed of a Kafka client library. Each library has a folder beside this."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ...records import Headers
from ..position import LastRecord

Offsets = dict[int, int]  # by partition
LastRecords = dict[int, LastRecord]  # by partition
Options = dict[str, str | bool | int | float | list[int]]

TIMEOUT = 4.0  # seconds for any one request, so that a stop is never held up for long
LARGEST_REQUEST = 32 * 2**20  # bytes; so high that the topic's own limit decides


class TopicInfo(NamedTuple):
    id: str  # in hexadecimal; empty if the broker has none
    partitions: list[int]
    leaderless: list[int]


class Polled(NamedTuple):
    """Columns for what every record needs, and functions of the index for the rest."""

    values: list[bytes | None]
    partitions: list[int]
    offset: Callable[[int], int]
    timestamp: Callable[[int], float | None]
    key: Callable[[int], bytes | None]
    headers: Callable[[int], Headers]


class Outgoing(NamedTuple):
    """Records to send, as columns. Where a column is None, the library's default applies."""

    values: Sequence[bytes]
    keys: Sequence[bytes | None]
    partitions: Sequence[int] | None = None
    headers: Sequence[Headers] | None = None
    timestamps: Sequence[int | None] | None = None  # in milliseconds

    def after(self, count: int) -> "Outgoing":
        return Outgoing._make(column and column[count:] for column in self)


class Membership(NamedTuple):
    """What a transaction needs in order to commit offsets on a member's behalf."""

    group: str
    metadata: object  # the library's proof that the member owns its partitions
    last_records: LastRecords


class Admin(Protocol):
    def describe(self, topic: str) -> TopicInfo | None: ...

    def starts(self, topic: str, partitions: list[int]) -> Offsets: ...

    def ends(self, topic: str, partitions: list[int], committed: bool = True) -> Offsets:
        """If `committed`, an open transaction's first offset counts as the end."""

    def max_message_bytes(self, topic: str) -> int | None:
        """The largest batch that the topic takes; None if we may not read its settings."""

    def committed(self, group: str, topic: str, partitions: list[int]) -> Offsets: ...

    def commit(self, group: str, topic: str, offsets: Offsets) -> None: ...

    def create(
        self, topic: str, partitions: int, replicas: int, config: dict[str, str]
    ) -> None: ...

    def trim(self, topic: str, before: Offsets) -> None: ...

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads one topic, as a member of a group or from assigned offsets."""

    rebalances: int  # grows whenever partitions come or go

    def assign(self, offsets: Offsets, last_records: LastRecords) -> None:
        """A partition with a last record is read from just after it, rather than from its offset.

        `poll` then raises Truncated if the log no longer holds that record.
        """

    def assignment(self) -> set[int]: ...

    def poll(self, timeout: float, most: int) -> Polled: ...

    def has_fetched(self, partition: int) -> bool:
        """Whether its leader has answered since `assign`, so that a truncation would be known."""

    def positions(self) -> Offsets:
        """The next offset of each assigned partition, past transaction markers and gaps.

        A member has none while its group rebalances.
        """

    def last_records(self) -> LastRecords: ...

    def commit(self) -> None:
        """Commit `positions` for the group."""

    def group_metadata(self) -> object: ...

    def rewind(self) -> None:
        """Go back to the group's committed offsets, or further if the log was cut before them."""

    def close(self) -> None: ...


class Producer(Protocol):
    """A transactional one is ready for `begin` once it is constructed."""

    def prepare(self, topic: str) -> None:
        """Look up a topic's leaders now, so that its first record need not wait for that."""

    def send(self, topic: str, records: Outgoing) -> int:
        """How many it took. It stops early if its queue is full or the topic cannot be found."""

    def wait(self, timeout: float) -> bool:
        """Whether all that was sent is acknowledged. Raises Refused if any of it failed."""

    def begin(self) -> None: ...

    def commit(self, topic: str, offsets: Offsets, membership: Membership) -> None: ...

    def abort(self) -> None: ...

    def close(self) -> None: ...


class Client(Protocol):
    def admin(self) -> Admin: ...

    def reader(self, topic: str, group: str) -> Consumer:
        """It never joins `group`, and needs no ACL for it. A library may insist on a name."""

    def member(self, topic: str, group: str) -> Consumer: ...

    def producer(self, transactional_id: str | None, batch_bytes: int) -> Producer: ...


def leader_epoch(last_records: LastRecords, partition: int, position: int) -> int:
    """The epoch to commit with a position, by which the next reader sees a truncation, or -1.

    A transaction marker after the last record may belong to a later epoch, which nobody reports.
    """
    last = last_records.get(partition)
    return last.leader_epoch if last and last.offset + 1 == position else -1
