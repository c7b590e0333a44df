"""Every use of kafka-python that its documentation does not promise.

tests/streams/kafka/test_client_internals.py fails when an upgrade changes one of them.
"""

import logging
import re
import time
from collections.abc import Callable

import kafka
from kafka.structs import OffsetAndMetadata

from ..protocols import TIMEOUT, Offsets


class _LastComplaint(logging.Handler):
    """A failed login or handshake raises only a timeout; its cause is in the library's log."""

    text, when = "", 0.0

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        signs = "Error", "Errno", "SSL", "authenticat", "DNS"
        if any(sign in message for sign in signs) and not re.search("Timeout|TimedOut", message):
            self.text, self.when = message.rpartition(">: ")[2][:300], time.monotonic()


_complaint = _LastComplaint()
# Below WARNING the library logs passwords and payloads, so its log never joins ours.
_library_log = logging.getLogger("kafka")
_library_log.setLevel(logging.WARNING)
_library_log.addHandler(_complaint)
_library_log.propagate = False


def recent_complaint() -> str:
    return _complaint.text if time.monotonic() < _complaint.when + 2 * TIMEOUT else ""


def network_factory(on_failure: Callable[[Callable[[], None]], object]) -> Callable[..., object]:
    """For the option `kafka_client`. `on_failure` is handed a function that closes the network.

    A constructor that cannot connect leaves its network's thread and sockets behind.
    """

    def build(**settings: object) -> object:
        network = kafka.KafkaConsumer.DEFAULT_CONFIG["kafka_client"](**settings)
        on_failure(network.close)
        # The option of this name is not passed on, so a deleted topic would be made again.
        network.cluster.config["allow_auto_create_topics"] = False
        return network

    return build


def consumed_offsets(consumer: kafka.KafkaConsumer) -> Offsets:
    """What `commit()` itself reads. `position()` asks the broker, and can block."""
    consumed = consumer._subscription.all_consumed_offsets()
    return {partition.partition: at.offset for partition, at in consumed.items()}


def seek_with_epoch(
    consumer: kafka.KafkaConsumer, partition: kafka.TopicPartition, position: OffsetAndMetadata
) -> None:
    """`seek()` takes a bare offset. With an epoch, the library checks for a truncation."""
    consumer._subscription.seek(partition, position)


def keep_finished_joins(consumer: kafka.KafkaConsumer) -> None:
    """Use a join that finishes between two polls.

    The library throws it away and joins again, which starts another rebalance. With short polls,
    or two members on one thread, the group then never settles.
    """
    coordinator = consumer._coordinator
    join_group, join_and_sync = coordinator.join_group_async, coordinator._do_join_and_sync_async
    finished: list[bytes] = []  # that join's assignment

    async def join_group_async(timeout_ms: float | None = None) -> object:
        task = coordinator._join_task
        finished[:] = [task.value] if task is not None and task.succeeded() else []
        return await join_group(timeout_ms=timeout_ms)

    async def join_and_sync_async() -> object:
        # A join that new metadata set off is otherwise never completed, once a poll has timed out.
        coordinator.rejoin_needed = True
        return finished.pop() if finished else await join_and_sync()

    coordinator.join_group_async = join_group_async
    coordinator._do_join_and_sync_async = join_and_sync_async


def never_split_batches(producer: kafka.KafkaProducer) -> None:
    """Have a batch that is too large fail. Split, it can overtake others, and breaks `flush()`."""
    producer._sender._can_split = lambda batch, error: False


def close_without_flushing(producer: kafka.KafkaProducer) -> None:
    """`close()` begins with a flush, and raises if that times out, now and again at exit."""
    producer.flush = lambda timeout: None
    producer.close(timeout=0)
