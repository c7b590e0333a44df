"""The Admin protocol on kafka-python."""

import uuid

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec
from kafka.protocol.consumer import IsolationLevel

from ..protocols import Offsets, TopicInfo
from .consumer import committable
from .errors import translated


class PythonAdmin:
    def __init__(self, admin: KafkaAdminClient) -> None:
        self._admin = admin

    def describe(self, topic: str) -> TopicInfo | None:
        with translated():
            (found,) = self._admin.describe_topics([topic])
            if found["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                return None
            if found["error_code"]:
                raise errors.for_code(found["error_code"])(topic)
        topic_id = uuid.UUID(str(found.get("topic_id") or uuid.UUID(int=0)))
        leaders = {each["partition_index"]: each["leader_id"] for each in found["partitions"]}
        leaderless = [partition for partition, leader in leaders.items() if leader < 0]
        return TopicInfo(topic_id.hex if topic_id.int else "", sorted(leaders), sorted(leaderless))

    def starts(self, topic: str, partitions: list[int]) -> Offsets:
        return self._offsets(topic, partitions, OffsetSpec.EARLIEST, committed=True)

    def ends(self, topic: str, partitions: list[int], committed: bool = True) -> Offsets:
        return self._offsets(topic, partitions, OffsetSpec.LATEST, committed)

    def max_message_bytes(self, topic: str) -> int | None:
        resource = ConfigResource("topic", topic, ["max.message.bytes"])
        with translated():
            found = self._admin.describe_configs([resource], config_filter="all")
        setting = found["topic"][topic].get("max.message.bytes")  # absent if it was denied
        return int(setting["value"]) if setting else None

    def committed(self, group: str, topic: str, partitions: list[int]) -> Offsets:
        wanted = {TopicPartition(topic, partition) for partition in partitions}
        with translated():
            found = self._admin.list_group_offsets(group)[group]
        return {where.partition: at.offset for where, at in found.items() if where in wanted}

    def commit(self, group: str, topic: str, offsets: Offsets) -> None:
        with translated():
            results = self._admin.alter_group_offsets(group, committable(topic, offsets, {}))
            for error in results.values():
                if error is not errors.NoError:
                    raise error(group)

    def create(self, topic: str, partitions: int, replicas: int, config: dict[str, str]) -> None:
        settings = {"num_partitions": partitions, "replication_factor": replicas, "configs": config}
        with translated():
            self._admin.create_topics({topic: settings}, wait_for_metadata=True)

    def trim(self, topic: str, before: Offsets) -> None:
        with translated():
            self._admin.delete_records({TopicPartition(topic, p): at for p, at in before.items()})

    def close(self) -> None:
        self._admin.close()

    def _offsets(
        self, topic: str, partitions: list[int], spec: OffsetSpec, committed: bool
    ) -> Offsets:
        isolation = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        request = {TopicPartition(topic, partition): spec for partition in partitions}
        with translated():
            found = self._admin.list_partition_offsets(request, isolation)
        return {where.partition: at.offset for where, at in found.items()}
