"""Avro, by the schema that each value was written with."""

import io
import json
from collections.abc import Callable
from typing import Any

import fastavro
import msgspec

from .schemas import Schema


def decoder_of(schema: Schema) -> Callable[[bytes], Any]:
    named: dict[str, Any] = {}
    for _, referenced in schema.dependencies():
        fastavro.parse_schema(json.loads(referenced.text), named)
    parsed = fastavro.parse_schema(json.loads(schema.text), named)

    def decode(payload: bytes) -> Any:
        value = fastavro.schemaless_reader(io.BytesIO(payload), parsed)
        return msgspec.to_builtins(value)  # times, decimals and bytes as JSON spells them

    return decode
