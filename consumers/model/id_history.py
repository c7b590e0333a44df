"""Which examples a model was taught, so that repeats count once and corrections can be undone."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_nb.internals import Ledger

from ..events.classes import DROPPED, Classes
from ..events.shapes import Events

# An entry's `copies` is the number of times that the example is counted, or one of these.
FORGOTTEN = 0
AWAITED = -1  # forgotten before it came, as two partitions can be read in either order
ERASED = -2  # taken out by `erase`, and not to be learned again, whatever brings it
BARRED = -3  # the same, for one that `erase` did not find
SKIPPED = -4  # by a rollback, with the label that it had then

_PARTITION_BITS = 16


class Entry(NamedTuple):
    key: int
    time: float  # that it was weighted by, with a half-life
    order: int  # of its latest event: see `orders_of`
    label: str
    copies: int
    # A label that a file may still show, though a later event or a rollback has overruled it.
    # The entry's own label here says that a row which forgot it was rolled back.
    overruled: str | None = None

    @property
    def counted(self) -> bool:
        return self.copies > 0


class IdHistory:
    """An example is its id and text. One without an id is its text and label, and may recur."""

    def __init__(
        self, capacity: int, entries: NDArray[np.void], start: int, classes: Classes
    ) -> None:
        """`start` is how many entries had left the history before `entries`."""
        self.ledger, self._classes = Ledger(capacity, entries), classes
        self._before = start + max(len(entries) - capacity, 0)

    @property
    def recorded(self) -> int:
        """How many entries it has ever been given."""
        return self._before + self.ledger.written

    @property
    def start(self) -> int:
        """How many of those it has had to let go."""
        return self.recorded - min(self.ledger.written, self.ledger.capacity)

    def key(self, identity: str | None, text: str, label: str | None) -> int:
        return self.ledger.key(identity, text, label)

    def weak_key(self, identity: str | None, text: str) -> int:
        """A weak example has an entry of its own. Without an id it is known by its text alone."""
        return self.ledger.key(f"\0weak\0{identity or ''}", text, None)

    def get(self, key: int) -> Entry | None:
        if (found := self.ledger.get(key)) is None:
            return None
        time, order, number, overruled, copies = found
        labels = self._classes.labels
        label = labels[number] if copies > 0 or copies == SKIPPED else DROPPED
        if copies > 0 and label == DROPPED:  # it went with its class
            copies = SKIPPED
        return Entry(key, time, order, label, copies, labels[overruled - 1] if overruled else None)

    def put(self, entry: Entry) -> None:
        numbers = self._classes.numbers
        label, overruled = numbers.get(entry.label, 0), numbers.get(entry.overruled or "", -1) + 1
        self.ledger.put(entry.key, entry.time, entry.order, label, overruled, entry.copies)

    def is_erased(self, text: str) -> bool:
        """Whether `erase` has barred this text for events without an id, whatever their label."""
        entry = self.get(self.weak_key(None, text))
        return entry is not None and entry.copies in (ERASED, BARRED)

    def matches(self, identity: str | None, text: str, label: str | None) -> Iterator[Entry]:
        """The entries of a true example. Without an id, a label of None matches any class."""
        if identity:
            names: list[str | None] = [None]
        else:  # the key holds the name that the class had at the time
            names = list(dict.fromkeys([*self._classes.numbers, *self._classes.renamed]))
        for name in names:
            entry = self.get(self.key(identity, text, name))
            if entry and (identity or label is None or label == (entry.label or name)):
                yield entry

    def counted(self, identity: str | None, text: str, label: str | None) -> Entry | None:
        return next((entry for entry in self.matches(identity, text, label) if entry.counted), None)


def orders_of(events: Events, source: str) -> NDArray[np.uint64]:
    """Each event's Kafka timestamp in milliseconds, and below it a few bits for its partition.

    A file's events get 0, as they have no order but that of reading.
    """
    batch = events.batch
    if not batch.partitions:
        return np.zeros(len(events.texts), np.uint64)
    seconds = np.nan_to_num(np.array(list(map(batch.stamp, events.origins)), float))
    partitions = np.array(batch.partitions, np.uint64)[events.origins]
    topic = np.uint64(zlib.crc32(source.rpartition("/")[2].encode()) % 2 ** (_PARTITION_BITS - 1))
    milliseconds = np.rint(seconds * 1000).clip(1, 2**47).astype(np.uint64)
    orders: NDArray[np.uint64] = milliseconds << _PARTITION_BITS
    orders |= (topic + partitions) % 2**_PARTITION_BITS
    return orders


def is_later(order: int, than: int) -> bool:
    """Whether an event that was read earlier was in fact sent later, to another partition.

    Within a partition the offsets decide, and those are read in order.
    """
    other_partition = (order ^ than) % 2**_PARTITION_BITS != 0
    return bool(than) and other_partition and order > than
