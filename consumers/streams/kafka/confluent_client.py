"""The client protocol on confluent-kafka."""

import contextlib
import logging
import time
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import confluent_kafka as ck
from confluent_kafka import KafkaError, KafkaException, TopicPartition, admin

from .client import TIMEOUT, Offsets, Options, OutOfRange, Polled, Refused, TopicInfo, Unavailable
from .options import for_librdkafka

_PASSING = {
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._RESOLVE,
    KafkaError._WAIT_COORD,
    KafkaError._MAX_POLL_EXCEEDED,
    KafkaError._ASSIGNMENT_LOST,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError._UNKNOWN_TOPIC,
    KafkaError._STATE,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.UNKNOWN_TOPIC_ID,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError.REBALANCE_IN_PROGRESS,
}

# The library's own log would repeat, at length, what its errors tell us.
_library_log = logging.getLogger("librdkafka")
_library_log.addHandler(logging.NullHandler())
_library_log.propagate = False


def _failure(error: Any) -> Exception:
    if error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError.OFFSET_OUT_OF_RANGE):
        return OutOfRange(error.str())
    return (Unavailable if error.code() in _PASSING or error.retriable() else Refused)(error.str())


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _failure(error.args[0]) from error


def _located(topic: str, offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]


class ConfluentClient:
    def __init__(self, servers: str, options: Options) -> None:
        self._options = {"bootstrap.servers": servers} | for_librdkafka(options)

    def _config(self, ours: Options) -> Options:
        common = {
            "client.id": "stream-nb",
            "reconnect.backoff.max.ms": 1000,
            "logger": _library_log,
        }
        return common | {"socket.nagle.disable": True} | ours | self._options

    def admin(self) -> "Admin":
        return Admin(self._config({}))

    def consumer(self, topic: str, group: str | None) -> "Consumer":
        config = {
            "group.id": group or "stream-nb",  # required, but only a member joins or commits
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest" if group else "error",
            "isolation.level": "read_committed",
            "enable.partition.eof": True,
            "session.timeout.ms": 10_000,
            "heartbeat.interval.ms": 1000,
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "topic.metadata.refresh.interval.ms": 10_000,
        }
        with _translated():
            return Consumer(ck.Consumer(self._config(config)), topic, member=group is not None)

    def producer(self, topic: str, transactional_id: str | None) -> "Producer":
        config: Options = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "linger.ms": 2,
            "delivery.report.only.error": True,
            "queue.buffering.max.messages": 1_000_000,
            "message.timeout.ms": 0,  # an outage of any length is waited out
        }
        if transactional_id:
            del config["message.timeout.ms"]
            config |= {"transactional.id": transactional_id, "transaction.timeout.ms": 10_000}
        with _translated():
            return Producer(self._config(config), topic)


class Admin:
    def __init__(self, config: Options) -> None:
        self._config, self._complaint = config, ""
        self._outsiders: dict[str, Any] = {}
        with _translated():
            self._admin: Any = admin.AdminClient(config | {"error_cb": self._note})

    def _note(self, error: Any) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._complaint = error.str()

    def _results(self, futures: dict[Any, Any]) -> dict[Any, Any]:
        self._admin.poll(0)
        try:
            with _translated():
                return {key: future.result() for key, future in futures.items()}
        except Unavailable as error:  # a failed login or handshake shows only as a timeout
            self._admin.poll(0)
            complaint, self._complaint = self._complaint, ""
            raise Unavailable(complaint or str(error)) from error

    def describe(self, topic: str) -> TopicInfo | None:
        futures = self._admin.describe_topics(ck.TopicCollection([topic]), request_timeout=TIMEOUT)
        error = futures[topic].exception()
        if error and error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            return None
        found = self._results(futures)[topic]
        halves = (
            found.topic_id.get_most_significant_bits(),
            found.topic_id.get_least_significant_bits(),
        )
        identity = "".join(f"{half % 2**64:016x}" for half in halves) if any(halves) else ""
        return TopicInfo(identity, sorted(partition.id for partition in found.partitions))

    def bounds(self, topic: str, partitions: list[int]) -> tuple[Offsets, Offsets]:
        def at(spec: Any) -> Offsets:
            futures = self._admin.list_offsets(
                {TopicPartition(topic, partition): spec for partition in partitions},
                isolation_level=ck.IsolationLevel.READ_COMMITTED,
                request_timeout=TIMEOUT,
            )
            return {tp.partition: place.offset for tp, place in self._results(futures).items()}

        return at(admin.OffsetSpec.earliest()), at(admin.OffsetSpec.latest())

    def committed(self, group: str, topic: str, partitions: list[int]) -> Offsets:
        wanted = [TopicPartition(topic, partition) for partition in partitions]
        with _translated():
            found = self._outsider(group).committed(wanted, TIMEOUT) if wanted else []
        return {tp.partition: tp.offset for tp in found if tp.offset >= 0}

    def commit(self, group: str, topic: str, offsets: Offsets) -> None:
        with _translated():
            self._outsider(group).commit(offsets=_located(topic, offsets), asynchronous=False)

    def _outsider(self, group: str) -> Any:
        """A consumer that never joins its group, and only reads or writes the offsets.

        The admin API's own calls for this crash the process if the group's coordinator has just
        left, as in any restart of a broker (librdkafka issue 5040).
        """
        if group not in self._outsiders:
            self._outsiders[group] = ck.Consumer(
                self._config
                | {
                    "group.id": group,
                    "enable.auto.commit": False,
                    "isolation.level": "read_uncommitted",  # or it waits for open transactions
                    "session.timeout.ms": int(TIMEOUT * 1000),  # these two bound a commit
                    "socket.timeout.ms": int(TIMEOUT * 1000),
                }
            )
        self._outsiders[group].poll(0)  # empties its queue of log lines
        return self._outsiders[group]

    def create(self, topic: str, partitions: int, replicas: int, config: dict[str, str]) -> None:
        new = admin.NewTopic(topic, partitions, replicas, config=config)
        self._results(self._admin.create_topics([new], request_timeout=30, operation_timeout=20))

    def trim(self, topic: str, before: Offsets) -> None:
        self._results(self._admin.delete_records(_located(topic, before), request_timeout=TIMEOUT))

    def close(self) -> None:
        self._admin, self._outsiders = None, {}


