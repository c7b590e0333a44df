"""Configures confluent-kafka's admin client, consumer and producer."""

import logging

import confluent_kafka

from .....errors import CommandError
from ...options import for_librdkafka
from ..protocols import LARGEST_REQUEST, Options
from .admin import ConfluentAdmin
from .consumer import ConfluentConsumer
from .producer import ConfluentProducer

# The library's own log would repeat, at length, what its errors tell us.
_library_log = logging.getLogger("librdkafka")
_library_log.addHandler(logging.NullHandler())
_library_log.propagate = False

_OLDEST = 0x020601  # librdkafka 2.6.1; earlier ones cannot log in to Kafka 4 with SCRAM
_COMMON = {
    "client.id": "stream-nb",
    "reconnect.backoff.max.ms": 1000,
    "socket.nagle.disable": True,
    "logger": _library_log,
}
_CONSUMING = {
    "enable.auto.commit": False,
    "isolation.level": "read_committed",
    "enable.partition.eof": True,
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "topic.metadata.refresh.interval.ms": 10_000,
}
# With group.protocol=consumer the broker sets these, and the library refuses them.
_CLASSIC_GROUP = {"session.timeout.ms": 10_000, "heartbeat.interval.ms": 1000}
_PRODUCING = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 2,
    "delivery.report.only.error": True,
    "queue.buffering.max.messages": 1_000_000,
    "message.max.bytes": LARGEST_REQUEST,
}


class ConfluentClient:
    def __init__(self, servers: str, options: Options) -> None:
        version, number = confluent_kafka.libversion()
        if number >> 8 < _OLDEST:
            raise CommandError(
                f"librdkafka {version} is too old: pip install 'confluent-kafka>=2.6.1'"
            )
        ours = {"bootstrap.servers": servers, "allow.auto.create.topics": False}
        self._for_members: dict[str, object] = {**for_librdkafka(options), **ours}
        self._options = {
            name: value
            for name, value in self._for_members.items()
            if not name.startswith("group.")
        }

    def admin(self) -> ConfluentAdmin:
        return ConfluentAdmin(_COMMON | self._options)

    def reader(self, topic: str, group: str) -> ConfluentConsumer:
        ours = {"group.id": group, "auto.offset.reset": "error"}
        return ConfluentConsumer(_COMMON | _CONSUMING | self._options | ours, topic, member=False)

    def member(self, topic: str, group: str) -> ConfluentConsumer:
        ours: dict[str, object] = {"group.id": group, "auto.offset.reset": "earliest"}
        if self._for_members.get("group.protocol") != "consumer":
            ours |= _CLASSIC_GROUP
        config = _COMMON | _CONSUMING | ours | self._for_members
        return ConfluentConsumer(config, topic, member=True)

    def producer(self, transactional_id: str | None, batch_bytes: int) -> ConfluentProducer:
        ours: dict[str, object] = {"message.timeout.ms": 0}  # an outage of any length is waited out
        if transactional_id:
            ours = {"transactional.id": transactional_id, "transaction.timeout.ms": 10_000}
        config = _COMMON | _PRODUCING | ours | self._options
        wanted = str(config.setdefault("batch.size", batch_bytes))
        if wanted.isdecimal():  # else the library says what is wrong with it
            config["batch.size"] = min(int(wanted), batch_bytes)
        return ConfluentProducer(config)
