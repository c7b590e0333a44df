"""The client protocol on kafka-python."""

import contextlib
import gc
import logging
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import kafka
import msgspec
from kafka import TopicPartition, errors
from kafka.admin import OffsetSpec
from kafka.protocol.consumer import IsolationLevel
from kafka.structs import OffsetAndMetadata

from ...errors import CommandError
from ...settings.loading import suggest
from .client import TIMEOUT, Offsets, Options, OutOfRange, Polled, Refused, TopicInfo, Unavailable

_TIMEOUT_MS = int(TIMEOUT * 1000)
_DEFAULTS = (
    kafka.KafkaAdminClient.DEFAULT_CONFIG
    | kafka.KafkaProducer.DEFAULT_CONFIG
    | kafka.KafkaConsumer.DEFAULT_CONFIG
)
# Not called retriable, but they come of a rebalance or of a broker that is shutting down.
_PASSING = (errors.CommitFailedError, errors.RebalanceInProgressError, errors.UnknownBrokerIdError)


class _LastComplaint(logging.Handler):
    """A failed login or handshake raises only a timeout; its cause is in the library's log."""

    _text, _when = "", 0.0

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        signs = "Error", "Errno", "SSL", "authenticat", "DNS"
        if any(sign in message for sign in signs) and not re.search("Timeout|TimedOut", message):
            self._text, self._when = message.rpartition(">: ")[2][:300], time.monotonic()

    def recent(self) -> str:
        return self._text if time.monotonic() < self._when + 2 * TIMEOUT else ""


_complaint = _LastComplaint()
# Below WARNING the library logs passwords and payloads, so its log never joins ours.
_library_log = logging.getLogger("kafka")
_library_log.setLevel(logging.WARNING)
_library_log.addHandler(_complaint)
_library_log.propagate = False


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (errors.OffsetOutOfRangeError, errors.LogTruncationError) as error:
        raise OutOfRange(str(error)) from error
    except (errors.KafkaTimeoutError, errors.NodeNotReadyError) as error:
        raise Unavailable(_complaint.recent() or "it did not answer in time") from error
    except (errors.CorruptRecordError, errors.UnsupportedCodecError) as error:
        raise Refused(str(error)) from error  # called retriable, but the next poll would spin
    except errors.KafkaError as error:
        passing = error.retriable or isinstance(error, _PASSING)
        raise (Unavailable if passing else Refused)(str(error)) from error
    except (OSError, ValueError, AssertionError) as error:  # as for a missing certificate file
        raise Refused(str(error)) from error


class PythonClient:
    def __init__(self, servers: str, options: Options) -> None:
        self._options = {"bootstrap_servers": servers.split(",")}
        for name, value in options.items():
            if name not in _DEFAULTS:
                raise CommandError(
                    f"[kafka] {name} is not a client option. {suggest(name, _DEFAULTS)}"
                )
            self._options[name] = _typed(name, value)

    def _build(self, kind: Any, **ours: Any) -> Any:
        common = {
            "client_id": "stream-nb",
            "bootstrap_timeout_ms": _TIMEOUT_MS,
            "reconnect_backoff_max_ms": 1000,
            "metrics_enabled": False,
        }
        # A client that cannot connect would leave a thread and sockets behind, at each attempt.
        on_failure = contextlib.ExitStack()
        on_failure.callback(gc.collect)  # the library never closes a socket that was refused

        def network(**settings: Any) -> Any:
            made = _DEFAULTS["kafka_client"](**settings)
            on_failure.callback(made.close)
            return made

        config = common | ours | self._options | {"kafka_client": network}
        with _translated(), on_failure:
            built = kind(**{name: config[name] for name in config.keys() & kind.DEFAULT_CONFIG})
            on_failure.pop_all()
        return built

    def admin(self) -> "Admin":
        return Admin(self._build(kafka.KafkaAdminClient, request_timeout_ms=_TIMEOUT_MS))

    def consumer(self, topic: str, group: str | None) -> "Consumer":
        consumer = self._build(
            kafka.KafkaConsumer,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest" if group else "none",
            isolation_level="read_committed",
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1000,
            fetch_max_wait_ms=100,
            metadata_max_age_ms=10_000,
        )
        return Consumer(consumer, topic, member=group is not None)

    def producer(self, topic: str, transactional_id: str | None) -> "Producer":
        producer = self._build(
            kafka.KafkaProducer,
            transactional_id=transactional_id,
            transaction_timeout_ms=10_000,
            delivery_timeout_ms=2**31 - 1,  # an outage of any length is waited out
            batch_size=256 * 1024,
            linger_ms=2,
            max_block_ms=_TIMEOUT_MS,
        )
        ours = Producer(producer, topic)
        with _translated():
            try:
                producer.partitions_for(topic)
                if transactional_id:
                    producer.init_transactions()
            except BaseException:
                ours.close()
                raise
        return ours


def _typed(name: str, value: Any) -> Any:
    """Variables are strings, but the library wants its numbers as numbers."""
    default = _DEFAULTS[name]
    if name == "api_version":
        return tuple(map(int, value if isinstance(value, list) else str(value).split(".")))
    if name == "compression_type" and value == "none":
        return None
    if not isinstance(default, bool | int | float):
        return value
    try:
        return msgspec.convert(value, type(default), strict=False)
    except msgspec.ValidationError as error:
        raise CommandError(f"[kafka] {name}: {error}.") from None


def _committable(topic: str, offsets: Offsets) -> dict[Any, Any]:
    return {TopicPartition(topic, p): OffsetAndMetadata(at, "", -1) for p, at in offsets.items()}


