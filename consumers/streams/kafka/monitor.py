"""Looks at topics every second, because a client cannot tell an outage from silence."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from ...errors import CommandError
from . import acls
from .address import TopicAddress
from .clients.errors import Denied, Unavailable
from .clients.protocols import Admin
from .cluster import Cluster
from .view import GONE, TransactionWatch, View, look_at

log = logging.getLogger("stream_nb")

T = TypeVar("T")
Task = Callable[[Admin], None]


class WatchedTopic:
    """`view` is the latest look. `grant` is the ACL that the topic's user needs."""

    def __init__(self, monitor: "Monitor", address: TopicAddress, grant: str) -> None:
        self.address, self.view = address, GONE
        self.after_look: Task | None = None  # runs on the monitor's thread
        self.denial: Denied | None = None
        self.transactions = TransactionWatch(address, monitor.cluster.clock)
        self._monitor, self._grant = monitor, grant
        self._first_id: str | None = None

    def look(self, admin: Admin) -> View:
        with acls.needing(topic=self._grant):
            self.view = look_at(self.address, admin, self.view)
        if self._first_id is None:
            self._first_id = self.view.id
        return self.view

    def refresh(self) -> View:
        """Look now, waiting for the broker if need be."""
        return self._monitor.cluster.persist(lambda: self._monitor.ask(self.look))

    def require_access(self) -> None:
        if self.denial:
            raise self.denial

    def require_same_topic(self) -> None:
        """Also where it was made again at once, as a broker may do for any other client."""
        self.require_access()
        if self.view.id != self._first_id:
            advice = "Create it again" if self.view.id is None else "Check the new one's settings"
            raise CommandError(f"{self.address} was deleted. {advice}, and restart.")


class Monitor:
    """One admin client and one thread, for all the topics of a source or a sink."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.reachable = True
        self._admin: Admin | None = None
        self._topics: list[WatchedTopic] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)
        self._thread.start()

    def watch(self, address: TopicAddress, operation: str) -> WatchedTopic:
        """`operation` is the ACL to name if the topic is denied. The topic must exist."""
        topic = WatchedTopic(self, address, acls.on_topic(operation, address.name))
        # Only the first look fails a start; a later topic may be opened during an outage.
        patiently = self.cluster.persist if self._topics else self.cluster.connect
        for _ in range(4):  # a topic takes a moment to show after it is created
            if patiently(lambda: self.ask(topic.look)).id is not None:
                self._topics = [*self._topics, topic]
                return topic
            time.sleep(0.25)
        raise CommandError(
            f"The topic {address.name} does not exist at {address.servers}. Check its name, or "
            f"create it with: stream-nb topics {address}"
        )

    def ask(self, request: Callable[[Admin], T]) -> T:
        with self._lock:
            self._admin = self._admin or self.cluster.client.admin()
            try:
                return request(self._admin)
            except Denied:
                raise
            except Exception:
                # An admin client can go on asking a broker that has gone, for minutes.
                self._close_admin()
                raise

    def close(self) -> None:
        """Looks a last time and runs `after_look`, if the broker answers at once."""
        self._closing.set()
        self._thread.join(1.5 if self.reachable else 0)

    def _close_admin(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            admin.close()

    def _run(self) -> None:
        last = False
        while not last:
            last = self._closing.wait(1)
            topics = [topic for topic in self._topics if topic.after_look or not last]
            if topics:
                self.reachable = all(self._check(topic) for topic in topics)
        with self._lock:
            self._close_admin()

    def _check(self, topic: WatchedTopic) -> bool:
        """Whether the cluster answered."""
        outages, name = self.cluster.health.outages, str(topic.address)
        try:
            self.ask(topic.look)
            self._follow_up(topic)
        except Denied as denial:
            outages[name], topic.denial = str(denial), denial
            log.warning("%s", denial)  # an idle sink ends the command only at its next write
        except Exception as error:  # of any kind: if this thread died, all would look well
            outages[name] = cause = self.cluster.diagnose(error)
            log.warning("Kafka is unreachable, and %s waits: %s.", name, cause)
            return False
        else:
            topic.denial = None
            if outages.pop(name, None):
                log.info("Kafka is reachable again for %s.", name, extra={"kind": name})
        return True

    def _follow_up(self, topic: WatchedTopic) -> None:
        """A group's coordinator or one leader may be away while the topic can still be used."""
        try:
            if topic.after_look:
                self.ask(topic.after_look)
            self.ask(lambda admin: topic.transactions.check(admin, topic.view))
        except Denied:
            raise
        except Exception as error:
            level = logging.DEBUG if isinstance(error, Unavailable) else logging.WARNING
            log.log(level, "Cannot keep track of the offsets of %s: %s", topic.address, error)
