"""Configures kafka-python's admin client, consumer and producer."""

import contextlib
import gc
from typing import TypeVar

import kafka
import msgspec

from .....errors import CommandError
from .....settings.loading import suggest
from ..protocols import LARGEST_REQUEST, TIMEOUT, Options
from .admin import PythonAdmin
from .consumer import PythonConsumer
from .errors import translated
from .internals import network_factory
from .producer import PythonProducer

Built = TypeVar("Built", kafka.KafkaAdminClient, kafka.KafkaConsumer, kafka.KafkaProducer)

_TIMEOUT_MS = int(TIMEOUT * 1000)
_DEFAULTS = (
    kafka.KafkaAdminClient.DEFAULT_CONFIG
    | kafka.KafkaProducer.DEFAULT_CONFIG
    | kafka.KafkaConsumer.DEFAULT_CONFIG
)
_COMMON = {
    "client_id": "stream-nb",
    "bootstrap_timeout_ms": _TIMEOUT_MS,
    "reconnect_backoff_max_ms": 1000,
    "metrics_enabled": False,
}
_CONSUMING = {
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 1000,
    "fetch_max_wait_ms": 100,
    "metadata_max_age_ms": 10_000,
}
_PRODUCING = {
    "transaction_timeout_ms": 10_000,
    "delivery_timeout_ms": 2**31 - 1,  # an outage of any length is waited out
    "max_request_size": LARGEST_REQUEST,
    "linger_ms": 2,
    "max_block_ms": _TIMEOUT_MS,
}
_BATCH_BYTES = 256 * 1024


class PythonClient:
    def __init__(self, servers: str, options: Options) -> None:
        self._options: dict[str, object] = {"bootstrap_servers": servers.split(",")}
        for name, value in options.items():
            if name == "group_protocol" and name not in _DEFAULTS:
                if value != "classic":
                    raise CommandError(
                        f"[kafka] group_protocol: kafka-python has only the classic protocol. "
                        f"For {value!r}, pass --client confluent."
                    )
            elif name not in _DEFAULTS:
                hint = suggest(name, _DEFAULTS)
                raise CommandError(f"[kafka] {name} is not a client option. {hint}")
            else:
                self._options[name] = _typed(name, value)

    def admin(self) -> PythonAdmin:
        config = {"request_timeout_ms": _TIMEOUT_MS} | self._options
        return PythonAdmin(_build(kafka.KafkaAdminClient, config))

    def reader(self, topic: str, group: str) -> PythonConsumer:
        config = _CONSUMING | self._options | {"auto_offset_reset": "none"}
        config.pop("group_instance_id", None)  # the library refuses it without a group
        return PythonConsumer(_build(kafka.KafkaConsumer, config), topic, member=False)

    def member(self, topic: str, group: str) -> PythonConsumer:
        config = _CONSUMING | self._options | {"group_id": group, "auto_offset_reset": "earliest"}
        return PythonConsumer(_build(kafka.KafkaConsumer, config), topic, member=True)

    def producer(self, transactional_id: str | None, batch_bytes: int) -> PythonProducer:
        wanted = self._options.get("batch_size", _BATCH_BYTES)
        assert isinstance(wanted, int)
        ours = {"transactional_id": transactional_id, "batch_size": min(wanted, batch_bytes)}
        producer = _build(kafka.KafkaProducer, _PRODUCING | self._options | ours)
        return PythonProducer(producer, transactional=transactional_id is not None)


def _build(kind: type[Built], config: dict[str, object]) -> Built:
    with translated(), contextlib.ExitStack() as on_failure:
        on_failure.callback(gc.collect)  # the library never closes a socket that was refused
        config = _COMMON | config | {"kafka_client": network_factory(on_failure.callback)}
        built = kind(**{name: config[name] for name in config.keys() & kind.DEFAULT_CONFIG})
        on_failure.pop_all()
    return built


def _typed(name: str, value: object) -> object:
    """Variables are strings, but the library wants its numbers as numbers."""
    default = _DEFAULTS[name]
    if name == "api_version":
        return tuple(map(int, value if isinstance(value, list) else str(value).split(".")))
    if name == "compression_type" and value == "none":
        return None
    if not isinstance(default, bool | int | float):
        return value
    try:
        return msgspec.convert(value, type(default), strict=False)
    except msgspec.ValidationError as error:
        raise CommandError(f"[kafka] {name}: {error}.") from None
