"""Kafka Connect's JSON converter puts each value beside its schema."""

from collections.abc import Set

from ..fields import Document
from .found import Context, Found, Inside

NAME = "Kafka Connect's envelope"


def fits(keys: Set[str]) -> bool:
    return keys == {"schema", "payload"}


def read(document: Document, context: Context) -> Found | None:
    return [Inside(document["payload"])]
