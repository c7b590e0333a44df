"""Recognising: from a batch's documents to rows, whose values are not checked yet."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ..errors import Rejection
from ..streams.records import Batch
from . import fields
from .decoders.keys import record_field
from .fields import Document
from .picker import ByShape, Picker, Shape
from .recognisers import RECOGNISERS, fasttext
from .recognisers.found import NOTICE, Context, Deleted, Inside, Post, Recogniser, Skipped
from .shapes import Example

if TYPE_CHECKING:
    from .decoders.registry import Registry

_ATTRIBUTES = {"time": "ts"}  # of an Example, where they are not named as the role is
_DEEPEST = 8  # envelopes within envelopes


@dataclass
class Rows:
    """One row for each post or example that was found, by column."""

    columns: dict[str, list[Any]]  # by role
    origins: list[int] = field(default_factory=list)  # each row's record in the batch
    documents: list[Any] = field(default_factory=list)  # what each row was picked from
    rejections: list[tuple[int, Rejection]] = field(default_factory=list)  # by record
    skipped: Counter[str] = field(default_factory=Counter)
    deleted: list[str] = field(default_factory=list)

    def extend(self, start: int, documents: list[Any], columns: list[list[Any]]) -> None:
        self.origins += range(start, start + len(documents))
        self.documents += documents
        for column, values in zip(self.columns.values(), columns, strict=True):
            column += values

    def append(self, origin: int, document: Any, values: list[Any]) -> None:
        self.origins.append(origin)
        self.documents.append(document)
        for column, value in zip(self.columns.values(), values, strict=True):
            column.append(value)


class RowFinder:
    """Works on runs of documents of one shape. Who may recognise them, and which field plays which
    role, is decided once for a shape, so that a stream of any one shape is read by column.
    """

    def __init__(self, picker: Picker, labelled: bool, registry: "Registry | None") -> None:
        self._picker, self._registry = picker, registry
        self._context = Context(picker, labelled)
        self._recognisers = ByShape(_recognisers_of)
        self.description: list[str] | None = None  # how the first row was read, for people

    def find(self, batch: Batch, documents: list[Any]) -> Rows:
        rows, start = Rows({role: [] for role in self._picker.roles}), 0
        for shape, group in groupby(documents, _grouping(documents)):
            run = list(group)
            if shape is Example:
                rows.extend(start, run, self._table_columns(batch, start, run))
            elif isinstance(shape, tuple) and not self._recognisers[shape]:
                rows.extend(start, run, self._picker.columns(shape, run))
                if self.description is None:
                    self._describe(run[0], {}, ())
            elif shape is str and all(map(_is_plain_post, run)):
                nothing = [None] * len(run)
                rows.extend(start, run, [run if r == "text" else nothing for r in rows.columns])
            else:
                for origin, document in enumerate(run, start):
                    self._context.key = partial(self._record_field, batch, "@key", origin)
                    self._add(rows, origin, document, (), ())
            start += len(run)
        for role, path in self._picker.record_fields.items():
            rows.columns[role] = [self._record_field(batch, path, at) for at in rows.origins]
        return rows

    def _table_columns(self, batch: Batch, start: int, run: list[Example]) -> list[list[Any]]:
        columns = []
        for role in self._picker.roles:
            if role != "lang":
                columns.append(list(map(attrgetter(_ATTRIBUTES.get(role, role)), run)))
            else:  # an Example has no language, but its row may
                cells = map(batch.original or (lambda at: {}), range(start, start + len(run)))
                columns.append([self._picker.pick(role, row) for row in cells])
        return columns

    def _record_field(self, batch: Batch, path: str, origin: int) -> Any:
        try:
            return record_field(path, batch, origin, self._registry)
        except Rejection as rejection:
            return rejection  # in place of the value, so that checking it rejects its row

    def _add(
        self,
        rows: Rows,
        origin: int,
        document: Any,
        envelopes: tuple[Document, ...],
        names: tuple[str, ...],
    ) -> None:
        """`envelopes` are the objects around the document, and `names` who recognised them."""
        try:
            if len(envelopes) > _DEEPEST:
                raise Rejection("broken_json", "it is nested too deeply")
            name, found = self._recognise(document)
        except Rejection as rejection:
            name, found = "", [rejection]
        around = (document, *envelopes) if isinstance(document, dict) else envelopes
        for each in found:
            if isinstance(each, Post):
                if each.final:
                    values = list(map(each.values.get, self._picker.roles))
                else:
                    places = around if each.document is document else (each.document, *around)
                    values = self._picker.complete(each.values, *places)
                if isinstance(document, str):  # a line is its own text, whatever the flags say
                    values[0] = each.values["text"]
                rows.append(origin, each.document or document, values)
                if self.description is None:
                    self._describe(each.document, each.values, (*names, name))
            elif isinstance(each, Inside):
                self._add(rows, origin, each.document, around, (*names, name))
            elif isinstance(each, Skipped):
                rows.skipped[each.reason] += 1
            elif isinstance(each, Deleted):
                rows.skipped["deletion"] += 1
                if isinstance(each.id, str | int) and len(str(each.id)) <= fields.LONGEST_ID:
                    rows.deleted.append(str(each.id))
            else:  # one bad post does not spoil its page
                rows.rejections.append((origin, each.with_traceback(None)))

    def _recognise(self, document: Any) -> tuple[str, Sequence[Any]]:
        """Who recognised it, and what was found."""
        if isinstance(document, dict):
            for recogniser in self._recognisers[tuple(document)]:
                if (found := recogniser.read(document, self._context)) is not None:
                    if self._picker.flag("text") and self._is_own_post(document, found):
                        break
                    return recogniser.NAME, found
            return "", [Post(document)]
        if isinstance(document, str):
            if not document.strip():
                return "", [Skipped("keep_alive")]
            text, labels = fasttext.split(document)
            return fasttext.NAME if labels else "", [Post({}, {"text": text, "label": labels})]
        if isinstance(document, list):
            return "", [Inside(each) for each in document] or NOTICE
        if isinstance(document, Skipped):  # a table's row
            return "", [document]
        if document is None:
            if self._context.has_changes:
                return "", [Skipped("tombstone")]
            raise Rejection("tombstone", "the message has no value")
        if isinstance(document, Rejection):
            raise document
        raise Rejection("wrong_type", f"the message is {fields.kind_of(document)}")

    def _is_own_post(self, document: Document, found: Sequence[Any]) -> bool:
        """Where --text-field finds a text in it, a document is no notice and no page of posts."""
        is_page = sum(isinstance(each, Post | Inside) for each in found) > 1
        if any(isinstance(each, Post) and each.final for each in found):
            return False
        is_notice = found == NOTICE
        return (is_page or is_notice) and isinstance(self._picker.pick("text", document), str)

    def _describe(self, document: Document, decided: dict[str, Any], names: Sequence[str]) -> None:
        kinds = " in ".join(reversed(list(dict.fromkeys(filter(None, names)))))
        parts = self._picker.describe(document, decided) if document else []
        self.description = [f"messages are read as {kinds}", *parts] if kinds else parts


def _recognisers_of(shape: Shape) -> list[Recogniser]:
    keys = frozenset(shape)
    return [recogniser for recogniser in RECOGNISERS if recogniser.fits(keys)]


def _grouping(documents: list[Any]) -> Callable[[Any], Shape | type]:
    """Objects are grouped by their shape, and anything else by its type."""
    are_objects = {issubclass(kind, dict) for kind in set(map(type, documents))}
    if len(are_objects) == 1:  # a built-in is several times quicker to call
        return tuple if True in are_objects else type
    return lambda document: tuple(document) if isinstance(document, dict) else type(document)


def _is_plain_post(line: str) -> bool:
    return fasttext.MARK not in line and bool(line.strip())