class Consumer:
    def __init__(self, consumer: Any, topic: str, member: bool) -> None:
        self._consumer, self._topic = consumer, topic
        self._positions: Offsets = {}
        self._errors: list[Exception] = []
        self._assigned: set[int] = set()
        self._must_join = member
        self.rebalances = 0

    def _gained(self, consumer: Any, partitions: Any) -> None:
        self.rebalances += 1
        self._assigned |= {each.partition for each in partitions}

    def _lost(self, consumer: Any, partitions: Any) -> None:
        self.rebalances += 1
        self._assigned -= {each.partition for each in partitions}
        self._positions = {p: at for p, at in self._positions.items() if p in self._assigned}

    def assign(self, offsets: Offsets) -> None:
        with _translated():
            self._consumer.assign(_located(self._topic, offsets))
        self._assigned, self._positions, self._errors = set(offsets), dict(offsets), []

    def poll(self, timeout: float, most: int) -> Polled:
        if self._errors:
            raise self._errors.pop()
        with _translated():
            if self._must_join:  # not sooner, or it would hold partitions that it does not read
                self._consumer.subscribe([self._topic], self._gained, self._lost)
                self._must_join = False
            # consume() waits for all `most`; a first message should not wait for the others.
            messages = self._consumer.consume(most, 0)
            if not messages and (first := self._consumer.poll(timeout)) is not None:
                messages = [first, *self._consumer.consume(most - 1, 0)]
        events = [message for message in messages if message.error()]
        if events:
            messages = [message for message in messages if not message.error()]
        partitions = [message.partition() for message in messages]
        last = dict(zip(partitions, messages, strict=True))
        reached = {partition: message.offset() + 1 for partition, message in last.items()}
        for event in events:
            if event.error().code() == KafkaError._PARTITION_EOF:  # past any trailing markers
                reached[event.partition()] = max(reached.get(event.partition(), 0), event.offset())
            else:
                self._errors = [_failure(event.error())]  # raised once these messages are used
        self._positions |= {p: at for p, at in reached.items() if p in self._assigned}

        def timestamp(index: int) -> float | None:
            milliseconds: int = messages[index].timestamp()[1]
            return milliseconds / 1000 if milliseconds > 0 else None

        return Polled(
            [message.value() for message in messages],
            partitions,
            lambda index: messages[index].offset(),
            timestamp,
            lambda index: messages[index].key(),
        )

    def positions(self) -> Offsets:
        return dict(self._positions)

    def commit(self) -> None:
        if self._positions:
            with _translated():
                self._consumer.commit(
                    offsets=_located(self._topic, self._positions), asynchronous=False
                )

    def membership(self) -> Any:
        return self._consumer.consumer_group_metadata()

    def rewind(self) -> None:
        with _translated():
            places = self._consumer.committed(self._consumer.assignment(), timeout=TIMEOUT)
            for place in places:
                offset = place.offset if place.offset >= 0 else ck.OFFSET_BEGINNING
                self._consumer.seek(TopicPartition(self._topic, place.partition, offset))
        self._positions = {}

    def close(self) -> None:
        self._consumer.close()


class Producer:
    def __init__(self, config: Options, topic: str) -> None:
        failures: list[str] = []

        def failed(error: Any, message: Any) -> None:  # a method would keep a dropped client alive
            if error:
                failures[:] = [error.str()]

        self._failures, self._topic = failures, topic
        self._producer: Any = ck.Producer(config | {"on_delivery": failed})
        try:
            if "transactional.id" in config:
                self._producer.init_transactions(TIMEOUT * 2)
            self._producer.list_topics(topic, TIMEOUT)  # or the first message waits a second for it
        except KafkaException:
            del self._producer  # it would go on trying, and fence the next one with its id
            raise

    def send(
        self,
        values: Sequence[bytes],
        keys: Sequence[bytes | None],
        partitions: Sequence[int] | None,
    ) -> int:
        produce, topic, taken = self._producer.produce, self._topic, 0
        with contextlib.suppress(Unavailable, BufferError), _translated():
            for value, key, partition in zip(values, keys, partitions or repeat(-1), strict=False):
                produce(topic, value, key, partition)
                taken += 1
        return taken

    def wait(self, timeout: float) -> bool:
        # With reports only for errors, flush() sleeps through its timeout in long steps.
        deadline = time.monotonic() + timeout
        with _translated():
            while (waiting := self._producer.flush(0.001)) and time.monotonic() < deadline:
                pass
        if self._failures:
            raise Refused(self._failures.pop())
        return not waiting

    def begin(self) -> None:
        with _translated():
            self._producer.begin_transaction()

    def commit(self, topic: str, offsets: Offsets, membership: Any) -> None:
        with _translated():
            self._producer.send_offsets_to_transaction(
                _located(topic, offsets), membership, TIMEOUT
            )
            self._producer.commit_transaction(TIMEOUT)

    def abort(self) -> None:
        with _translated():
            self._producer.abort_transaction(TIMEOUT)
        self._failures.clear()

    def close(self) -> None:
        self._producer.purge(blocking=False)
