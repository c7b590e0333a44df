"""A topic read as one member of a consumer group: the labeller's posts."""

import logging

from ...errors import CommandError
from ..options import ReadOptions
from ..protocols import Backlog, GroupOffsets, Positions
from ..records import Batch
from .address import TopicAddress
from .client import Admin, Offsets, Refused, Unavailable
from .cluster import Cluster
from .source import batch_of, poll
from .watch import Watch

log = logging.getLogger("stream_nb")


class GroupSource:
    """If it is `transactional`, a sink commits its `offsets`, and `commit` is not called."""

    def __init__(self, cluster: Cluster, topic: TopicAddress, options: ReadOptions) -> None:
        assert options.member_of
        self.name, self.endless = str(topic), topic.is_endless(options.streaming)
        self._cluster, self._topic, self._options = cluster, topic, options
        self._group = group = options.member_of
        self._must_rewind = False  # to the committed offsets, before the next read
        self._progress: Offsets = {}  # committed by the whole group
        self._committed: Offsets = {}  # by this member
        self._read: Offsets = {}
        self._membership: object = None  # at the time of reading
        self._rebalances = 0
        self._lost = 0
        self._watch = Watch(cluster, topic, self._follow_group)
        self._goal = self._watch.view.ends
        self._consumer = cluster.connect(lambda: cluster.client.consumer(topic.name, group))

    def seek(self, positions: Positions) -> bool:
        self._goal = self._watch.refresh().ends
        self._cluster.persist(lambda: self._watch.do(self._follow_group))
        return bool(self._progress)

    def read(self, timeout: float) -> Batch:
        consumer, options = self._consumer, self._options
        self._watch.require_same_topic()
        if self._must_rewind:
            self._cluster.persist(consumer.rewind)
            self._must_rewind = False
        polled = poll(consumer, self._topic, timeout, options.batch_size)
        batch = batch_of(polled, options.reading.format)
        self._read = consumer.positions()
        if options.transactional:
            self._membership = consumer.membership()
            if consumer.rebalances != self._rebalances and (self._read or batch.records):
                # Another member may have had these posts meanwhile; the committed offsets know.
                self._rebalances = consumer.rebalances
                self.rewind()
                return Batch()
        return batch

    def positions(self) -> Positions:
        return {}

    def commit(self) -> None:
        if not (self.offsets().moved and self._watch.reachable):
            return
        try:
            self._consumer.commit()
        except Unavailable as error:
            log.debug("Offsets were not committed, so some posts may come again: %s", error)
            return
        except Refused as error:
            self._watch.refresh()
            self._watch.require_same_topic()
            raise CommandError(f"Cannot commit offsets for {self._group}: {error}") from None
        self.mark_committed()

    def offsets(self) -> GroupOffsets:
        moved = self._read not in ({}, self._committed)
        return GroupOffsets(self._topic.name, self._read, self._membership, moved)

    def mark_committed(self) -> None:
        self._committed = self._read

    def rewind(self) -> None:
        self._read, self._must_rewind = {}, True

    @property
    def caught_up(self) -> bool:
        """Whether the group, not only this member, is past all that was there at the start."""
        reached = self._reached()
        return all(reached.get(partition, 0) >= end for partition, end in self._goal.items())

    @property
    def backlog(self) -> Backlog:
        reached, ends = self._reached(), self._watch.view.ends
        waiting = sum(max(end - reached.get(p, 0), 0) for p, end in ends.items())
        return Backlog(sum(reached.values()), waiting, "messages")

    def close(self) -> None:
        self._watch.close()
        if self._watch.reachable:
            self._consumer.close()

    def _reached(self) -> Offsets:
        known = self._progress, self._committed, self._read
        starts = self._watch.view.starts
        return {p: max(start, *(each.get(p, 0) for each in known)) for p, start in starts.items()}

    def _follow_group(self, admin: Admin) -> None:
        starts = self._watch.view.starts
        self._progress = admin.committed(self._group, self._topic.name, list(starts))
        # Unlike a trainer, a labeller goes on: no count is wrong for the posts that it missed.
        gaps = (
            starts.get(p, 0) - max(at, self._read.get(p, 0)) for p, at in self._progress.items()
        )
        lost = sum(gap for gap in gaps if gap > 0)
        if lost > self._lost:
            log.warning("%s unlabelled posts of %s were lost to retention.", f"{lost:,}", self.name)
        self._lost = lost
