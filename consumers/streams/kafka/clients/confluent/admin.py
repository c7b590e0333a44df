"""The Admin protocol on confluent-kafka."""

import contextlib
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from typing import TypeVar

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, OffsetSpec

from ..errors import Denied, Unavailable
from ..protocols import TIMEOUT, Offsets, TopicInfo
from .consumer import located
from .errors import translated

Key = TypeVar("Key")
Result = TypeVar("Result")


class ConfluentAdmin:
    def __init__(self, config: dict[str, object]) -> None:
        self._config, self._complaint = config, ""
        self._offset_clients: dict[str, Consumer] = {}  # by group
        with translated():
            self._admin: AdminClient = AdminClient(config | {"error_cb": self._note})

    def describe(self, topic: str) -> TopicInfo | None:
        futures = self._admin.describe_topics(TopicCollection([topic]), request_timeout=TIMEOUT)
        error = futures[topic].exception()
        if error and error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            return None
        found = self._results(futures)[topic]
        uuid = found.topic_id
        halves = uuid.get_most_significant_bits(), uuid.get_least_significant_bits()
        return TopicInfo(
            "".join(f"{half % 2**64:016x}" for half in halves) if any(halves) else "",
            sorted(each.id for each in found.partitions),
            sorted(each.id for each in found.partitions if not each.leader or each.leader.id < 0),
        )

    def starts(self, topic: str, partitions: list[int]) -> Offsets:
        return self._offsets(topic, partitions, OffsetSpec.earliest(), committed=True)

    def ends(self, topic: str, partitions: list[int], committed: bool = True) -> Offsets:
        return self._offsets(topic, partitions, OffsetSpec.latest(), committed)

    def max_message_bytes(self, topic: str) -> int | None:
        request = [ConfigResource("topic", topic)]
        try:
            found = self._results(self._admin.describe_configs(request, request_timeout=TIMEOUT))
        except Denied:
            return None
        setting = found[request[0]].get("max.message.bytes")
        return int(setting.value) if setting else None

    def committed(self, group: str, topic: str, partitions: list[int]) -> Offsets:
        wanted = [TopicPartition(topic, partition) for partition in partitions]
        with self._offset_client(group, topic) as client:
            found = client.committed(wanted, TIMEOUT) if wanted else []
        return {each.partition: each.offset for each in found if each.offset >= 0}

    def commit(self, group: str, topic: str, offsets: Offsets) -> None:
        with self._offset_client(group, topic) as client:
            client.commit(offsets=located(topic, offsets), asynchronous=False)

    def create(self, topic: str, partitions: int, replicas: int, config: dict[str, str]) -> None:
        new = NewTopic(topic, partitions, replicas, config=config)
        self._results(self._admin.create_topics([new], request_timeout=30, operation_timeout=20))

    def trim(self, topic: str, before: Offsets) -> None:
        self._results(self._admin.delete_records(located(topic, before), request_timeout=TIMEOUT))

    def close(self) -> None:
        self._admin, self._offset_clients = None, {}

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._complaint = error.str()

    def _results(self, futures: Mapping[Key, Future[Result]]) -> dict[Key, Result]:
        self._admin.poll(0)
        try:
            with translated():
                return {key: future.result() for key, future in futures.items()}
        except Unavailable as error:  # a failed login or handshake shows only as a timeout
            self._admin.poll(0)
            complaint, self._complaint = self._complaint, ""
            raise Unavailable(complaint or str(error)) from error

    def _offsets(
        self, topic: str, partitions: list[int], spec: OffsetSpec, committed: bool
    ) -> Offsets:
        isolation = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        futures = self._admin.list_offsets(
            {TopicPartition(topic, partition): spec for partition in partitions},
            isolation_level=isolation,
            request_timeout=TIMEOUT,
        )
        return {where.partition: at.offset for where, at in self._results(futures).items()}

    @contextlib.contextmanager
    def _offset_client(self, group: str, topic: str) -> Iterator[Consumer]:
        """A consumer that never joins its group, and only reads or writes the offsets.

        The admin API's own calls for this crash the process if the group's coordinator has just
        left, as in any restart of a broker (librdkafka issue 5040).
        """
        client = self._offset_clients.get(group)
        if client is None:
            ours = {
                "group.id": group,
                "enable.auto.commit": False,
                "isolation.level": "read_uncommitted",  # or it waits for open transactions
                "session.timeout.ms": int(TIMEOUT * 1000),  # these two bound a commit
                "socket.timeout.ms": int(TIMEOUT * 1000),
            }
            with translated():
                client = self._offset_clients[group] = Consumer(self._config | ours)
            with contextlib.suppress(KafkaException):  # so that a denial shows within a second
                client.committed([TopicPartition(topic, 0)], 0.7)
        _raise_if_denied(client)
        try:
            with translated():
                yield client
        except Unavailable:
            _raise_if_denied(client)
            raise


def _raise_if_denied(client: Consumer) -> None:
    """Requests for a denied group only time out; the cause comes as an event, among log lines."""
    while (event := client.poll(0)) is not None:
        if denied := event.error() and Denied.found_in(event.error().name()):
            raise denied
