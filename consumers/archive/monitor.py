"""An archive at work beside a labeller: its recorder, and the threads for spikes and messages."""

import logging
import threading
import time
from collections.abc import Callable

from ..health import Health
from .archive import Archive
from .database import ArchiveError
from .notifier import Notifier, Receiver
from .recorder import ArchiveCounters, Recorder
from .upkeep import Upkeep

log = logging.getLogger("stream_nb")

_UPKEEP_EVERY = 2.0  # seconds
_UPKEEP_SHARE = 0.02  # of one core's time, so that labelling comes first
_LONGEST_PAUSE = 8.0  # seconds between two rounds, so that a spike is still found soon
_NOTIFY_EVERY = 1.0
_UPKEEP_TIMEOUT, _NOTIFIER_TIMEOUT = 2.5, 3.0  # seconds that a stop waits for each


class Monitor:
    def __init__(self, archive: Archive, health: Health, receiver: Receiver | None = None) -> None:
        self.archive, self.counters = archive, ArchiveCounters()
        self.recorder = Recorder(archive, health, self.counters)
        self._upkeep, self._closing = Upkeep(archive), threading.Event()
        self._notifier = receiver and Notifier(archive, receiver, self.counters.notifications)
        self._upkeep_ended = threading.Event()
        self._started = archive.clock()
        self._seen: set[int] = set()  # spikes that are counted already
        self._threads = [
            threading.Thread(target=work, name=name, daemon=True)
            for name, work in (("archive", self._run_upkeep), ("notifier", self._run_notifier))
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self.recorder.close()
        self._closing.set()
        upkeep, notifier = self._threads
        upkeep.join()
        self._upkeep_ended.set()
        notifier.join(_NOTIFIER_TIMEOUT)
        if notifier.is_alive():
            log.warning("The --notify receiver has not answered. The next run tries it again.")
        self.archive.close()

    def _run_upkeep(self) -> None:
        pause = _UPKEEP_EVERY
        while not self._closing.wait(pause):
            began = time.thread_time()
            _attempt(self._upkeep.step)
            _attempt(self._count_spikes)
            earned = (time.thread_time() - began) / _UPKEEP_SHARE
            pause = min(max(earned, _UPKEEP_EVERY), _LONGEST_PAUSE)
        if self.archive.path or self._notifier:  # otherwise nobody would see the result
            _attempt(lambda: self._upkeep.finish(_UPKEEP_TIMEOUT))

    def _count_spikes(self) -> None:
        spikes = self.archive.spikes(max(self._started, self.archive.clock() - 3600))
        self.counters.spikes.update(spike.label for spike in spikes if spike.id not in self._seen)
        self._seen = {spike.id for spike in spikes}

    def _run_notifier(self) -> None:
        if notifier := self._notifier:
            while not self._upkeep_ended.wait(_NOTIFY_EVERY):
                _attempt(notifier.step)
            _attempt(lambda: notifier.step(last=True))


def _attempt(work: Callable[[], None]) -> None:
    """The labeller goes on whatever happens here, and so must these loops."""
    try:
        work()
    except ArchiveError as error:
        log.warning("%s Labelling goes on.", error)
    except Exception:
        log.exception("The archive's upkeep failed. Labelling goes on.")
