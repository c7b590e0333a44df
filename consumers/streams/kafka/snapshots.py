"""Snapshots through a topic, for machines that share no disk: reading, publishing and trimming."""

import contextlib
import io
import logging
import threading
import time

from stream_nb.internals import Snapshot, read_snapshot, write_snapshot

from ...daemons.counters import SnapshotCounters
from ...errors import CommandError, Stopped
from ...model.checkpoint import Checkpoint
from ..options import WriteOptions
from . import acls
from .address import TopicAddress
from .chunks import CHUNK_BYTES, Assembler, cut
from .clients.errors import Denied, OutOfRange, Refused, Unavailable
from .clients.protocols import Outgoing
from .cluster import Cluster
from .monitor import Monitor
from .reading import poll
from .sink import TopicSink

log = logging.getLogger("stream_nb")

_SMALLEST_CHUNK = 1024  # bytes; smaller ones would be mostly key
_GRACE = 4.0  # seconds that a stop still waits for the last snapshot to be published


class WrongTopicError(CommandError):
    """The topic is not the one to publish to, or no longer. No later snapshot would do better."""


class SnapshotTopic:
    """Reads partition 0 to its end, keeping the complete snapshot that is furthest ahead."""

    def __init__(self, cluster: Cluster, address: TopicAddress) -> None:
        self.name, self.cluster, self.address = str(address), cluster, address
        self._monitor = Monitor(cluster)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._monitor.close)
            self._topic = self._monitor.watch(address, "READ")
            self._consumer = cluster.reader(address.name)
            on_failure.pop_all()
        self._assembler = Assembler(self.name)
        self._read_from_start()

    def newer(self) -> Snapshot | None:
        self._catch_up()
        file = self._assembler.take()
        return read_snapshot(io.BytesIO(file), self.name) if file else None

    def publish(self, snapshot: Snapshot, sink: TopicSink) -> None:
        checkpoint = Checkpoint.of(snapshot)
        rank, identity = checkpoint.rank, checkpoint.identity
        self._read_before_writing(identity)
        best = self._assembler.best
        if best and best[0].rank >= rank:
            if best[0].rank[:2] > rank[:2]:
                log.warning("Not publishing: %s holds a snapshot that is further ahead.", self.name)
            return
        if sink.room < _SMALLEST_CHUNK:
            raise CommandError(f"The max.message.bytes of {self.name} is too small; raise it.")
        with io.BytesIO() as buffer:
            write_snapshot(snapshot, buffer)
            file = memoryview(buffer.getvalue())
        for key, value in cut(file, rank, identity, min(CHUNK_BYTES, sink.room)):
            sink.send(self.address, Outgoing([value], [key], [0]))
        del file
        sink.flush()
        self._read_before_writing(identity)  # another model may have begun at the same moment
        self._assembler.take()  # frees it
        self._trim()

    def close(self) -> None:
        self._monitor.close()
        if self._monitor.reachable:
            self._consumer.close()

    def _read_before_writing(self, identity: str | None) -> None:
        self._topic.refresh()
        try:
            self._topic.require_same_topic()
        except Denied:
            raise
        except CommandError as error:
            raise WrongTopicError(str(error)) from None
        self._catch_up()
        if self._assembler.is_foreign(identity):
            raise WrongTopicError(
                f"{self.name} holds the snapshots of another model. Give each model its own topic."
            )

    def _trim(self) -> None:
        """Two are kept, so that one which a labeller has begun to read does not vanish."""
        name, start = self.address.name, self._topic.view.starts.get(0, 0)
        oldest = min((upload.offset for upload in self._assembler.best), default=start)
        if oldest <= start:
            return
        try:
            with acls.needing(topic=acls.on_topic("DELETE", name)):
                self._monitor.ask(lambda admin: admin.trim(name, {0: oldest}))
        except (Denied, Refused) as error:
            log.warning(
                "The snapshot is published, but old ones cannot be trimmed, so %s grows. %s",
                self.name, error,
            )  # fmt: skip

    def _read_from_start(self) -> None:
        view = self._topic.view
        self._id, self._offset = view.id, view.starts.get(0, 0)
        self._consumer.assign({0: self._offset}, {})

    def _catch_up(self) -> None:
        """Waits out an outage: half of the topic would pass an old snapshot off as the newest."""
        self._topic.require_access()
        if self._topic.view.id != self._id:  # recreated: what it held counts no longer
            self._assembler = Assembler(self.name)
            self._read_from_start()
        if self._offset > self._end() and self._offset > self._topic.refresh().ends.get(0, 0):
            self._read_from_start()  # it was truncated
        goal = self._end()  # fixed, or a slow reader would chase a busy trainer for ever
        while self._offset < min(goal, self._end()):
            self.cluster.health.beat()
            if self.cluster.stop.is_set() and not self._monitor.reachable:
                raise Stopped
            try:
                self._read_some()
            except OutOfRange:  # trimmed or truncated under us
                self._topic.refresh()
                self._read_from_start()
                goal = self._end()

    def _end(self) -> int:
        return self._topic.view.ends.get(0, 0)

    def _read_some(self) -> None:
        if polled := poll(self._consumer, self.address, 0.1, 16):
            for at, value in enumerate(polled.values):
                self._assembler.add(polled.key(at), value, polled.offset(at))
        self._offset = self._consumer.positions().get(0, self._offset)


class Publisher:
    """Publishes on its own thread, so that a slow broker never holds up a snapshot on disk."""

    def __init__(self, topic: SnapshotTopic, counters: SnapshotCounters) -> None:
        self._topic, self._cluster, self._counters = topic, topic.cluster, counters
        self._sink = TopicSink(topic.cluster, topic.address, WriteOptions())
        self._waiting: Snapshot | None = None  # only the latest matters
        self._busy = False
        self._failure: str | None = None
        self._lock = threading.Lock()

    def offer(self, snapshot: Snapshot) -> None:
        with self._lock:
            self._waiting, idle, self._busy = snapshot, not self._busy, True
        if idle:
            threading.Thread(target=self._run, name="publisher", daemon=True).start()

    def drain(self) -> None:
        """Wait for the last snapshot to be published; after a stop, only briefly."""
        clock = self._cluster.clock
        deadline = clock() + _GRACE
        while self._busy and clock() < deadline:
            time.sleep(0.02)
            if not self._cluster.stop.is_set():
                deadline = clock() + _GRACE
        if self._failure:
            raise CommandError(f"The last snapshot is on disk, but not published: {self._failure}")
        if self._busy:
            log.warning("The last snapshot is on disk but not published; the next start does it.")

    def close(self) -> None:
        self._sink.close()

    def _run(self) -> None:
        while True:
            with self._lock:
                snapshot, self._waiting = self._waiting, None
                if snapshot is None:
                    self._busy = False
                    self._cluster.health.retire()
                    return
            self._publish(snapshot)

    def _publish(self, snapshot: Snapshot) -> None:
        try:
            self._topic.publish(snapshot, self._sink)
            self._failure = None
        except (Stopped, Unavailable):
            pass  # the next snapshot, or the next start, publishes and trims
        except Exception as error:  # of any kind, or `drain` would wait for ever
            self._failure = str(error)
            self._counters.failures += 1
            if isinstance(error, WrongTopicError | Denied):
                self._cluster.stop.set()  # the trainer saves, and `drain` then says why
            else:
                log.error("Cannot publish a snapshot to %s: %s", self._topic.name, error)
