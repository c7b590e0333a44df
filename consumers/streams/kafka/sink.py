"""A topic as a sink; or one topic for each label, all through one producer."""

import contextlib
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import CommandError, Stopped
from ..options import WriteOptions
from ..records import Origins
from . import acls
from .address import TopicAddress
from .clients.errors import Refused, Unavailable
from .clients.protocols import Outgoing, Producer
from .cluster import Cluster
from .monitor import Monitor, WatchedTopic
from .outgoing import outgoing, refuse_too_large

_LARGEST_RECORD = 1_000_000  # bytes; just under what readers and brokers take by default
_MOST_IN_FLIGHT = 32 * 2**20  # bytes; neither client bounds this well
_BOOKKEEPING = 500  # bytes that a client holds for each record, beside its value
_GRACE = 3.0  # seconds that a stop still waits for acknowledgements


class _Destination(NamedTuple):
    topic: WatchedTopic
    limit: int | None  # its max.message.bytes, if we may read that

    @property
    def room(self) -> int:
        """For a batch or a single value. The rest of the limit is left for keys and framing."""
        margin = max((self.limit or 0) // 25, 700)
        return min(max(self.limit - margin, 1), _LARGEST_RECORD) if self.limit else _LARGEST_RECORD


class TopicSink:
    """At an address with `{label}` it has no topic of its own, and only serves its siblings."""

    tabular = False

    def __init__(
        self,
        cluster: Cluster,
        address: TopicAddress,
        options: WriteOptions,
        transactional_id: str | None = None,
    ) -> None:
        self.name, self._cluster, self._address = str(address), cluster, address
        self._options, self._transactional_id = options, transactional_id
        self._destinations: dict[str, _Destination] = {}
        self._batch_bytes = _LARGEST_RECORD
        self._in_flight = 0
        self._stop_deadline: float | None = None
        self._monitor = Monitor(cluster)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._monitor.close)
            if not address.is_template:
                self._destinations[address.name] = self._look_up(address)
            self._producer = cluster.connect(self._new_producer)
            on_failure.pop_all()

    def write(self, records: Sequence[object], origins: Origins | None = None) -> None:
        self.write_to(self._address, records, origins)

    def sibling(self, address: TopicAddress) -> "Sibling":
        """A sink for another topic of this cluster, which shares the producer and transaction."""
        if address.name not in self._destinations:
            self._destinations[address.name] = self._look_up(address)
            with contextlib.suppress(Unavailable, Refused):  # then the first send does it
                self._producer.prepare(address.name)
        return Sibling(self, address)

    def write_to(
        self, address: TopicAddress, records: Sequence[object], origins: Origins | None
    ) -> None:
        if not records:
            return
        if self.room < self._batch_bytes:  # a producer has one batch size for all its topics
            self._shrink_batches()
        destination = self._destinations[address.name]
        destination.topic.require_same_topic()
        # The topic's limit applies after compression, so then we cannot tell what will fit.
        largest = _LARGEST_RECORD if self._cluster.compresses else destination.room
        count = len(destination.topic.view.partitions)
        encoded = outgoing(records, origins, self._options, count, largest)
        if destination.limit and origins and not self._cluster.compresses:
            refuse_too_large(encoded, origins, address, destination.limit)
        self.send(address, encoded)

    def send(self, address: TopicAddress, records: Outgoing) -> None:
        self._in_flight += sum(map(len, records.values)) + _BOOKKEEPING * len(records.values)
        with self._writing():
            while (taken := self._producer.send(address.name, records)) < len(records.values):
                records = records.after(taken)
                self._keep_waiting()
                if self._producer.wait(0.25) and not taken:  # so its queue is not the cause
                    time.sleep(0.25)
        if self._in_flight > _MOST_IN_FLIGHT:
            self.flush()

    def flush(self) -> None:
        with self._writing():
            while not self._producer.wait(0.25):
                self._keep_waiting()
        self._require_same_topics()
        self._in_flight = 0

    @property
    def room(self) -> int:
        """The bytes that fit in one batch, in each topic that is open."""
        return min((each.room for each in self._destinations.values()), default=_LARGEST_RECORD)

    def close(self) -> None:
        self._monitor.close()
        self._producer.close()

    def _look_up(self, address: TopicAddress) -> _Destination:
        topic, monitor = self._monitor.watch(address, "WRITE"), self._monitor
        try:
            limit = monitor.ask(lambda admin: admin.max_message_bytes(address.name))
        except Refused:  # not every service that speaks Kafka's protocol has this request
            limit = None
        except Unavailable:
            limit = self._cluster.persist(
                lambda: monitor.ask(lambda admin: admin.max_message_bytes(address.name))
            )
        return _Destination(topic, limit)

    def _shrink_batches(self) -> None:
        self.flush()
        self._replace_producer()

    def _replace_producer(self) -> None:
        self._producer.close()
        self._producer = self._cluster.persist(self._new_producer)

    def _new_producer(self) -> Producer:
        self._batch_bytes = self.room
        with self._access(), contextlib.ExitStack() as on_failure:
            producer = self._cluster.client.producer(self._transactional_id, self._batch_bytes)
            on_failure.callback(producer.close)
            for name in self._destinations:
                producer.prepare(name)
            on_failure.pop_all()
        return producer

    def _access(self) -> contextlib.AbstractContextManager[None]:
        return acls.needing(
            topic=acls.on_topic("WRITE", self._address.name),
            transactional=acls.on_transactional_ids(self._cluster.transactional_prefix),
            cluster="the ACL IDEMPOTENT_WRITE on the cluster, or WRITE on a topic",
        )

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._access():
                yield
        except (Refused, Unavailable) as error:
            self._require_same_topics()
            raise self._too_large(error) or self._failure(error) from None

    def _require_same_topics(self) -> None:
        for destination in self._destinations.values():
            destination.topic.require_same_topic()

    def _keep_waiting(self) -> None:
        cluster = self._cluster
        cluster.health.beat()
        self._require_same_topics()
        if cluster.stop.is_set():
            self._stop_deadline = self._stop_deadline or cluster.clock() + _GRACE
            if cluster.clock() > self._stop_deadline:
                raise Stopped

    def _too_large(self, error: Exception) -> CommandError | None:
        if not re.search("(?i)too.?large", str(error)):
            return None
        if all(destination.limit for destination in self._destinations.values()):
            advice = "Raise that, or restart if it was lowered just now"
        else:
            advice = "Grant DESCRIBE_CONFIGS on the topic, so that batches can be cut to fit"
        return CommandError(
            f"Cannot write to {self.name}: a record or batch is larger than the topic's "
            f"max.message.bytes. {advice}."
        )

    def _failure(self, error: Exception) -> Exception:
        return CommandError(f"Cannot write to {self.name}: {self._cluster.diagnose(error)}.")


class Sibling:
    """Its parent's `flush`, `commit` and `close` cover it."""

    tabular = False

    def __init__(self, parent: TopicSink, address: TopicAddress) -> None:
        self.name, self._parent, self._address = str(address), parent, address

    def write(self, records: Sequence[object], origins: Origins | None = None) -> None:
        self._parent.write_to(self._address, records, origins)

    def flush(self) -> None:
        self._parent.flush()

    def close(self) -> None:
        pass
