"""Records as a source found them, a batch at a time."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

Place = dict[str, int]  # {"line": 7}, or {"partition": 0, "offset": 7}
Headers = Sequence[tuple[str, bytes | None]]


class Batch(Struct):
    """The values are a column. Every other part of a record is a function of its index, so that
    it costs nothing unless somebody asks.
    """

    # Each is a message (bytes or str, None for a tombstone), or what a table made of a row: an
    # Example or a Rejection.
    records: list[Any] = field(default_factory=list)
    place: Callable[[int], Place] = lambda index: {}
    stamp: Callable[[int], float | None] = lambda index: None  # the broker's time, in seconds
    key: Callable[[int], bytes | None] = lambda index: None
    headers: Callable[[int], Headers] = lambda index: ()
    original: Callable[[int], Any] | None = None  # a table's row, where records are not messages
    partitions: list[int] | None = None
    syntax: str = "auto"  # or "json" or "text", if the source knows
    rewritten: bool = False  # the first batch of a file that no longer fits its stored position
    read_at: float = field(default_factory=time.time)

    def where(self, index: int) -> str:
        return ", ".join(f"{name} {number}" for name, number in self.place(index).items())


class Origins(NamedTuple):
    """For each thing that is written, the record that it came from."""

    batch: Batch
    indexes: Sequence[int]

    def partitions(self) -> list[int] | None:
        partitions = self.batch.partitions
        return partitions and [partitions[index] for index in self.indexes]
