"""How far a topic has been read."""

from typing import NamedTuple

from msgspec import Struct, field

from ...errors import CommandError
from ..protocols import Positions


class LastRecord(NamedTuple):
    """The last record that was read of a partition.

    Each new leader has a higher epoch. So if the log has this offset with this epoch, it has the
    very record that we read, and all those before it.
    """

    offset: int
    leader_epoch: int


class TopicPosition(Struct, frozen=True):
    topic_id: str | None  # shows that a topic was recreated under the same name
    offsets: dict[int, int]  # the next to read, by partition
    last_records: dict[int, LastRecord] = field(default_factory=dict)  # by partition

    def describe(self) -> str:
        return ", ".join(f"partition {partition}: {at:,}" for partition, at in self.offsets.items())

    def merged_with(self, others: Positions, key: str, model: str) -> "TopicPosition":
        """The position of the sum of two models. They must not have read the same partition."""
        other = others.get(key)
        if not isinstance(other, TopicPosition):
            return self
        if other.topic_id != self.topic_id:
            raise CommandError(f"{model} read another {key}: the topic was recreated in between.")
        if both := sorted(other.offsets.keys() & self.offsets.keys()):
            shared = ", ".join(map(str, both))
            raise CommandError(
                f"{model} overlaps another model: both have read {key}, partition {shared}."
            )
        return TopicPosition(
            self.topic_id, other.offsets | self.offsets, other.last_records | self.last_records
        )
