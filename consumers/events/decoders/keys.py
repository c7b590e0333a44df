"""Fields that are taken from a Kafka record's key or headers: `@key` and `@header.NAME`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...errors import Rejection
from ...streams.records import Batch
from .. import fields
from . import json_text
from .framing import split_frame

if TYPE_CHECKING:
    from .registry import Registry

_INTEGER_SIZES = (4, 8)  # bytes, as Kafka's own serializers write an int or a long


def is_record_field(path: str | None) -> bool:
    """Other names that start with `@`, such as `@timestamp`, are ordinary keys."""
    return path is not None and (path == "@key" or path.startswith(("@key.", "@header.")))


def record_field(path: str, batch: Batch, index: int, registry: "Registry | None") -> Any:
    if path.startswith("@header."):
        name = path.removeprefix("@header.")
        values = [value for each, value in batch.headers(index) if each == name]
        return None if not values or values[-1] is None else _scalar(values[-1])
    key = _decode_key(batch, index, registry)
    if path != "@key":
        return fields.at_path(key, path.removeprefix("@key."))
    if not isinstance(key, dict):
        return key
    # A struct, as Connect makes of a primary key.
    if len(key) == 1:
        return next(iter(key.values()))
    return bytes(json_text.encode(dict(sorted(key.items())))).decode()


def _decode_key(batch: Batch, index: int, registry: "Registry | None") -> Any:
    if (data := batch.key(index)) is None:
        return None
    schema_id, payload = split_frame(data, batch.headers(index), "key")
    if schema_id is not None:
        try:
            if not registry:
                raise Rejection("needs_registry", "its key was written through a schema registry")
            key = registry.decode(schema_id, payload)
            return json_text.loads(key.decode(errors="replace")) if type(key) is bytes else key
        except Rejection:
            if payload == data or len(data) not in _INTEGER_SIZES:  # a long can look like a frame
                raise
    key = _scalar(data)
    if isinstance(key, str) and key.startswith(("{", '"')):
        with suppress(Rejection):
            key = json_text.loads(key)
    return key["payload"] if isinstance(key, dict) and set(key) == {"schema", "payload"} else key


def _scalar(data: bytes) -> str | int:
    """Text; else a binary integer; else, as for a binary UUID, the bytes in hexadecimal."""
    with suppress(UnicodeDecodeError):
        text = data.decode()
        if min(data.translate(None, b"\t\r\n"), default=32) >= 32:
            return text
    return int.from_bytes(data, signed=True) if len(data) in _INTEGER_SIZES else data.hex()