class Admin:
    def __init__(self, admin: Any) -> None:
        self._admin = admin

    def describe(self, topic: str) -> TopicInfo | None:
        with _translated():
            (found,) = self._admin.describe_topics([topic])
            if found["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                return None
            if found["error_code"]:
                raise errors.for_code(found["error_code"])(topic)
        identity = uuid.UUID(str(found.get("topic_id") or uuid.UUID(int=0)))
        partitions = sorted(partition["partition_index"] for partition in found["partitions"])
        return TopicInfo(identity.hex if identity.int else "", partitions)

    def bounds(self, topic: str, partitions: list[int]) -> tuple[Offsets, Offsets]:
        def at(spec: Any) -> Offsets:
            found = self._admin.list_partition_offsets(
                {TopicPartition(topic, p): spec for p in partitions}, IsolationLevel.READ_COMMITTED
            )
            return {tp.partition: place.offset for tp, place in found.items()}

        with _translated():
            return at(OffsetSpec.EARLIEST), at(OffsetSpec.LATEST)

    def committed(self, group: str, topic: str, partitions: list[int]) -> Offsets:
        wanted = {TopicPartition(topic, partition) for partition in partitions}
        with _translated():
            found = self._admin.list_group_offsets(group)[group]
        return {tp.partition: at.offset for tp, at in found.items() if tp in wanted}

    def commit(self, group: str, topic: str, offsets: Offsets) -> None:
        with _translated():
            for error in self._admin.alter_group_offsets(
                group, _committable(topic, offsets)
            ).values():
                if error is not errors.NoError:
                    raise error(group)

    def create(self, topic: str, partitions: int, replicas: int, config: dict[str, str]) -> None:
        settings = {"num_partitions": partitions, "replication_factor": replicas, "configs": config}
        with _translated():
            self._admin.create_topics({topic: settings}, wait_for_metadata=True)

    def trim(self, topic: str, before: Offsets) -> None:
        with _translated():
            self._admin.delete_records({TopicPartition(topic, p): at for p, at in before.items()})

    def close(self) -> None:
        self._admin.close()


class Consumer(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: Any, topic: str, member: bool) -> None:
        self._consumer, self._topic = consumer, topic
        self.rebalances = 0
        self._joining = member
        if member:
            consumer.subscribe([topic], listener=self)

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.rebalances += 1
        self._joining = True

    def on_partitions_assigned(self, assigned: Any) -> None:
        self.rebalances += 1
        self._joining = False

    def assign(self, offsets: Offsets) -> None:
        self._consumer.assign([TopicPartition(self._topic, partition) for partition in offsets])
        for partition, offset in offsets.items():
            self._consumer.seek(TopicPartition(self._topic, partition), offset)

    def poll(self, timeout: float, most: int) -> Polled:
        # A join that completes between two polls is thrown away, and the group starts over.
        with _translated():
            polled = self._consumer.poll(500 if self._joining else timeout * 1000, most)
        records = [record for records in polled.values() for record in records]
        return Polled(
            [record.value for record in records],
            [record.partition for record in records],
            lambda index: records[index].offset,
            lambda index: records[index].timestamp / 1000 if records[index].timestamp > 0 else None,
            lambda index: records[index].key,
        )

    def positions(self) -> Offsets:
        # `position()` asks the broker and can block; this is what `commit()` itself reads.
        consumed = {} if self._joining else self._consumer._subscription.all_consumed_offsets()
        return {tp.partition: at.offset for tp, at in consumed.items()}

    def commit(self) -> None:
        with _translated():
            self._consumer.commit(timeout_ms=_TIMEOUT_MS / 2)

    def membership(self) -> Any:
        return self._consumer.group_metadata()

    def rewind(self) -> None:
        with _translated():
            for tp in self._consumer.assignment():
                offset = self._consumer.committed(tp, timeout_ms=_TIMEOUT_MS)
                if offset is None:
                    self._consumer.seek_to_beginning(tp)
                else:
                    self._consumer.seek(tp, offset)

    def close(self) -> None:
        with contextlib.suppress(errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=1000)


class Producer:
    def __init__(self, producer: Any, topic: str) -> None:
        self._producer, self._topic = producer, topic
        self._futures: list[Any] = []

    def send(
        self,
        values: Sequence[bytes],
        keys: Sequence[bytes | None],
        partitions: Sequence[int] | None,
    ) -> int:
        send, topic, before = self._producer.send, self._topic, len(self._futures)
        with contextlib.suppress(Unavailable), _translated():
            for value, key, partition in zip(
                values, keys, partitions or repeat(None), strict=False
            ):
                self._futures.append(send(topic, value, key, None, partition))
        return len(self._futures) - before

    def wait(self, timeout: float) -> bool:
        with contextlib.suppress(errors.KafkaTimeoutError):
            self._producer.flush(timeout)
        # flush() also returns normally after failures, so each send's own result decides.
        futures, self._futures = self._futures, [f for f in self._futures if not f.is_done]
        for future in futures:
            if future.exception:
                raise Refused(str(future.exception))
        return not self._futures

    def begin(self) -> None:
        with _translated():
            self._producer.begin_transaction()

    def commit(self, topic: str, offsets: Offsets, membership: Any) -> None:
        with _translated():
            self._producer.send_offsets_to_transaction(_committable(topic, offsets), membership)
            self._producer.commit_transaction()

    def abort(self) -> None:
        self._futures = []
        with _translated():
            self._producer.abort_transaction()

    def close(self) -> None:
        # close() begins with a flush, and if that times out it raises, now and again at exit.
        self._producer.flush = lambda timeout: None
        self._producer.close(timeout=0)
