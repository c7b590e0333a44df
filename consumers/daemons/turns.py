"""Reads several sources on one thread, so that they can share their sinks without locks."""

import threading
from collections.abc import Iterable
from typing import Protocol

_WAIT = 0.1  # seconds that a round waits in all, when nothing is coming


class Task(Protocol):
    """The work on one source."""

    @property
    def finished(self) -> bool: ...

    def start(self) -> None: ...

    def step(self, timeout: float) -> bool:
        """Handle one batch; False if none came."""

    def finish(self) -> None:
        """Commit what is left."""


def take_turns(streams: Iterable[Task], files: Iterable[Task], stop: threading.Event) -> None:
    """Run all `streams` at once, and beside them the `files` one after another."""
    active, waiting = list(streams), iter(files)
    if file := next(waiting, None):
        active.append(file)
    for task in active:
        task.start()
    busy = False
    while active and not stop.is_set():
        # A quiet source must not slow a busy one down.
        timeout = 0 if busy and len(active) > 1 else _WAIT / len(active)
        busy = False
        for task in active.copy():
            if not task.finished:
                busy |= task.step(timeout)
                continue
            task.finish()
            active.remove(task)
            if task is file and (file := next(waiting, None)):
                file.start()
                active.append(file)
    for task in active:
        task.finish()
