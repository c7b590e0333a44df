"""`--workers`: several labellers of one consumer group, each a process of its own."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import wait

from ..errors import CommandError
from .threads import terminating_signals


def run_workers(count: int, work: Callable[[int], None]) -> None:
    """Run `work(number)` in each. When one fails, or on a signal, all are stopped."""
    context = multiprocessing.get_context("spawn")  # Kafka clients do not survive a fork
    workers = [context.Process(target=_work, args=(work, number)) for number in range(count)]
    signalled: list[int] = []
    # Ctrl-C reaches the workers too. They inherit this, and so ignore it while they start.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for terminating in terminating_signals():
        signal.signal(terminating, lambda number, _: signalled.append(number))
    for worker in workers:
        worker.start()
    signal.signal(signal.SIGINT, lambda number, _: signalled.append(number))
    while not (signalled or any(worker.exitcode for worker in workers)):
        if not (running := [worker.sentinel for worker in workers if worker.is_alive()]):
            break
        wait(running, 0.1)
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()
    for number, worker in enumerate(workers):
        if worker.exitcode not in (0, -signal.SIGTERM):
            raise CommandError(f"Worker {number} failed, so all workers were stopped.")


def _work(work: Callable[[int], None], number: int) -> None:
    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    work(number)


def _stop_when_orphaned() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
