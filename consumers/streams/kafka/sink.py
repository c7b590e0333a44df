"""A topic as a sink, plain or in transactions."""

import time
import uuid
import zlib
from collections.abc import Callable, Sequence
from concurrent import futures
from functools import partial
from typing import Any

import msgspec

from ...daemons.threads import in_background
from ...errors import CommandError, Stopped
from ..options import WriteOptions
from ..protocols import GroupOffsets, TransactionAborted
from ..records import Origins
from .address import TopicAddress
from .client import TIMEOUT, Producer, Refused, Unavailable
from .cluster import Cluster
from .watch import Watch

LARGEST_RECORD = 1_000_000  # just under what clients and brokers take by default

_MOST_IN_FLIGHT = 32 * 2**20  # bytes; neither client bounds this well
_GRACE = 3.0  # seconds that a stop still waits for acknowledgements
_encode = msgspec.json.Encoder().encode


class TopicSink:
    tabular = False

    def __init__(self, cluster: Cluster, topic: TopicAddress, options: WriteOptions) -> None:
        self.name, self._cluster, self._options = str(topic), cluster, options
        # The group's generation fences a member that was replaced, so any unique id will do.
        transactional_id = f"stream-nb-{uuid.uuid4().hex}" if options.transactional else None
        self._watch = Watch(cluster, topic)
        self._partitions = len(self._watch.view.ends)
        self._in_flight = 0
        self._deadline: float | None = None
        self._new_producer = lambda: cluster.client.producer(topic.name, transactional_id)
        self._producer: Producer = cluster.connect(self._new_producer)

    def write(self, records: Sequence[Any], origins: Origins | None = None) -> None:
        """Records are keyed by id, so that all events of one example stay in order."""
        values = list(map(_encode, records))
        if max(map(len, values), default=0) > LARGEST_RECORD:
            values = list(map(_shortened, records, values))
        try:
            keys = [record.id.encode() for record in records]
        except AttributeError:
            keys = list(map(_key, records))
        partitions = origins.partitions() if origins and self._options.keep_order else None
        if partitions and max(partitions) >= self._partitions:
            partitions = [partition % self._partitions for partition in partitions]
        self.send(values, keys, partitions)

    def send(
        self, values: Sequence[bytes], keys: Sequence[bytes | None], partitions: list[int] | None
    ) -> None:
        self._in_flight += sum(map(len, values)) + 500 * len(values)  # with its bookkeeping
        try:
            while (taken := self._producer.send(values, keys, partitions)) < len(values):
                values, keys = values[taken:], keys[taken:]
                partitions = partitions and partitions[taken:]
                self._keep_waiting()
                if self._producer.wait(0.25) and not taken:  # so its queue is not the cause
                    time.sleep(0.25)
        except (Refused, Unavailable) as error:
            raise self._failure(error) from None
        if self._in_flight > _MOST_IN_FLIGHT:
            self.flush()

    def flush(self) -> None:
        try:
            while not self._producer.wait(0.25):
                self._keep_waiting()
        except (Refused, Unavailable) as error:
            raise self._failure(error) from None
        self._in_flight = 0

    def close(self) -> None:
        self._watch.close()
        self._producer.close()

    def _keep_waiting(self) -> None:
        self._cluster.health.beat()
        self._watch.require_same_topic()
        if self._cluster.stop.is_set():
            self._deadline = self._deadline or time.monotonic() + _GRACE
            if time.monotonic() > self._deadline:
                raise Stopped

    def _failure(self, error: Exception) -> Exception:
        return CommandError(f"Cannot write to {self.name}: {self._cluster.diagnose(error)}.")


class TransactionalTopicSink(TopicSink):
    _MOST_FAILURES = 20  # in a row, with the broker reachable
    _LONGEST = 15.0  # seconds; by then the broker has given a transaction up

    def __init__(self, cluster: Cluster, topic: TopicAddress, options: WriteOptions) -> None:
        super().__init__(cluster, topic, options)
        self.in_transaction = False
        self._failures = 0
        self._began = 0.0

    def write(self, records: Sequence[Any], origins: Origins | None = None) -> None:
        self._begin()
        super().write(records, origins)

    def commit(self, offsets: GroupOffsets) -> None:
        topic, positions, membership, _ = offsets
        self._begin()
        self.flush()
        try:
            _in_time(partial(self._producer.commit, topic, positions, membership))
        except (Refused, Unavailable) as error:
            raise self._failure(error) from None
        self.in_transaction, self._failures = False, 0

    def _begin(self) -> None:
        if not self.in_transaction:
            try:
                self._producer.begin()
            except (Refused, Unavailable) as error:
                raise self._failure(error) from None
            self.in_transaction, self._began = True, time.monotonic()

    def _keep_waiting(self) -> None:
        super()._keep_waiting()
        if time.monotonic() > self._began + self._LONGEST:
            raise Unavailable("its output was not acknowledged in time")

    def _failure(self, error: Exception) -> Exception:
        """Undo the transaction. If it did commit after all, the committed offsets will show it."""
        self._failures += self._watch.reachable
        if self._failures > self._MOST_FAILURES:
            return super()._failure(error)
        try:
            _in_time(self._producer.abort)
        except (Refused, Unavailable):
            self._producer.close()
            self._producer = self._cluster.persist(self._new_producer)  # its start ends the old one
        self.in_transaction = False
        # A member learns only from its next heartbeat that it was replaced.
        self._cluster.stop.wait(0.1 * self._failures)
        return TransactionAborted(str(error))


def _in_time(call: Callable[[], None]) -> None:
    """Either client can lose a transaction's request to a broker's restart, and wait for ever."""
    done = in_background(call, "transaction")
    if not futures.wait([done], TIMEOUT).done:
        raise Unavailable("it did not answer in time")
    done.result()


def _key(record: Any) -> bytes | None:
    if identity := getattr(record, "id", None):
        return str(identity).encode()
    text = getattr(record, "text", None)  # without an id, an example is known by its text
    return None if text is None else b"%08x" % zlib.crc32(text.encode())


def _shortened(record: Any, value: bytes) -> bytes:
    """A huge post must not block its partition, so its answer drops the optional parts."""
    for name in ("original", "explanation", "text"):
        if len(value) > LARGEST_RECORD and hasattr(record, "reason") and hasattr(record, name):
            record = msgspec.structs.replace(record, **{name: None})
            value = _encode(record)
    return value
