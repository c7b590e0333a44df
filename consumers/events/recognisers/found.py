"""What a recogniser is asked, and what it may answer."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import Struct

from ...errors import Rejection
from ..fields import Document
from ..picker import Picker


class Post(Struct):
    """A post or an example. Roles that `values` lacks are looked up by name in the document."""

    document: Document
    values: dict[str, Any] = {}  # by role; a flag such as --text-field overrides them
    final: bool = False  # `values` has every role, picked with the flags in mind


class Inside(Struct):
    """A document within an envelope, to be recognised in its turn."""

    document: Any


class Skipped(Struct):
    reason: str  # one of errors.SKIP_REASONS


class Deleted(Struct):
    """A platform says that a post was deleted."""

    id: Any


Found = Sequence[Post | Inside | Skipped | Deleted | Rejection]
NOTICE: Found = (Skipped("notice"),)


@dataclass
class Context:
    picker: Picker
    labelled: bool  # whether examples are wanted, rather than posts
    key: Callable[[], Any] = lambda: None  # of the record at hand
    has_changes: bool = False  # the source has sent a database's changes, so tombstones are usual
    has_old_rows: bool = False  # and some of them held a whole old row


class Recogniser(Protocol):
    NAME: str  # as in "read as NAME"

    def fits(self, keys: Set[str]) -> bool:
        """Whether a document with these keys may be one of its own. Asked once for each set."""

    def read(self, document: Document, context: Context) -> Found | None:
        """None if, on a closer look, it is not."""


def object_at(document: Document, *keys: str) -> Document:
    """The object under the first of these keys that has one; else an empty one."""
    for key in keys:
        if key in document and isinstance(value := document[key], dict):
            return value
    return {}


def objects_at(document: Document, *keys: str) -> list[Document]:
    """The objects in the list under the first of these keys that has one."""
    for key in keys:
        if key in document and isinstance(values := document[key], list):
            return [value for value in values if isinstance(value, dict)]
    return []
