"""Runs a command's loops on threads, while the main thread minds signals and the deadline."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from ..errors import Stopped
from ..health import Health

log = logging.getLogger("stream_nb")

_DEADLINE = 8.5  # seconds from a signal to the exit, whatever a client library is stuck in


def terminating_signals() -> list[signal.Signals]:
    """SIGTERM, and the SIGHUP of a closed terminal unless nohup has said to ignore that."""
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGTERM] if ignored else [signal.SIGTERM, signal.SIGHUP]


def supervise(
    work: Callable[[], None],
    stop: threading.Event,
    health: Health,
    tick: Callable[[], None],
    unsaved: Callable[[], bool],
) -> None:
    """Run `work` until it ends. A signal asks it to stop; `tick` draws the progress.

    If it does not stop in time the process exits, with an error if work is `unsaved`.
    """
    signalled: list[float] = []
    for number in (signal.SIGINT, *terminating_signals()):
        signal.signal(number, lambda *_: signalled.append(time.monotonic()))
    loop = _Loop(work, "main", stop, health)
    while loop.is_alive():
        loop.join(0.1)
        tick()
        if signalled:
            stop.set()
            if time.monotonic() > signalled[0] + _DEADLINE:
                log.warning("Exiting without waiting further. What is unfinished is read again.")
                os._exit(int(unsaved()))
    loop.finish()


@contextmanager
def alongside(
    work: Callable[[], None], name: str, stop: threading.Event, health: Health
) -> Iterator[None]:
    """Run `work` during the block. If either fails, both stop and the error is raised."""
    loop = _Loop(work, name, stop, health)
    try:
        yield
    finally:
        stop.set()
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
    def __init__(
        self, work: Callable[[], None], name: str, stop: threading.Event, health: Health
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._work, self._stop_all, self._health = work, stop, health
        self._error: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._work()
        except Stopped:
            log.warning("Stopped during an outage. What is unfinished is read again.")
        except BaseException as error:
            self._error = error
            self._stop_all.set()
        finally:
            self._health.retire()

    def finish(self) -> None:
        self.join()
        if self._error:
            raise self._error
