"""Connecting to a cluster: failing at start with the cause, and waiting out later outages."""

import logging
from collections.abc import Callable
from typing import TypeVar

from ...errors import CommandError, Stopped
from ..options import Network
from . import options
from .clients import open_client
from .clients.errors import Refused, Unavailable
from .clients.protocols import Consumer
from .diagnosis import diagnose, is_about_credentials

log = logging.getLogger("stream_nb")

T = TypeVar("T")

START_TIMEOUT = 10  # seconds of trying before a start fails
_RETRY_AFTER = 0.2  # seconds


class Cluster:
    def __init__(self, servers: str, network: Network) -> None:
        self.servers, self.stop, self.health = servers, network.stop, network.health
        self.clock = network.health.clock
        self._group = network.group
        self._options = options.normalise(network.settings.kafka)
        self.transactional_prefix = str(self._options.pop("transactional_id_prefix", "stream-nb-"))
        self.compresses = self._options.get("compression_type", "none") != "none"
        self.client = open_client(network.settings.client, servers, self._options)

    def reader(self, topic: str, group: str | None = None) -> Consumer:
        """A consumer that reads from the offsets that it is given."""
        return self.connect(lambda: self.client.reader(topic, group or self._group or "stream-nb"))

    def connect(self, attempt: Callable[[], T]) -> T:
        """Something that must work soon, or the command cannot start."""
        deadline = self.clock() + START_TIMEOUT
        while True:
            try:
                return attempt()
            except (Unavailable, Refused) as error:
                if self.stop.is_set():
                    raise Stopped from None
                final = isinstance(error, Refused) or is_about_credentials(error)
                if final or self.clock() > deadline:
                    cause = self.diagnose(error)
                    raise CommandError(f"Cannot use Kafka at {self.servers}: {cause}.") from None
                self.stop.wait(_RETRY_AFTER)

    def persist(self, attempt: Callable[[], T]) -> T:
        """Something that is tried until the broker is back, or a stop is asked for."""
        while True:
            self.health.beat()
            try:
                return attempt()
            except (Unavailable, Refused) as error:  # a broker on its way down may refuse
                log.warning("Waiting for Kafka at %s: %s.", self.servers, self.diagnose(error))
                if self.stop.wait(_RETRY_AFTER):
                    raise Stopped from None

    def diagnose(self, error: Exception) -> str:
        return diagnose(error, self._options)
