"""Snapshots through a topic: cut into chunks, taken only when complete, trimmed when old."""

import hashlib
import io
import logging
import threading
import time
from dataclasses import dataclass, field

import msgspec

from stream_nb.internals import Snapshot, read_snapshot, write_snapshot

from ...daemons.counters import SnapshotCounters
from ...errors import CommandError, Stopped
from ...model.checkpoint import Checkpoint
from ..options import WriteOptions
from .address import TopicAddress
from .client import OutOfRange, Polled, Unavailable
from .cluster import Cluster
from .sink import TopicSink
from .source import poll
from .watch import Watch

log = logging.getLogger("stream_nb")

_CHUNK = 512 * 1024
_MOST_UNFINISHED = 3  # uploads held in memory; a trainer that died leaves one for ever


class _Chunk(msgspec.Struct):
    """A record's key. Its value is that part of the snapshot file."""

    sha256: str  # of the whole file
    rank: tuple[int, int, int]  # Checkpoint.rank: which snapshot is ahead, whenever it was sent
    index: int
    count: int


@dataclass
class _Upload:
    rank: tuple[int, int, int]
    offset: int  # of its first chunk
    parts: dict[int, bytes] = field(default_factory=dict)


class SnapshotTopic:
    """Reads partition 0 to its end, keeping the complete snapshot that is furthest ahead."""

    def __init__(self, cluster: Cluster, topic: TopicAddress) -> None:
        self.name, self.cluster, self.topic = str(topic), cluster, topic
        self._watch = Watch(cluster, topic)
        self._consumer = cluster.connect(lambda: cluster.client.consumer(topic.name, None))
        self._unfinished: dict[str, _Upload] = {}
        self._leaders: list[_Upload] = []  # the best two, best first
        self._fresh: bytes | None = None  # the best one's file, until it is taken
        self._restart()

    def newer(self) -> Snapshot | None:
        self._catch_up()
        data, self._fresh = self._fresh, None
        return read_snapshot(io.BytesIO(data), self.name) if data else None

    def publish(self, snapshot: Snapshot, sink: TopicSink) -> None:
        rank = Checkpoint.of(snapshot).rank
        self._watch.refresh()
        self._catch_up()
        if self._leaders and self._leaders[0].rank >= rank:
            if self._leaders[0].rank[:2] > rank[:2]:
                log.warning("Not publishing: %s holds a snapshot that is further ahead.", self.name)
            return
        buffer = io.BytesIO()
        write_snapshot(snapshot, buffer)
        data = buffer.getbuffer()
        digest, starts = hashlib.sha256(data).hexdigest(), range(0, len(data), _CHUNK)
        for index, start in enumerate(starts):
            key = msgspec.json.encode(_Chunk(digest, rank, index, len(starts)))
            sink.send([bytes(data[start : start + _CHUNK])], [key], [0])
        sink.flush()
        del data, buffer
        self._watch.refresh()
        self._catch_up()
        self._fresh = None
        # Two are kept, so that one which a labeller has begun to read does not vanish.
        if self._leaders:
            oldest = {0: min(upload.offset for upload in self._leaders)}
            self._watch.do(lambda admin: admin.trim(self.topic.name, oldest))

    def close(self) -> None:
        self._watch.close()
        if self._watch.reachable:
            self._consumer.close()

    def _restart(self) -> None:
        view = self._watch.view
        self._id, self._offset = view.id, view.starts.get(0, 0)
        self._consumer.assign({0: self._offset})

    def _catch_up(self) -> None:
        """Waits out an outage: half of the topic would pass an old snapshot off as the newest."""
        if self._watch.view.id != self._id:  # recreated: what it held counts no longer
            self._leaders = []
            self._restart()
        while self._offset < self._watch.view.ends.get(0, 0):
            self.cluster.health.beat()
            if self.cluster.stop.is_set() and not self._watch.reachable:
                raise Stopped
            try:
                if polled := poll(self._consumer, self.topic, 0.1, 16):
                    self._collect(polled)
                self._offset = self._consumer.positions().get(0, self._offset)
            except OutOfRange:  # trimmed under us
                self._watch.refresh()
                self._restart()

    def _collect(self, polled: Polled) -> None:
        for at, value in enumerate(polled.values):
            try:
                chunk = msgspec.json.decode(polled.key(at) or b"", type=_Chunk)
            except (msgspec.MsgspecError, UnicodeError):
                log.warning("%s holds messages that are not snapshots; ignoring them.", self.name)
                continue
            if self._leaders and chunk.rank <= self._leaders[0].rank:
                continue
            upload = self._unfinished.setdefault(
                chunk.sha256, _Upload(chunk.rank, polled.offset(at))
            )
            upload.parts[chunk.index] = value or b""
            if len(upload.parts) == chunk.count:
                self._complete(chunk.sha256, self._unfinished.pop(chunk.sha256))
            elif len(self._unfinished) > _MOST_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]

    def _complete(self, digest: str, upload: _Upload) -> None:
        data = b"".join(upload.parts.pop(index) for index in sorted(upload.parts))
        if hashlib.sha256(data).hexdigest() != digest:
            log.warning("A snapshot in %s is damaged; ignoring it.", self.name)
            return
        self._fresh, self._leaders = data, [upload, *self._leaders[:1]]
        self._unfinished = {key: u for key, u in self._unfinished.items() if u.rank > upload.rank}


class Publisher:
    """Publishes on its own thread, so that a slow broker never holds up a snapshot on disk."""

    def __init__(self, topic: SnapshotTopic, counters: SnapshotCounters) -> None:
        self._topic, self._counters = topic, counters
        self._sink = TopicSink(topic.cluster, topic.topic, WriteOptions())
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
        patience = 4.0
        while self._busy and patience > 0:
            time.sleep(0.02)
            patience -= 0.02 * self._topic.cluster.stop.is_set()
        if self._busy:
            log.warning("The last snapshot is on disk but not published; the next start does it.")
        elif self._failure:
            raise CommandError(f"The last snapshot is on disk, but not published: {self._failure}")

    def close(self) -> None:
        self._sink.close()

    def _run(self) -> None:
        while True:
            with self._lock:
                snapshot, self._waiting = self._waiting, None
                if snapshot is None:
                    self._busy = False
                    self._topic.cluster.health.retire()
                    return
            self._failure = None
            try:
                self._topic.publish(snapshot, self._sink)
            except (Stopped, Unavailable):
                pass  # the next snapshot, or the next start, publishes and trims
            except Exception as error:  # of any kind, or `drain` would wait for ever
                self._failure = str(error)
                self._counters.failures += 1
                log.error("Cannot publish a snapshot to %s: %s", self._topic.name, error)
