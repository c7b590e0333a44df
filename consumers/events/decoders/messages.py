"""Decides what each record's value is, and decodes it."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from ...errors import Rejection
from ...streams.records import Batch
from .. import fields
from . import json_text
from .framing import SchemaId, split_frame
from .sse import EventStream

if TYPE_CHECKING:
    from .registry import Registry

# The start of an object with a quoted key, or of a list of objects, lists or strings. A post such
# as `{hugs} to all` or `["Hamlet"] was long` is neither.
_STARTS_AS_JSON = re.compile(
    r"""\s*(?:\[\s*)*\{\s*(?:\}\s*[],]|\}\s*$|$|(["'])[^"']*(?:\1\s*(?::|$)|$))"""
    r"""|\s*\[\s*(?:\[\s*[\["\d]|"[^"]*(?:"\s*(?:,|\]\s*$|$)|$))"""
)
_OPENING_BRACE = {"{", b"{"}


class Decoded(NamedTuple):
    # For each record an object, a list, a text, a table's Example, a Rejection, or None.
    documents: list[Any]
    # For each record its JSON text, or None unless that is strict JSON which can be passed on.
    verbatim: list[Any]


class Decoder:
    """Of one source, whose batches it must see in order."""

    def __init__(self, longest: int, registry: "Registry | None", labelled: bool) -> None:
        """Where each message must be `labelled`, one that starts with a brace is always JSON."""
        self._longest, self._registry = longest, registry
        self._expects_json = labelled
        self._event_stream = EventStream()

    def decode(self, batch: Batch) -> Decoded:
        records = batch.records
        kinds = set(map(type, records))
        if kinds.isdisjoint((bytes, str)):  # a table's rows, which come decoded
            return Decoded(records, [None] * len(records))
        decoded = Decoded([], list(records))
        documents, waiting = decoded.documents, iter(records)
        decode_object = self._object_decoder(batch, kinds)
        for record in waiting:
            if decode_object and isinstance(record, bytes | str) and record[:1] in _OPENING_BRACE:
                done = len(documents)
                with suppress(*json_text.NOT_STRICT_JSON, TypeError):
                    # This takes objects from `waiting` up to the first record that is not one.
                    documents.extend(map(decode_object, chain([record], waiting)))
                self._expects_json |= len(documents) > done
            if (index := len(documents)) < len(records):
                decoded.verbatim[index] = None
                try:
                    documents.append(self._decode_other(batch, index, decoded))
                except Rejection as rejection:
                    documents.append(rejection.with_traceback(None))
        self._event_stream.decode(documents)
        return decoded

    def _object_decoder(self, batch: Batch, kinds: set[type]) -> Callable[[Any], Any] | None:
        """What decodes the batch's JSON objects, and raises an error at anything else."""
        if batch.syntax == "text":
            return None
        records, longest = batch.records, self._longest
        if not kinds <= {bytes, str}:
            records = [record for record in records if isinstance(record, bytes | str)]
        size = sum(map(len, records))
        is_long = size > json_text.LONG * len(records)
        decode = json_text.decode_long_object if is_long else json_text.decode_object
        if size <= longest or max(map(len, records)) <= longest:
            return decode
        return lambda message: decode(message if len(message) <= longest else b"")

    def _decode_other(self, batch: Batch, index: int, decoded: Decoded) -> Any:
        message = batch.records[index]
        if not isinstance(message, bytes | str):
            return message
        if len(message) > self._longest:
            raise Rejection("too_large", f"it is longer than {self._longest:,}")
        syntax = batch.syntax
        if isinstance(message, bytes):
            schema_id, message = split_frame(message, batch.headers(index), "value")
            if schema_id is not None:
                if not isinstance(value := self._decode_framed(schema_id, message), bytes):
                    return _document(value)
                message, syntax = value, "json"
            message = message.decode("utf-8", "surrogateescape")
        if fields.is_undecodable(message):
            raise Rejection("invalid_encoding", "it has bytes that are not valid text")
        message = message.lstrip("\ufeff")  # also where files were joined end to end
        if syntax == "text" or not message.strip():
            return message
        if syntax != "json" and not self._is_meant_as_json(message, batch.records[index]):
            self._event_stream.notice(message)
            return message
        document = _document(json_text.loads(message))
        if json_text.is_strict(message):
            decoded.verbatim[index] = message
        return document

    def _decode_framed(self, schema_id: SchemaId, payload: bytes) -> Any:
        if not self._registry:
            detail = f"it was written through a schema registry, with the schema {schema_id}"
            raise Rejection("needs_registry", detail)
        return self._registry.decode(schema_id, payload)

    def _is_meant_as_json(self, text: str, record: bytes | str) -> bool:
        start = text.lstrip()[0]
        if start not in "{[":
            return False
        if _STARTS_AS_JSON.match(text) or (start == "{" and json_text.is_strict(text)):
            return True
        # A brace that is never closed is a damaged message, unless this is a file of plain posts.
        return start == "{" and "}" not in text and (self._expects_json or type(record) is bytes)


def _document(value: Any) -> Any:
    match value:
        case [str(text), {"cats": categories}]:  # a pair, as spaCy 2 took its training data
            return {"text": text, "cats": categories}
    is_page = isinstance(value, list) and all(isinstance(each, dict) for each in value)
    if not (is_page or isinstance(value, str | dict)):
        raise Rejection("wrong_type", f"the message is {fields.kind_of(value)}")
    return value
