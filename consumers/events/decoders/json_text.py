"""JSON, decoded no further than it is read."""

import json
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Raw

from ...errors import Rejection
from ..fields import Document, well_formed

LONG = 1000  # bytes, past which an object is mostly fields that nobody reads, as a tweet is
NOT_STRICT_JSON = (msgspec.MsgspecError, ValueError, RecursionError)

_decode = msgspec.json.Decoder().decode
_check = msgspec.json.Decoder(Raw).decode
_split_object = msgspec.json.Decoder(dict[str, Raw]).decode
_stored = dict.__getitem__
_split_list = msgspec.json.Decoder(list[Raw]).decode

decode_object: Callable[[bytes | str], Document] = msgspec.json.Decoder(dict[str, Any]).decode


class _LazyObject(dict[str, Any]):
    """Holds each value as its JSON text until it is asked for, by `[]` or `get`."""

    __slots__ = ()

    def __getitem__(self, key: str) -> Any:
        value = _stored(self, key)
        if type(value) is Raw:
            value = self[key] = _decode_part(value)
        return value

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


def decode_long_object(message: bytes | str) -> Document:
    """Like `decode_object`, but what is never read is only scanned, which is many times faster."""
    if isinstance(message, bytes) and not message.isascii():
        message.decode()  # scanning does not notice bytes that are not UTF-8
    return _LazyObject(_split_object(message))


def _decode_part(part: Raw) -> Any:
    try:
        if len(part) > LONG:
            opening = memoryview(part)[0]
            if opening == ord("{"):
                return _LazyObject(_split_object(part))
            if opening == ord("["):
                return list(map(_decode_part, _split_list(part)))
        return _decode(part)
    except NOT_STRICT_JSON:
        try:
            return loads(bytes(part).decode())
        except Rejection:  # a number of thousands of digits
            return None


def loads(text: str) -> Any:
    """Any JSON value. It may also hold NaN, raw line breaks and half characters."""
    try:
        try:
            return _decode(text)
        except msgspec.DecodeError:
            value = json.loads(text, strict=False)
            return json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise Rejection("broken_json", "it is nested too deeply") from None
    except ValueError as error:
        raise Rejection("broken_json", f"it is not JSON: {error}") from None


def is_strict(text: bytes | str) -> bool:
    """Whether the text can be copied into our output as it is."""
    try:
        _check(text)
    except NOT_STRICT_JSON:
        return False
    return True


def on_one_line(text: bytes | str) -> Raw:
    """Strict JSON with its values spelled as they came, ready for JSON Lines."""
    data = text.encode() if isinstance(text, str) else text
    return Raw(msgspec.json.format(data, indent=0) if 10 in data or 13 in data else data)


def encode(value: object) -> Raw:
    try:
        return on_one_line(msgspec.json.encode(value))
    except RecursionError:
        raise Rejection("broken_json", "it is nested too deeply") from None
