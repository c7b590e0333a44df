"""Connecting to a cluster: failing at start with the cause, and waiting out later outages."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from ...errors import CommandError, Stopped
from ..options import Network
from . import options
from .address import TopicAddress
from .client import Admin, Client, Options, Refused, TopicInfo, Unavailable

log = logging.getLogger("stream_nb")

T = TypeVar("T")

_PATIENCE = 10  # seconds of trying before a start fails
_CAUSES = {
    ("uthenticat", "SaslAuth"): "the login was refused; check the SASL user name and password",
    ("ertificate", "CERTIFICATE"): "the broker's certificate was not accepted; check ssl_cafile",
    ("resolve", "DNS", "Name or service"): "the host name is unknown; check the address",
    ("refused", "REFUSED"): "nothing listens there; check the address, and that Kafka is running",
}


class Cluster:
    def __init__(self, servers: str, network: Network) -> None:
        self.servers, self.stop, self.health = servers, network.stop, network.health
        connection = network.settings
        chosen = options.normalise(connection.kafka)
        self._secrets = [value for name, value in chosen.items() if options.is_secret(name)]
        self._logs_in = "SASL" in chosen.get("security_protocol", "")
        self.client = _client(connection.client, servers, chosen)

    def connect(self, attempt: Callable[[], T]) -> T:
        """Something that must work soon, or the command cannot start."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return attempt()
            except (Unavailable, Refused) as error:
                if self.stop.is_set():
                    raise Stopped from None
                if isinstance(error, Refused) or time.monotonic() > deadline:
                    raise CommandError(
                        f"Cannot use Kafka at {self.servers}: {self.diagnose(error)}."
                    ) from None
                time.sleep(0.2)

    def persist(self, attempt: Callable[[], T]) -> T:
        """Something that is tried until the broker is back, or a stop is asked for."""
        while True:
            self.health.beat()
            try:
                return attempt()
            except (Unavailable, Refused) as error:  # a broker on its way down may refuse
                log.warning("Waiting for Kafka at %s: %s.", self.servers, self.diagnose(error))
                if self.stop.wait(0.2):
                    raise Stopped from None

    def admin(self) -> Admin:
        return self.connect(self.client.admin)

    def require(self, admin: Admin, topic: TopicAddress) -> TopicInfo:
        for _ in range(4):  # a topic takes a moment to show after it is created
            if info := self.connect(lambda: admin.describe(topic.name)):
                return info
            time.sleep(0.25)
        raise CommandError(
            f"The topic {topic.name} does not exist at {self.servers}. Check its name, or "
            f"create it with: stream-nb topics {topic}"
        )

    def diagnose(self, error: Exception) -> str:
        text = " ".join(str(error).split()).rstrip(".")
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        for signs, cause in _CAUSES.items():
            if any(sign in text for sign in signs):
                return f"{cause} ({text})"
        if self._logs_in and "disconnected" in text:  # kafka-python can lose the broker's reason
            return f"the broker hung up; check the SASL user name and password ({text})"
        if isinstance(error, Unavailable):
            return f"{text} (is it running, and does security_protocol match its listener?)"
        return text


def _client(name: str, servers: str, chosen: Options) -> Client:
    if name == "kafka-python":
        from .python_client import PythonClient

        return PythonClient(servers, chosen)
    try:
        from .confluent_client import ConfluentClient
    except ModuleNotFoundError:
        raise CommandError("This client is an extra: pip install confluent-kafka") from None
    return ConfluentClient(servers, chosen)
