"""Looks at a topic every second, because a consumer cannot tell an outage from silence."""

import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

from ...errors import CommandError
from .address import TopicAddress
from .client import Admin, Offsets, Unavailable
from .cluster import Cluster

log = logging.getLogger("stream_nb")

Chore = Callable[[Admin], None]


class View(NamedTuple):
    id: str | None  # None if the topic is gone
    starts: Offsets
    ends: Offsets


class Watch:
    """`view` is the latest look. `chore` runs after each, on the watch's thread."""

    def __init__(self, cluster: Cluster, topic: TopicAddress, chore: Chore | None = None) -> None:
        self._cluster, self._topic, self._chore = cluster, topic, chore
        self._admin = cluster.admin()
        self._admin_failed = False  # then it is replaced before the next look
        self._lock = threading.Lock()
        self._closing = threading.Event()
        try:
            cluster.require(self._admin, topic)
            self.view = cluster.connect(self._look)
        except BaseException:
            self._admin.close()
            raise
        self._first_id = self.view.id
        self._thread = threading.Thread(target=self._run, name="watch", daemon=True)
        self._thread.start()

    @property
    def reachable(self) -> bool:
        return str(self._topic) not in self._cluster.health.outages

    def refresh(self) -> View:
        """Look now, waiting for the broker if need be."""
        return self._cluster.persist(self._look)

    def do(self, chore: Chore) -> None:
        with self._lock:
            chore(self._admin)

    def require_same_topic(self) -> None:
        if self.view.id != self._first_id:
            advice = "Create it again, and restart" if self.view.id is None else "Restart"
            raise CommandError(f"{self._topic} was deleted. {advice} to use the new one.")

    def close(self) -> None:
        """Does the chore a last time, if the broker answers at once."""
        self._closing.set()
        self._thread.join(1.5 if self.reachable else 0)

    def _look(self) -> View:
        with self._lock:
            info = self._admin.describe(self._topic.name)
            if info is None:
                self.view = View(None, {}, {})
            else:
                self.view = View(info.id, *self._admin.bounds(self._topic.name, info.partitions))
            return self.view

    def _run(self) -> None:
        outages, name, last = self._cluster.health.outages, str(self._topic), False
        while not last:
            last = self._closing.wait(1)
            try:
                if self._admin_failed:
                    self._renew()
                self._look()
            except Exception as error:  # of any kind: if this thread died, all would look well
                self._admin_failed = True
                outages[name] = cause = self._cluster.diagnose(error)
                log.warning("Kafka is unreachable, and %s waits: %s.", name, cause)
                continue
            if outages.pop(name, None):
                log.info("Kafka is reachable again for %s.", name, extra={"kind": name})
            if self._chore:
                self._do_chore(self._chore)
        self._admin.close()

    def _renew(self) -> None:
        """An admin client can go on asking a leader or coordinator that has moved, for minutes."""
        fresh = self._cluster.client.admin()
        with self._lock:
            self._admin.close()
            self._admin, self._admin_failed = fresh, False

    def _do_chore(self, chore: Chore) -> None:
        try:
            self.do(chore)
        except Exception as error:
            self._admin_failed = isinstance(error, Unavailable)
            level = logging.DEBUG if self._admin_failed else logging.WARNING
            log.log(level, "Cannot keep track of the consumer group of %s: %s", self._topic, error)
