"""Protobuf, by message classes that are built from the registry's descriptors."""

import base64
import importlib
from collections.abc import Callable, Iterator
from typing import Any

from google.protobuf import (  # type: ignore[import-untyped, unused-ignore]
    descriptor_pool,
    json_format,
    message_factory,
)
from google.protobuf.descriptor_pb2 import (  # type: ignore[import-untyped, unused-ignore]
    FileDescriptorProto,
)

from ...errors import CommandError
from .schemas import Schema

# Schemas import these without a reference in the registry. Each folder has its Python package.
_BUILT_IN = {
    "google/protobuf/": "google.protobuf",
    "google/type/": "google.type",
    "confluent/types/": "confluent_kafka.schema_registry.confluent.types",
    "confluent/type/": "confluent_kafka.schema_registry.confluent.types",
    "confluent/": "confluent_kafka.schema_registry.confluent",
}


def decoder_of(schema: Schema) -> Callable[[bytes], Any]:
    pool = descriptor_pool.DescriptorPool()  # of its own: two versions define the same names
    for name, each in [*schema.dependencies(), ("stream-nb-value.proto", schema)]:
        file = _descriptor(each.text)
        _add(pool, name, file)
    top_level = [f"{file.package}.{message.name}".lstrip(".") for message in file.message_type]

    def decode(payload: bytes) -> Any:
        rest = iter(payload)
        # Which of the file's messages it is: a count, then a path of positions. 0 means the first.
        first, *nested = [_varint(rest) for _ in range(_varint(rest))] or [0]
        descriptor = pool.FindMessageTypeByName(top_level[first])
        for position in nested:
            descriptor = descriptor.nested_types[position]
        return _as_json(message_factory.GetMessageClass(descriptor).FromString(bytes(rest)))

    return decode


def _descriptor(text: str) -> FileDescriptorProto:
    if "{" in text or ";" in text:
        raise CommandError(
            "The schema registry gave a Protobuf schema as .proto text, though a descriptor was "
            "asked for (format=serialized). Use a version of the registry that knows that format."
        )
    return FileDescriptorProto.FromString(base64.b64decode(text))


def _add(pool: Any, name: str, file: FileDescriptorProto) -> None:
    for needed in file.dependency:
        try:
            pool.FindFileByName(needed)
        except KeyError:
            _add(pool, needed, _built_in(needed))
    try:
        pool.FindFileByName(name)
    except KeyError:
        file.name = name
        pool.Add(file)


def _built_in(name: str) -> FileDescriptorProto:
    folder, _, file = name.rpartition("/")
    module = importlib.import_module(f"{_BUILT_IN[folder + '/']}.{file.split('.')[0]}_pb2")
    return FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)


def _varint(data: Iterator[int]) -> int:
    """Seven bits a byte, in zigzag form, whose lowest bit is the sign."""
    number = 0
    for shift, byte in zip(range(0, 35, 7), data, strict=False):
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number >> 1
    raise ValueError("its message indexes are cut short")


def _as_json(message: Any) -> Any:
    """Protobuf's own JSON form, but that would spell 64-bit integers as strings."""
    descriptor = message.DESCRIPTOR
    if descriptor.file.name == "google/protobuf/wrappers.proto":
        return _value(descriptor.fields[0], message.value)
    if descriptor.file.package == "google.protobuf":  # a time, a duration or free-form JSON
        return json_format.MessageToDict(message, descriptor_pool=descriptor.file.pool)
    document = {}
    for field in descriptor.fields:
        value = getattr(message, field.name)
        if field.has_presence:
            value = _value(field, value) if message.HasField(field.name) else None
        elif field.message_type and field.message_type.GetOptions().map_entry:
            entry = field.message_type.fields_by_name["value"]
            value = {str(key): _value(entry, value[key]) for key in value}
        elif isinstance(value, str | bytes | int | float):
            value = _value(field, value)
        else:
            value = [_value(field, each) for each in value]
        document[field.name] = value
    return document


def _value(field: Any, value: Any) -> Any:
    if field.message_type:
        return _as_json(value)
    if field.enum_type and (member := field.enum_type.values_by_number.get(value)):
        return member.name
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value
