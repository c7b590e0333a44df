"""The Producer protocol on kafka-python."""

import contextlib
from itertools import repeat

from kafka import KafkaProducer, errors
from kafka.producer.future import FutureRecordMetadata

from ..errors import Unavailable
from ..protocols import Membership, Offsets, Outgoing
from .consumer import committable
from .errors import refusal, translated
from .internals import close_without_flushing, never_split_batches


class PythonProducer:
    def __init__(self, producer: KafkaProducer, transactional: bool) -> None:
        self._producer = producer
        self._futures: list[FutureRecordMetadata] = []
        never_split_batches(producer)
        if transactional:
            with translated(), contextlib.ExitStack() as on_failure:
                on_failure.callback(self.close)
                producer.init_transactions()
                on_failure.pop_all()

    def prepare(self, topic: str) -> None:
        with translated():
            self._producer.partitions_for(topic)

    def send(self, topic: str, records: Outgoing) -> int:
        send, keep, before = self._producer.send, self._futures.append, len(self._futures)
        # The library refuses a header without a value, so such a one is sent empty.
        headers = ([(name, value or b"") for name, value in each] for each in records.headers or ())
        rows = zip(
            records.values,
            records.keys,
            headers if records.headers else repeat(None),
            records.partitions or repeat(None),
            records.timestamps or repeat(None),
            strict=False,
        )
        with contextlib.suppress(Unavailable), translated():
            for value, key, its_headers, partition, timestamp in rows:
                keep(send(topic, value, key, its_headers, partition, timestamp))
        return len(self._futures) - before

    def wait(self, timeout: float) -> bool:
        with translated(), contextlib.suppress(errors.KafkaTimeoutError):
            self._producer.flush(timeout)
        # flush() also returns normally after failures, so each send's own result decides.
        futures, self._futures = self._futures, [f for f in self._futures if not f.is_done]
        for future in futures:
            if future.exception:
                raise refusal(future.exception)
        return not self._futures

    def begin(self) -> None:
        with translated():
            self._producer.begin_transaction()

    def commit(self, topic: str, offsets: Offsets, membership: Membership) -> None:
        positions = committable(topic, offsets, membership.last_records)
        with translated():
            self._producer.send_offsets_to_transaction(positions, membership.metadata)
            self._producer.commit_transaction()

    def abort(self) -> None:
        self._futures = []
        with translated():
            self._producer.abort_transaction()

    def close(self) -> None:
        close_without_flushing(self._producer)
