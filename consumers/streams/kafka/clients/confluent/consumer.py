"""The Consumer protocol on confluent-kafka."""

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from ...position import LastRecord
from ..errors import Truncated
from ..protocols import TIMEOUT, LastRecords, Offsets, Polled, leader_epoch
from .errors import failure, translated
from .internals import is_truncation, truncation_offset


def located(
    topic: str, offsets: Offsets, last_records: LastRecords | None = None
) -> list[TopicPartition]:
    return [
        TopicPartition(topic, p, at, leader_epoch=leader_epoch(last_records or {}, p, at))
        for p, at in offsets.items()
    ]


class ConfluentConsumer:
    def __init__(self, config: dict[str, object], topic: str, member: bool) -> None:
        self.rebalances = 0
        self._topic, self._member, self._must_join = topic, member, member
        self._assigned: set[int] = set()
        self._fetched: set[int] = set()
        self._positions: Offsets = {}
        self._last_records: LastRecords = {}
        self._error: Exception | None = None  # raised once the messages before it are used
        with translated():
            self._consumer = Consumer(config)

    def assign(self, offsets: Offsets, last_records: LastRecords) -> None:
        """Given an epoch, the library asks the leader whether the log was cut before it."""
        offsets = offsets | {p: last.offset + 1 for p, last in last_records.items()}
        with translated():
            self._consumer.assign(located(self._topic, offsets, last_records))
        self._assigned, self._fetched, self._error = set(offsets), set(), None
        self._positions, self._last_records = offsets, dict(last_records)

    def assignment(self) -> set[int]:
        return set(self._assigned)

    def poll(self, timeout: float, most: int) -> Polled:
        error, self._error = self._error, None
        if error:
            raise error
        messages, events = self._consume(timeout, most), []
        if any(map(Message.error, messages)):
            events = [message for message in messages if message.error()]
            messages = [message for message in messages if not message.error()]
        partitions = list(map(Message.partition, messages))
        for partition, last in dict(zip(partitions, messages, strict=True)).items():
            self._advance(partition, last.offset() + 1)
            if partition in self._assigned and last.leader_epoch() is not None:
                self._last_records[partition] = LastRecord(last.offset(), last.leader_epoch())
        for event in events:
            self._handle(event)

        def timestamp(index: int) -> float | None:
            milliseconds: int = messages[index].timestamp()[1]
            return milliseconds / 1000 if milliseconds > 0 else None

        return Polled(
            list(map(Message.value, messages)),
            partitions,
            lambda index: messages[index].offset(),
            timestamp,
            lambda index: messages[index].key(),
            lambda index: messages[index].headers() or (),
        )

    def has_fetched(self, partition: int) -> bool:
        return partition in self._fetched

    def positions(self) -> Offsets:
        return dict(self._positions)

    def last_records(self) -> LastRecords:
        return dict(self._last_records)

    def commit(self) -> None:
        if offsets := located(self._topic, self._positions, self._last_records):
            with translated():
                self._consumer.commit(offsets=offsets, asynchronous=False)

    def group_metadata(self) -> object:
        return self._consumer.consumer_group_metadata()

    def rewind(self) -> None:
        self._positions, self._last_records = {}, {}
        with translated():
            for at in self._consumer.committed(self._consumer.assignment(), timeout=TIMEOUT):
                start = TopicPartition(self._topic, at.partition, OFFSET_BEGINNING)
                self._consumer.seek(at if at.offset >= 0 else start)
                if at.offset > 0 and at.leader_epoch is not None:
                    self._last_records[at.partition] = LastRecord(at.offset - 1, at.leader_epoch)

    def close(self) -> None:
        self._consumer.close()

    def _consume(self, timeout: float, most: int) -> list[Message]:
        with translated():
            if self._must_join:  # not sooner, or it would hold partitions that it does not read
                self._consumer.subscribe([self._topic], self._on_assign, self._on_revoke)
                self._must_join = False
            # consume() waits for all `most`; a first message should not wait for the others.
            messages: list[Message] = self._consumer.consume(most, 0)
            if not messages and (first := self._consumer.poll(timeout)) is not None:
                messages = [first, *self._consumer.consume(most - 1, 0)]
        return messages

    def _advance(self, partition: int, offset: int) -> None:
        if partition in self._assigned:
            self._positions[partition] = offset
            self._fetched.add(partition)

    def _handle(self, event: Message) -> None:
        error, partition = event.error(), event.partition()
        if error.code() == KafkaError._PARTITION_EOF:  # past any trailing transaction markers
            self._advance(partition, max(self._positions.get(partition, 0), event.offset()))
        elif is_truncation(error):
            self._error = Truncated({partition: truncation_offset(error)})
        elif error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED and not self._member:
            pass  # the library looks for a group's coordinator even where it has no use for one
        elif not isinstance(self._error, Truncated):
            self._error = failure(error)

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.rebalances += 1
        self._assigned |= {each.partition for each in partitions}

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.rebalances += 1
        for each in partitions:
            self._assigned.discard(each.partition)
            self._positions.pop(each.partition, None)
            self._last_records.pop(each.partition, None)
