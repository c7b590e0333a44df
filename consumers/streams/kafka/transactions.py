"""A topic sink whose output is committed in one transaction with its source's offsets."""

import contextlib
import uuid
from collections.abc import Callable
from concurrent import futures
from functools import partial

from ...daemons.threads import in_background
from ..options import WriteOptions
from ..protocols import GroupOffsets, TransactionAborted
from . import acls
from .address import TopicAddress
from .clients.errors import Denied, Refused, Unavailable
from .clients.protocols import TIMEOUT, Membership, Outgoing
from .cluster import Cluster
from .sink import TopicSink

_MOST_FAILURES = 20  # in a row, with the broker reachable
_LONGEST = 15.0  # seconds; by then the broker has given a transaction up


class TransactionalTopicSink(TopicSink):
    def __init__(self, cluster: Cluster, address: TopicAddress, options: WriteOptions) -> None:
        # The group's generation fences a member that was replaced, so any unique id will do.
        super().__init__(cluster, address, options, cluster.transactional_prefix + uuid.uuid4().hex)
        self.in_transaction = False
        self._failures = 0
        self._began = 0.0

    def send(self, address: TopicAddress, records: Outgoing) -> None:
        self._begin()
        super().send(address, records)

    def commit(self, offsets: GroupOffsets) -> None:
        membership = offsets.membership
        assert isinstance(membership, Membership)
        self._begin()
        self.flush()
        with self._writing(), acls.needing(group=acls.on_group(membership.group)):
            _in_time(partial(self._producer.commit, offsets.topic, offsets.offsets, membership))
        self.in_transaction, self._failures = False, 0

    def close(self) -> None:
        """A transaction that is left open would hold up its readers until it times out."""
        if self.in_transaction and self._monitor.reachable:
            with contextlib.suppress(Denied, Refused, Unavailable):
                _in_time(self._producer.abort, seconds=1)
        super().close()

    def _begin(self) -> None:
        if not self.in_transaction:
            with self._writing():
                self._producer.begin()
            self.in_transaction, self._began = True, self._cluster.clock()

    def _keep_waiting(self) -> None:
        super()._keep_waiting()
        if self._cluster.clock() > self._began + _LONGEST:
            raise Unavailable("its output was not acknowledged in time")

    def _shrink_batches(self) -> None:
        was_open, self.in_transaction = self.in_transaction, False
        self._replace_producer()  # its start aborts the old one's transaction
        if was_open:
            raise TransactionAborted("a topic with a smaller max.message.bytes was opened")

    def _failure(self, error: Exception) -> Exception:
        """Undo the transaction. If it did commit after all, the committed offsets will show it."""
        self._failures += self._monitor.reachable
        if self._failures > _MOST_FAILURES:
            return super()._failure(error)
        try:
            with self._access():
                _in_time(self._producer.abort)
        except (Refused, Unavailable):
            self._replace_producer()
        self.in_transaction = False
        # A member learns only from its next heartbeat that it was replaced.
        self._cluster.stop.wait(0.1 * self._failures)
        return TransactionAborted(str(error))


def _in_time(call: Callable[[], None], seconds: float = TIMEOUT) -> None:
    """Either client can lose a transaction's request to a broker's restart, and wait for ever."""
    done = in_background(call, "transaction")
    if not futures.wait([done], seconds).done:
        raise Unavailable("it did not answer in time")
    done.result()
