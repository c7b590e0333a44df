"""The little that is needed of a Kafka client library. One module for each implements it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

Offsets = dict[int, int]  # by partition
Options = dict[str, Any]

TIMEOUT = 4.0  # seconds for any one request, so that a stop is never held up for long


class Unavailable(Exception):
    """The broker did not answer, or asks to try again."""


class Refused(Exception):
    """The broker or the client said no, and will again."""


class OutOfRange(Exception):
    """The offset to read from is not in the partition."""


class TopicInfo(NamedTuple):
    id: str  # in hexadecimal; empty if the broker has none
    partitions: list[int]


class Polled(NamedTuple):
    """Columns for what every message needs, and functions of the index for the rest."""

    values: list[bytes | None]
    partitions: list[int]
    offset: Callable[[int], int]
    timestamp: Callable[[int], float | None]
    key: Callable[[int], bytes | None]


class Admin(Protocol):
    def describe(self, topic: str) -> TopicInfo | None: ...

    def bounds(self, topic: str, partitions: list[int]) -> tuple[Offsets, Offsets]:
        """The first offsets, and the ends as a reader of committed messages sees them."""

    def committed(self, group: str, topic: str, partitions: list[int]) -> Offsets: ...

    def commit(self, group: str, topic: str, offsets: Offsets) -> None: ...

    def create(
        self, topic: str, partitions: int, replicas: int, config: dict[str, str]
    ) -> None: ...

    def trim(self, topic: str, before: Offsets) -> None: ...

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads one topic: as a member if it was given a group, else from assigned offsets."""

    rebalances: int  # grows whenever partitions come or go

    def assign(self, offsets: Offsets) -> None: ...

    def poll(self, timeout: float, most: int) -> Polled: ...

    def positions(self) -> Offsets:
        """The next offset of each assigned partition, past transaction markers and gaps.

        A member has none while its group rebalances.
        """

    def commit(self) -> None:
        """Commit `positions` for the group."""

    def membership(self) -> Any:
        """What a transaction needs to commit offsets on this member's behalf."""

    def rewind(self) -> None:
        """Go back to the group's committed offsets."""

    def close(self) -> None: ...


class Producer(Protocol):
    """Writes one topic. A transactional one is ready for `begin` once it is constructed."""

    def send(
        self,
        values: Sequence[bytes],
        keys: Sequence[bytes | None],
        partitions: Sequence[int] | None,
    ) -> int:
        """How many it took. It stops early if its queue is full or the topic cannot be found."""

    def wait(self, timeout: float) -> bool:
        """Whether all that was sent is acknowledged. Raises Refused if any of it failed."""

    def begin(self) -> None: ...

    def commit(self, topic: str, offsets: Offsets, membership: Any) -> None: ...

    def abort(self) -> None: ...

    def close(self) -> None: ...


class Client(Protocol):
    def admin(self) -> Admin: ...

    def consumer(self, topic: str, group: str | None) -> Consumer: ...

    def producer(self, topic: str, transactional_id: str | None) -> Producer: ...
