"""`--workers`: several labellers of one consumer group, each a process of its own."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import wait

from .errors import CommandError


def run_workers(count: int, work: Callable[[int], None]) -> None:
    """Run `work(number)` in each. When one fails, or on a signal, all are stopped."""
    context = multiprocessing.get_context("spawn")  # Kafka clients do not survive a fork
    workers = [context.Process(target=_work, args=(work, number)) for number in range(count)]

    def stop(*_: object) -> None:
        for worker in workers:
            if worker.is_alive():
                worker.terminate()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    for worker in workers:
        worker.start()
    failed = None
    while running := [worker for worker in workers if worker.is_alive()]:
        wait([worker.sentinel for worker in running])
        failed = failed or next((w for w in workers if w.exitcode not in (None, 0)), None)
        if failed:
            stop()
    if failed and failed.exitcode != -signal.SIGTERM:
        raise CommandError(f"Worker {workers.index(failed)} failed, so all workers were stopped.")


def _work(work: Callable[[int], None], number: int) -> None:
    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    work(number)


def _stop_when_orphaned() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
