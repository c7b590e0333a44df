"""A topic read as one member of a consumer group: the labeller's posts."""

import contextlib
import logging
from contextlib import AbstractContextManager

from ...errors import CommandError
from ..options import ReadOptions
from ..protocols import Backlog, GroupOffsets, Positions
from ..records import Batch
from . import acls
from .address import TopicAddress
from .clients.errors import Denied, Refused, Unavailable
from .clients.protocols import Admin, Membership, Offsets
from .cluster import Cluster
from .monitor import Monitor
from .reading import Goal, batch_of, poll
from .view import HANGING_AFTER

log = logging.getLogger("stream_nb")


class GroupSource:
    """If it is `transactional`, a sink commits its `offsets`, and `commit` is not called."""

    def __init__(self, cluster: Cluster, address: TopicAddress, options: ReadOptions) -> None:
        assert options.member_of
        self.name, self.endless = str(address), address.is_endless(options.streaming)
        self._cluster, self._address, self._options = cluster, address, options
        self._group = group = options.member_of
        self._group_offsets: Offsets = {}  # committed by the whole group
        self._cut_off: Offsets = {}  # those of them that a truncation left beyond the end
        self._committed: Offsets = {}  # by this member
        self._read: Offsets = {}
        self._membership: Membership | None = None  # at the time of reading
        self._must_rewind = False  # to the committed offsets, before the next read
        self._rebalances = 0
        self._lost_to_retention = 0
        self._last_placed = cluster.clock()  # when each of our partitions last had a position
        self._monitor = Monitor(cluster)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._monitor.close)
            self._topic = self._monitor.watch(address, "READ")
            with contextlib.suppress(Unavailable, Refused):  # a denial should end the start
                self._monitor.ask(self._follow_group)
            self._consumer = cluster.connect(lambda: cluster.client.member(address.name, group))
            on_failure.pop_all()
        self._topic.after_look = self._follow_group
        self._goal = Goal(self._topic.view, self._topic.view.partitions, self.endless)

    def seek(self, positions: Positions) -> bool:
        self._cluster.persist(lambda: self._monitor.ask(self._follow_group))
        committed = self._group_offsets  # taken before the ends, so that it cannot be past them
        view = self._topic.refresh()
        self._goal = Goal(view, view.partitions, self.endless)
        self._cut_off = {p: at for p, at in committed.items() if at > view.ends.get(p, at)}
        if self._cut_off:
            log.warning("%s was truncated, and is shorter than what was labelled.", self.name)
        self._last_placed = self._cluster.clock()
        return bool(committed)

    def read(self, timeout: float) -> Batch:
        consumer, options = self._consumer, self._options
        self._topic.require_same_topic()
        self._goal.update(self._topic.view)
        with self._access():
            if self._must_rewind:
                self._cluster.persist(consumer.rewind)
                self._must_rewind = False
            polled = poll(consumer, self._address, timeout, options.batch_size)
        batch = batch_of(polled, options.reading.format)
        self._read = consumer.positions()
        self._report_pending_offsets()
        if consumer.rebalances != self._rebalances and (self._read or batch.records):
            # Another member may have had these posts meanwhile; the committed offsets know. And
            # only on a rewind do the libraries check those offsets for a truncated log.
            self._rebalances = consumer.rebalances
            self.rewind()
            return Batch()
        if options.transactional:
            metadata = consumer.group_metadata()
            self._membership = Membership(self._group, metadata, consumer.last_records())
        return batch

    def positions(self) -> Positions:
        return {}

    def commit(self) -> None:
        if not (self.offsets().moved and self._monitor.reachable):
            return
        try:
            with self._access():
                self._consumer.commit()
        except Unavailable as error:
            log.debug("Offsets were not committed, so some posts may come again: %s", error)
            return
        except Refused as error:
            self._topic.refresh()
            self._topic.require_same_topic()
            raise CommandError(f"Cannot commit offsets for {self._group}: {error}") from None
        self.mark_committed()

    def offsets(self) -> GroupOffsets:
        moved = self._read not in ({}, self._committed)
        return GroupOffsets(self._address.name, self._read, self._membership, moved)

    def mark_committed(self) -> None:
        self._committed = self._read

    def rewind(self) -> None:
        self._read, self._must_rewind = {}, True

    @property
    def caught_up(self) -> bool:
        """Whether the group, not only this member, is past all that was there at the start."""
        return self._goal.is_reached_by(self._reached())

    @property
    def backlog(self) -> Backlog:
        reached, ends = self._reached(), self._topic.view.ends
        waiting = sum(max(end - reached.get(p, 0), 0) for p, end in ends.items())
        return Backlog(sum(reached.values()), waiting, "messages")

    def close(self) -> None:
        self._topic.after_look = None
        if not self.endless and self._monitor.reachable and self.caught_up:
            with contextlib.suppress(Denied, Refused, Unavailable):
                self._monitor.ask(lambda a: self._goal.report_hidden_messages(self._topic, a))
        self._monitor.close()
        if self._monitor.reachable:
            self._consumer.close()

    def _access(self) -> AbstractContextManager[None]:
        topic = acls.on_topic("READ", self._address.name)
        return acls.needing(topic=topic, group=acls.on_group(self._group))

    def _reached(self) -> Offsets:
        by_group = {p: at for p, at in self._group_offsets.items() if at != self._cut_off.get(p)}
        known, starts = (by_group, self._committed, self._read), self._topic.view.starts
        return {p: max(start, *(each.get(p, 0) for each in known)) for p, start in starts.items()}

    def _follow_group(self, admin: Admin) -> None:
        starts = self._topic.view.starts
        with self._access():
            offsets = admin.committed(self._group, self._address.name, self._topic.view.partitions)
        self._group_offsets = offsets
        # Unlike a trainer, a labeller goes on: no count is wrong for the posts that it missed.
        gaps = (starts.get(p, 0) - max(at, self._read.get(p, 0)) for p, at in offsets.items())
        lost = sum(gap for gap in gaps if gap > 0)
        if lost > self._lost_to_retention:
            log.warning("%s unlabelled posts of %s were lost to retention.", f"{lost:,}", self.name)
        self._lost_to_retention = lost

    def _report_pending_offsets(self) -> None:
        """A member gets no position while an open transaction holds its group's offsets."""
        now, view = self._cluster.clock(), self._topic.view
        unplaced = self._consumer.assignment() - self._read.keys() - set(view.leaderless)
        waiting = [p for p in unplaced if view.ends.get(p, 0) > self._group_offsets.get(p, 0)]
        if not (waiting and self._monitor.reachable):
            self._last_placed = now
        elif now - self._last_placed >= HANGING_AFTER:
            log.warning(
                "The group %s has had no offset for partition %d of %s for %d s. A transaction may "
                "be hanging in __consumer_offsets; find it with kafka-transactions.sh.",
                self._group, min(waiting), self.name, now - self._last_placed,
            )  # fmt: skip
