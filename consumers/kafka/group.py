"""A topic read as one member of a consumer group: the labeller's posts."""

import logging
from typing import Any

from ..errors import CommandError
from ..messages import Batch
from ..streams import BATCH_SIZE, Positions, Topic
from .client import Admin, Offsets, Refused, Unavailable
from .cluster import Cluster
from .sink import TransactionalSink
from .source import batch_of, poll
from .watch import Watch

log = logging.getLogger("stream_nb")


class GroupSource:
    """With a `transaction`, each batch's offsets are committed inside it, with the output."""

    def __init__(
        self, cluster: Cluster, topic: Topic, group: str, endless: bool, syntax: str
    ) -> None:
        self.name, self.endless = str(topic), endless
        self.transaction: TransactionalSink | None = None
        self._cluster, self._topic, self._group, self._syntax = cluster, topic, group, syntax
        self._progress: Offsets = {}  # the whole group's
        self._committed: Offsets = {}  # this member's
        self._claim: tuple[Offsets, Any] = {}, None
        self._watch = Watch(cluster, topic, self._follow_group)
        self._goal = self._watch.view.ends
        self._consumer = cluster.connect(lambda: cluster.client.consumer(topic.name, group))

    def seek(self, positions: Positions) -> bool:
        self._goal = self._cluster.persist(self._watch.look).ends
        self._cluster.persist(lambda: self._follow_group(self._watch.admin))
        return bool(self._progress)

    def read(self, timeout: float) -> Batch:
        consumer = self._consumer
        if self._watch.view.id is None:
            raise CommandError(f"{self.name} was deleted. Create it again, and restart.")
        if self.transaction and self.transaction.undone:
            self._rewind(self.transaction)
        rebalances = consumer.rebalances
        # A joining member that polls only briefly can miss its turn in the group for ever.
        polled = poll(consumer, self._topic, timeout if consumer.positions() else 0.5, BATCH_SIZE)
        if self.transaction:
            self._claim = consumer.positions(), consumer.membership()
            if consumer.rebalances != rebalances:  # these posts may be another member's now
                self._claim, self.transaction.undone = ({}, None), True
                return Batch()
        return batch_of(polled, self._syntax)

    def positions(self) -> Positions:
        return {}

    def commit(self) -> None:
        offsets, membership = (
            self._claim if self.transaction else (self._consumer.positions(), None)
        )
        if self.transaction and (self.transaction.open or offsets not in ({}, self._committed)):
            self.transaction.commit(self._topic.name, offsets, membership)
        elif offsets not in ({}, self._committed):
            if not self._watch.reachable:
                return
            try:
                self._consumer.commit()
            except Unavailable as error:
                log.debug("Offsets were not committed, so some posts may come again: %s", error)
                return
            except Refused as error:
                raise CommandError(f"Cannot commit offsets for {self._group}: {error}") from None
        self._committed = offsets or self._committed

    @property
    def caught_up(self) -> bool:
        """Whether the group, not only this member, is past all that was there at the start."""
        reached = self._reached()
        return all(reached.get(partition, 0) >= end for partition, end in self._goal.items())

    @property
    def backlog(self) -> tuple[int, int]:
        reached, ends = self._reached(), self._watch.view.ends
        return sum(reached.values()), sum(
            max(end - reached.get(p, 0), 0) for p, end in ends.items()
        )

    def close(self) -> None:
        self._watch.close()
        if self._watch.reachable:
            self._consumer.close()

    def _reached(self) -> Offsets:
        known = self._progress, self._committed
        starts = self._watch.view.starts
        return {p: max(start, *(each.get(p, 0) for each in known)) for p, start in starts.items()}

    def _follow_group(self, admin: Admin) -> None:
        self._progress = admin.committed(self._group, self._topic.name)

    def _rewind(self, transaction: TransactionalSink) -> None:
        try:
            self._cluster.persist(self._consumer.rewind)
        except Refused as error:
            raise CommandError(f"Cannot return to the offsets of {self._group}: {error}") from None
        transaction.undone = False
