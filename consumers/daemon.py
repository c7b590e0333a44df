"""Runs a command's loops on threads, while the main thread minds signals and the deadline."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from .errors import Stopped
from .status import Status

log = logging.getLogger("stream_nb")

_DEADLINE = 8.5  # seconds from a signal to the exit, whatever a client library is stuck in


def supervise(work: Callable[[], None], status: Status, tick: Callable[[], None]) -> None:
    """Run `work` until it ends. SIGTERM and Ctrl-C ask it to stop; `tick` draws the progress."""
    signalled: list[float] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: signalled.append(time.monotonic()))
    loop = _Loop(work, "main", status)
    while loop.is_alive():
        loop.join(0.1)
        tick()
        if signalled:
            status.stop.set()
            if time.monotonic() > signalled[0] + _DEADLINE:
                log.warning("Exiting without waiting further. What is unfinished is read again.")
                os._exit(0 if status.unsaved_since is None else 1)
    loop.finish()


@contextmanager
def alongside(work: Callable[[], None], name: str, status: Status) -> Iterator[None]:
    """Run `work` during the block. If either fails, both stop and the error is raised."""
    loop = _Loop(work, name, status)
    try:
        yield
    finally:
        status.stop.set()
        loop.finish()


def in_background(work: Callable[[], None], name: str) -> Future[None]:
    """For a call that may never return: unlike a pool's thread, this does not hold up the exit."""
    done: Future[None] = Future()

    def run() -> None:
        try:
            work()
            done.set_result(None)
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return done


class _Loop(threading.Thread):
    def __init__(self, work: Callable[[], None], name: str, status: Status) -> None:
        super().__init__(name=name, daemon=True)
        self._work, self._status = work, status
        self._error: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._work()
        except Stopped:
            log.warning("Stopped while Kafka was unreachable. What is unfinished is read again.")
        except BaseException as error:
            self._error = error
            self._status.stop.set()
        finally:
            self._status.beats.pop(self.name, None)

    def finish(self) -> None:
        self.join()
        if self._error:
            raise self._error
