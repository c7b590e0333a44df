"""A topic read from offsets that the reader keeps: the training stream, with no consumer group."""

import contextlib
import logging
import time

from ...errors import CommandError, Stopped
from ...health import Clock
from ..options import ReadOptions
from ..protocols import Backlog, Positions
from ..records import Batch
from . import acls
from .address import TopicAddress
from .clients.errors import Denied, OutOfRange, Refused, Truncated, Unavailable
from .clients.protocols import Admin, Offsets
from .cluster import Cluster
from .cursor import Cursor
from .monitor import Monitor
from .position import TopicPosition
from .reading import Goal, batch_of, poll

log = logging.getLogger("stream_nb")


class TopicSource:
    def __init__(self, cluster: Cluster, address: TopicAddress, options: ReadOptions) -> None:
        self.name, self.endless = str(address), address.is_endless(options.streaming)
        self._cluster, self._options, self._key = cluster, options, f"topic:{address.name}"
        self._monitor = Monitor(cluster)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._monitor.close)
            self._topic = self._monitor.watch(address, "READ")
            if missing := sorted(set(options.partitions or []) - set(self._topic.view.partitions)):
                raise CommandError(f"{address} has no partition {missing[0]}; they count from 0.")
            self._consumer = cluster.reader(address.name, options.lag_group)
            on_failure.pop_all()
        self._cursor = self._cursor_at(None)
        self._goal = Goal(self._topic.view, [], self.endless)
        self._was_out_of_range = False
        if options.lag_group:
            mirror = LagGroup(options.lag_group, address.name, cluster.clock)
            self._topic.after_look = lambda admin: mirror.update(admin, self._cursor.offsets)

    def seek(self, positions: Positions) -> bool:
        stored = positions.get(self._key)
        assert stored is None or isinstance(stored, TopicPosition)
        self._topic.refresh()
        self._cursor = self._cursor_at(stored)
        self._reassign(ask_leaders=True)
        view = self._topic.view
        self._goal = Goal(view, list(filter(self._cursor.wants, view.partitions)), self.endless)
        return stored is not None

    def read(self, timeout: float) -> Batch:
        self._topic.require_access()
        if not self._cursor.fits(self._topic.view):
            self._topic.refresh()
            self._reassign(ask_leaders=True)
        self._goal.update(self._topic.view)
        try:
            polled = poll(self._consumer, self._topic.address, timeout, self._options.batch_size)
        except OutOfRange as error:
            self._recover_from(error)
            return Batch()
        if polled and polled.values:
            self._was_out_of_range = False
        self._cursor.advance(self._consumer.positions(), self._consumer.last_records())
        return batch_of(polled, self._options.reading.format)

    def positions(self) -> Positions:
        return {self._key: self._cursor.position()}

    def commit(self) -> None:
        """The position is in the snapshot."""

    @property
    def caught_up(self) -> bool:
        """Only a fetch shows a log that was truncated and has grown to the same length again."""
        to_check = self._cursor.last_records.keys() & self._goal.ends.keys()
        reached = self._goal.is_reached_by(self._cursor.offsets)
        return reached and all(map(self._consumer.has_fetched, to_check))

    @property
    def backlog(self) -> Backlog:
        offsets, ends = self._cursor.offsets, self._topic.view.ends
        waiting = sum(max(ends.get(p, 0) - at, 0) for p, at in offsets.items())
        return Backlog(sum(offsets.values()), waiting, "messages")

    def close(self) -> None:
        if not self.endless and self._monitor.reachable and not self._cluster.stop.is_set():
            with contextlib.suppress(Denied, Refused, Unavailable):
                self._monitor.ask(lambda a: self._goal.report_hidden_messages(self._topic, a))
        self._monitor.close()
        if self._monitor.reachable:
            self._consumer.close()

    def _cursor_at(self, stored: TopicPosition | None) -> Cursor:
        options = self._options
        return Cursor(self.name, stored, self._topic.view, options.partitions, options.accept_gaps)

    def _recover_from(self, error: OutOfRange) -> None:
        view = self._topic.refresh()
        if isinstance(error, Truncated) and view.id == self._cursor.topic_id:
            self._cursor.cut_back(error.cuts)
            self._reassign(ask_leaders=True)
        else:
            self._reassign(ask_leaders=not self._was_out_of_range)
            self._was_out_of_range = True
        self._goal.lower_to(self._topic.view)

    def _reassign(self, ask_leaders: bool) -> None:
        """Fit the cursor to the topic as it is now, and read on from there.

        A partition that is too short was truncated, but may have grown since. With `ask_leaders`,
        the next poll finds out where it was cut, if we know the epoch of our last record.
        """
        cursor, topic_id = self._cursor, self._cursor.topic_id
        while self._topic.view.id is None:
            cursor.report_gap(f"{self.name} was deleted")
            if self._cluster.stop.wait(1):
                raise Stopped
            self._topic.refresh()
        view = self._topic.view
        cursor.fit_to(view)
        if view.id != topic_id:
            self._goal.lower_to(view)
        left_to_leaders = cursor.last_records.keys() if ask_leaders else set()
        if cursor.beyond_the_end(view).keys() - left_to_leaders:
            time.sleep(2)  # a broker that has just started reports old ends for a moment
            ends = cursor.beyond_the_end(self._topic.refresh())
            cursor.cut_back({p: end for p, end in ends.items() if p not in left_to_leaders})
        self._consumer.assign(cursor.offsets, cursor.last_records)


class LagGroup:
    """A consumer group that only mirrors a reader's offsets, for the usual lag tools."""

    _RENEW_EVERY = 3600  # seconds; the broker would expire a group that never commits

    def __init__(self, group: str, topic: str, clock: Clock) -> None:
        self._group, self._topic, self._clock = group, topic, clock
        self._mirrored: Offsets = {}
        self._due = 0.0
        self._denied = False

    def update(self, admin: Admin, offsets: Offsets) -> None:
        changed = offsets != self._mirrored and not self._denied
        if not (offsets and (changed or self._clock() >= self._due)):
            return
        try:
            with acls.needing(group=acls.on_group(self._group)):
                admin.commit(self._group, self._topic, offsets)
            self._denied = False
        except Denied as denial:
            log.warning("Training goes on, but lag tools cannot see how far it is. %s", denial)
            self._denied = True
        self._mirrored, self._due = offsets, self._clock() + self._RENEW_EVERY
