"""Turns answers, events and dead letters into a topic's records."""

import zlib
from collections.abc import Sequence

import msgspec
from msgspec import Struct, structs

from ...errors import CommandError
from ..options import WriteOptions
from ..records import Headers, Origins
from .address import TopicAddress
from .clients.protocols import Outgoing

# They tell a schema registry's reader how to decode the value or key, which ours are not.
_VALUE_SCHEMA, _KEY_SCHEMA = "__value_schema_id", "__key_schema_id"
_encode = msgspec.json.Encoder().encode


def outgoing(
    records: Sequence[object],
    origins: Origins | None,
    options: WriteOptions,
    partition_count: int,
    largest: int,
) -> Outgoing:
    """A record of over `largest` bytes is shortened, if it has parts that can go."""
    partitions = headers = timestamps = keys = None
    if origins and origins.batch.partitions:  # they came from a topic
        batch, indexes = origins
        headers = _headers(origins, options.keep_key)
        if options.keep_order:
            partitions = origins.partitions()
        if options.keep_key:
            keys = list(map(batch.key, indexes))
            timestamps = [round(at * 1000) if at else None for at in map(batch.stamp, indexes)]
    if partitions and max(partitions) >= partition_count:
        partitions = [partition % partition_count for partition in partitions]
    values = list(map(_encode, records))
    room = [largest - _size(each) for each in headers] if headers else [largest] * len(values)
    if max(map(len, values), default=0) > min(room, default=0):
        values = list(map(_shortened, records, values, room))
    return Outgoing(values, keys or _keys(records), partitions, headers, timestamps)


def refuse_too_large(records: Outgoing, origins: Origins, topic: TopicAddress, limit: int) -> None:
    """The broker would refuse it too, but could not say where it came from."""
    size = max(map(len, records.values))
    if size > limit:
        index = origins.indexes[list(map(len, records.values)).index(size)]
        raise CommandError(
            f"Cannot write to {topic}: the record for {origins.batch.where(index)} has {size:,} "
            f"bytes, and the topic's max.message.bytes is {limit:,}. Raise that, or set "
            "compression_type in the [kafka] table."
        )


def _headers(origins: Origins, keep_key: bool) -> list[Headers] | None:
    headers = list(map(origins.batch.headers, origins.indexes))
    if not any(headers):
        return None
    stale = {_VALUE_SCHEMA} if keep_key else {_VALUE_SCHEMA, _KEY_SCHEMA}
    return [[header for header in each if header[0] not in stale] for each in headers]


def _size(headers: Headers) -> int:
    return sum(len(name) + len(value or b"") + 10 for name, value in headers)


def _keys(records: Sequence[object]) -> list[bytes | None]:
    """The id, so that all events of one example stay in order."""
    try:
        return [record.id.encode() for record in records]  # type: ignore[attr-defined]
    except AttributeError:
        return list(map(_key, records))


def _key(record: object) -> bytes | None:
    if identity := getattr(record, "id", None):
        return str(identity).encode()
    text = getattr(record, "text", None)  # without an id, an example is known by its text
    return None if text is None else b"%08x" % zlib.crc32(text.encode())


def _shortened(record: object, value: bytes, room: int) -> bytes:
    """One huge post must not block its partition.

    So an answer drops its optional parts, and a dead letter keeps less of the message. Both have
    a `reason`. A training event or an enriched post is never changed.
    """
    if not (isinstance(record, Struct) and hasattr(record, "reason")):
        return value
    for name in ("original", "explanation", "text"):
        if len(value) > room and hasattr(record, name):
            record = structs.replace(record, **{name: None})
            value = _encode(record)
    while len(value) > room and (message := getattr(record, "message", None)):
        record = structs.replace(record, message=message[: len(message) // 2])
        value = _encode(record)
    return value
