"""The thread that stays connected to a platform, and queues each event once."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import closing

from ...health import Health
from .cursor import Cursor, RecentKeys, moment
from .platform import Frame, Gap, Interrupted, Platform

log = logging.getLogger("stream_nb")

LOGIN_REFUSED = (401, 402, 403)  # X answers 402 when an account's credit is spent

_QUEUE_BYTES = 8 * 2**20
_FRAME_BYTES = 300  # what a queued frame takes beside its data
_STEADY = 20.0  # seconds after which a connection counts as good, though nothing new came


class FrameQueue:
    """Bounded by bytes. When it is full the socket is not read, so the server holds the rest."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._closed = False

    def __len__(self) -> int:
        return len(self._frames)

    def put(self, frame: Frame) -> None:
        with self._changed:
            while self._bytes >= _QUEUE_BYTES and not self._closed:
                self._changed.wait()
            self._frames.append(frame)
            self._bytes += _size(frame)
            self._changed.notify_all()

    def take(self, most: int, timeout: float) -> list[Frame]:
        with self._changed:
            self._changed.wait_for(lambda: self._frames, timeout)
            frames = [self._frames.popleft() for _ in range(min(most, len(self._frames)))]
            self._bytes -= sum(map(_size, frames))
            self._changed.notify_all()
        return frames

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()


def _size(frame: Frame) -> int:
    return _FRAME_BYTES + len(frame.data or b"")


class Receiver:
    """Tells `health` of outages and gaps, under `name`.

    `pause` waits so many seconds between two connections; tests pass one that takes no time.
    """

    def __init__(
        self,
        name: str,
        platform: Platform,
        health: Health,
        pause: Callable[[float], object] | None = None,
    ) -> None:
        self.queue = FrameQueue()
        self.failure: Exception | None = None  # why the thread ended
        self._name, self._platform, self._health = name, platform, health
        self._closing = threading.Event()
        self._pause = pause or self._closing.wait
        self._cursor: Cursor | None = None
        self._seen = RecentKeys()
        self._failures: Counter[int | None] = Counter()  # in a row, by HTTP status
        self._has_worked = False
        self._connected_at: float | None = None

    def start(self, cursor: Cursor | None) -> None:
        self._cursor, self._seen = cursor, RecentKeys(cursor.recent if cursor else b"")
        threading.Thread(target=self._run, name="receiver", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self.queue.close()

    def _run(self) -> None:
        try:
            while not self._closing.is_set():
                try:
                    self._receive()
                except Interrupted as failure:
                    if not self._closing.is_set():
                        self._back_off(failure)
        except Exception as error:  # of any kind: if this thread died unseen, all would look well
            self.failure = error

    def _receive(self) -> None:
        self._connected_at = None
        with closing(self._platform.follow(self._cursor)) as frames:
            for frame in frames:
                if self._closing.is_set():
                    return
                if isinstance(frame, Gap):
                    self._report(frame)
                    continue
                self._has_worked = True
                self._connected_at = self._connected_at or time.monotonic()
                if self._health.outages.pop(self._name, None):
                    log.info("%s is connected again.", self._name, extra={"kind": self._name})
                if frame.key and not self._seen.add(frame.key):
                    frame = Frame(frame.cursor)
                if frame.data and self._failures:
                    self._failures.clear()
                if frame.data or frame.cursor:
                    self._cursor = frame.cursor or self._cursor
                    self.queue.put(frame)

    def _back_off(self, failure: Interrupted) -> None:
        # An address that has worked is not given up for a stray 404 from a server's deployment.
        if failure.status in LOGIN_REFUSED or (failure.permanent and not self._has_worked):
            raise failure
        # A server that accepts us only to hang up must not reset the back-off.
        if self._connected_at and time.monotonic() - self._connected_at > _STEADY:
            self._failures.clear()
        self._failures[failure.status] += 1
        seconds = self._platform.backoff(self._failures[failure.status], failure.status)
        seconds = max(seconds, failure.retry_after)
        self._health.outages[self._name] = str(failure)
        log.warning(
            "Cannot read %s: %s. Connecting again in %.3g s.", self._name, failure, seconds,
            extra={"kind": self._name},
        )  # fmt: skip
        self._pause(seconds)

    def _report(self, gap: Gap) -> None:
        self._health.gaps[self._name] += 1
        log.warning(
            "There is a gap in %s: posts from %s to %s are missing, because %s.",
            self._name, moment(gap.start), moment(gap.end), gap.cause,
            extra={"final": True},  # each gap is a different loss, so none may be suppressed
        )  # fmt: skip
