"""A topic read from offsets that the reader keeps: the training stream, with no consumer group."""

import logging
import time

from ...errors import CommandError, Stopped
from ..options import ReadOptions
from ..protocols import Backlog, Positions
from ..records import Batch
from .address import TopicAddress
from .client import Admin, Consumer, Offsets, OutOfRange, Polled, Refused, Unavailable
from .cluster import Cluster
from .position import TopicPosition
from .watch import View, Watch

log = logging.getLogger("stream_nb")


def poll(consumer: Consumer, topic: TopicAddress, timeout: float, most: int) -> Polled | None:
    """None during an outage, which the topic's watch reports."""
    try:
        return consumer.poll(timeout, most)
    except Unavailable:
        time.sleep(timeout)
        return None
    except Refused as error:
        raise CommandError(f"Cannot read {topic}: {error}") from None


def batch_of(polled: Polled | None, form: str) -> Batch:
    if polled is None:
        return Batch()
    return Batch(
        polled.values,
        lambda index: {"partition": polled.partitions[index], "offset": polled.offset(index)},
        polled.timestamp,
        polled.key,
        partitions=polled.partitions,
        syntax="json" if form == "jsonl" else form,
    )


class TopicSource:
    def __init__(self, cluster: Cluster, topic: TopicAddress, options: ReadOptions) -> None:
        self.name, self.endless = str(topic), topic.is_endless(options.streaming)
        self._cluster, self._topic, self._key = cluster, topic, f"topic:{topic.name}"
        self._wanted, self._accept_gaps = options.partitions, options.accept_gaps
        self._lag_group = options.lag_group
        self._batch_size, self._format = options.batch_size, options.reading.format
        self._id: str | None = None
        self._offsets: Offsets = {}
        self._unread: Offsets = {}  # stored offsets of partitions outside --partitions
        self._goal: Offsets = {}
        self._mirrored: tuple[Offsets, float] = {}, 0.0
        self._watch = Watch(cluster, topic, self._mirror if self._lag_group else None)
        self._checked = self._watch.view
        if missing := sorted(set(self._wanted or []) - self._checked.ends.keys()):
            self._watch.close()
            raise CommandError(f"{topic} has no partition {missing[0]}; they count from 0.")
        self._consumer = cluster.connect(lambda: cluster.client.consumer(topic.name, None))

    def seek(self, positions: Positions) -> bool:
        stored = positions.get(self._key)
        assert stored is None or isinstance(stored, TopicPosition)
        view = self._watch.refresh()
        offsets = stored.offsets if stored else view.starts
        self._id = stored.topic_id if stored else view.id
        self._unread = {p: at for p, at in offsets.items() if stored and not self._reads(p)}
        self._offsets = {p: at for p, at in offsets.items() if self._reads(p)}
        self._reconcile(view)
        self._goal = {p: self._checked.ends[p] for p in self._offsets}
        return stored is not None

    def read(self, timeout: float) -> Batch:
        view = self._watch.view
        if view is not self._checked:
            self._checked = view
            if view.id != self._id or any(
                p not in self._offsets for p in view.ends if self._reads(p)
            ):
                self._reconcile(self._watch.refresh())
        try:
            polled = poll(self._consumer, self._topic, timeout, self._batch_size)
        except OutOfRange:
            self._reconcile(self._watch.refresh())
            return Batch()
        self._offsets = self._offsets | self._consumer.positions()
        return batch_of(polled, self._format)

    def positions(self) -> Positions:
        offsets = dict(sorted((self._unread | self._offsets).items()))
        return {self._key: TopicPosition(self._id, offsets)}

    def commit(self) -> None:
        """The position is in the snapshot."""

    @property
    def caught_up(self) -> bool:
        return all(self._offsets[p] >= end for p, end in self._goal.items())

    @property
    def backlog(self) -> Backlog:
        offsets, ends = self._offsets, self._watch.view.ends
        waiting = sum(max(ends.get(p, 0) - at, 0) for p, at in offsets.items())
        return Backlog(sum(offsets.values()), waiting, "messages")

    def close(self) -> None:
        self._watch.close()
        if self._watch.reachable:
            self._consumer.close()

    def _reads(self, partition: int) -> bool:
        return not self._wanted or partition in self._wanted

    def _reconcile(self, view: View) -> None:
        """Fit the position to the topic as it is now, or stop where events would be lost."""
        while view.id is None:
            self._report_gap(f"{self.name} was deleted")
            if self._cluster.stop.wait(1):
                raise Stopped
            view = self._watch.refresh()
        offsets = {p: self._offsets.get(p, 0) for p in view.ends if self._reads(p)}
        lost = sum(max(view.starts[p] - at, 0) for p, at in offsets.items())
        beyond = sum(max(at - view.ends[p], 0) for p, at in offsets.items())
        if view.id != self._id:
            self._report_gap(
                f"{self.name} was recreated: the {sum(self._offsets.values()):,} messages read "
                "from the old topic are gone from the broker, with any that were not yet read"
            )
            offsets, self._unread = {p: view.starts[p] for p in offsets}, {}
        elif lost:
            self._report_gap(f"{lost:,} unread messages of {self.name} were lost to retention")
        elif beyond and self._has_lost_its_end(offsets):
            self._report_gap(f"{self.name} has lost its last {beyond:,} messages, already read")
            offsets = {p: min(at, view.ends[p]) for p, at in offsets.items()}
        self._id, self._checked = view.id, view
        self._offsets = {p: max(at, view.starts[p]) for p, at in offsets.items()}
        self._goal = {p: min(end, view.ends[p]) for p, end in self._goal.items() if p in offsets}
        self._consumer.assign(self._offsets)

    def _has_lost_its_end(self, offsets: Offsets) -> bool:
        """A broker that has just started reports old ends for a moment, so look twice."""
        time.sleep(2)
        ends = self._watch.refresh().ends
        return any(at > ends.get(p, 0) for p, at in offsets.items())

    def _report_gap(self, problem: str) -> None:
        if not self._accept_gaps:
            raise CommandError(
                f"{problem}. To keep the counts and go on from what it holds now, "
                "pass --accept-gaps."
            )
        log.warning("%s. Going on with the counts kept.", problem)

    def _mirror(self, admin: Admin) -> None:
        offsets, now = self._offsets, time.monotonic()
        # Also now and then while idle, or the broker would expire the group.
        if (
            self._lag_group
            and offsets
            and (offsets != self._mirrored[0] or now > self._mirrored[1])
        ):
            admin.commit(self._lag_group, self._topic.name, offsets)
            self._mirrored = offsets, now + 3600
