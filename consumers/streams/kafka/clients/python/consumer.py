"""The Consumer protocol on kafka-python."""

import contextlib
from collections.abc import Collection

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord
from kafka.structs import OffsetAndMetadata

from ...position import LastRecord
from ..protocols import TIMEOUT, LastRecords, Offsets, Polled, leader_epoch
from .errors import translated
from .internals import consumed_offsets, keep_finished_joins, seek_with_epoch


def committable(
    topic: str, offsets: Offsets, last_records: LastRecords
) -> dict[TopicPartition, OffsetAndMetadata]:
    return {
        TopicPartition(topic, p): OffsetAndMetadata(at, "", leader_epoch(last_records, p, at))
        for p, at in offsets.items()
    }


class PythonConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: KafkaConsumer, topic: str, member: bool) -> None:
        self.rebalances = 0
        self._consumer, self._topic = consumer, topic
        self._joining = member
        self._last_records: LastRecords = {}
        self._checked_epochs: dict[int, int] = {}  # by partition: the newest that was checked
        if member:
            keep_finished_joins(consumer)
            consumer.subscribe([topic], listener=self)

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.rebalances += 1
        self._joining, self._last_records = True, {}

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self.rebalances += 1
        self._joining, self._last_records = False, {}

    def assign(self, offsets: Offsets, last_records: LastRecords) -> None:
        self._consumer.assign([self._located(partition) for partition in offsets])
        self._last_records, self._checked_epochs = dict(last_records), {}
        for partition, offset in offsets.items():
            if last := last_records.get(partition):
                self._seek_after(partition, last)
            else:
                self._consumer.seek(self._located(partition), offset)

    def assignment(self) -> set[int]:
        return {where.partition for where in self._consumer.assignment()}

    def poll(self, timeout: float, most: int) -> Polled:
        with translated():
            polled = self._consumer.poll(timeout * 1000, most)
        records: list[ConsumerRecord] = []
        partitions: list[int] = []
        for (_, partition), run in polled.items():
            if self._follows_on(partition, run[0]):
                records += run
                partitions += [partition] * len(run)
                if run[-1].leader_epoch >= 0:
                    self._last_records[partition] = LastRecord(run[-1].offset, run[-1].leader_epoch)
        return Polled(
            [record.value for record in records],
            partitions,
            lambda index: records[index].offset,
            lambda index: records[index].timestamp / 1000 if records[index].timestamp > 0 else None,
            lambda index: records[index].key,
            lambda index: records[index].headers,
        )

    def has_fetched(self, partition: int) -> bool:
        return self._consumer.highwater(self._located(partition)) is not None

    def positions(self) -> Offsets:
        return {} if self._joining else consumed_offsets(self._consumer)

    def last_records(self) -> LastRecords:
        return dict(self._last_records)

    def commit(self) -> None:
        if offsets := committable(self._topic, self.positions(), self._last_records):
            with translated():
                self._consumer.commit(offsets, timeout_ms=TIMEOUT * 500)

    def group_metadata(self) -> object:
        return self._consumer.group_metadata()

    def rewind(self) -> None:
        self._last_records = {}
        with translated():
            for where in self._consumer.assignment():
                at = self._consumer.committed(where, metadata=True, timeout_ms=TIMEOUT * 1000)
                if at is None:
                    self._consumer.seek_to_beginning(where)
                else:
                    seek_with_epoch(self._consumer, where, at)
                    if at.leader_epoch >= 0:
                        last = LastRecord(at.offset - 1, at.leader_epoch)
                        self._last_records[where.partition] = last

    def close(self) -> None:
        with contextlib.suppress(errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=1000)

    def _located(self, partition: int) -> TopicPartition:
        return TopicPartition(self._topic, partition)

    def _seek_after(self, partition: int, last: LastRecord) -> None:
        position = OffsetAndMetadata(last.offset + 1, "", last.leader_epoch)
        seek_with_epoch(self._consumer, self._located(partition), position)

    def _follows_on(self, partition: int, first: ConsumerRecord) -> bool:
        """Whether these records may be used. If not, they are fetched again after a check.

        The library forgets its epoch at an empty fetch, and would then miss a truncation. So each
        change of leader is checked here.
        """
        if first.leader_epoch == self._checked_epochs.get(partition):
            return True
        last = self._last_records.get(partition)
        if not last or first.leader_epoch == last.leader_epoch:
            return True
        self._checked_epochs[partition] = first.leader_epoch
        self._seek_after(partition, last)
        return False
