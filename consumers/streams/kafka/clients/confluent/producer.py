"""The Producer protocol on confluent-kafka."""

import contextlib
import time
from itertools import repeat

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from ..errors import Unavailable
from ..protocols import TIMEOUT, Membership, Offsets, Outgoing
from .consumer import located
from .errors import refusal, translated
from .internals import cause_of_purge


class ConfluentProducer:
    def __init__(self, config: dict[str, object]) -> None:
        failures: list[KafkaError] = []

        # Not a method, which would keep a dropped producer alive.
        def on_delivery(error: KafkaError | None, message: Message) -> None:
            if error and not failures:  # the first is the cause of the others
                failures.append(error)

        self._failures, self._transactional = failures, "transactional.id" in config
        with translated():
            self._producer = Producer(config | {"on_delivery": on_delivery})
            try:
                if self._transactional:
                    self._producer.init_transactions(TIMEOUT * 2)
            except KafkaException:
                del self._producer  # it would go on trying, and fence the next one with its id
                raise

    def prepare(self, topic: str) -> None:
        with translated():
            self._producer.list_topics(topic, TIMEOUT)

    def send(self, topic: str, records: Outgoing) -> int:
        produce, taken = self._producer.produce, 0
        rows = zip(records.values, records.keys, records.partitions or repeat(-1), strict=False)
        with contextlib.suppress(Unavailable, BufferError), translated():
            if records.headers or records.timestamps:
                headers, stamps = records.headers or repeat(()), records.timestamps or repeat(None)
                for row, its_headers, stamp in zip(rows, headers, stamps, strict=False):
                    produce(topic, *row, headers=list(its_headers), timestamp=stamp or 0)
                    taken += 1
            else:  # keyword arguments would slow each call
                for value, key, partition in rows:
                    produce(topic, value, key, partition)
                    taken += 1
        return taken

    def wait(self, timeout: float) -> bool:
        # With reports only for errors, flush() sleeps through its timeout in long steps.
        deadline = time.monotonic() + timeout
        with translated():
            while (waiting := self._producer.flush(0.001)) and time.monotonic() < deadline:
                pass
        if self._failures:
            error = self._failures.pop()
            if self._transactional and error.code() == KafkaError._PURGE_QUEUE:
                error = cause_of_purge(self._producer) or error
            raise refusal(error)
        return not waiting

    def begin(self) -> None:
        with translated():
            self._producer.begin_transaction()

    def commit(self, topic: str, offsets: Offsets, membership: Membership) -> None:
        positions = located(topic, offsets, membership.last_records)
        with translated():
            self._producer.send_offsets_to_transaction(positions, membership.metadata, TIMEOUT)
            self._producer.commit_transaction(TIMEOUT)

    def abort(self) -> None:
        with translated():
            self._producer.abort_transaction(TIMEOUT)
        self._failures.clear()

    def close(self) -> None:
        self._producer.purge(blocking=False)
