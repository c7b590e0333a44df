"""Debezium's changes to a table. The model follows the table: what leaves it is forgotten."""

from collections.abc import Set

from ...errors import Rejection
from .. import fields
from ..decoders.json_text import loads
from ..fields import Document
from .found import NOTICE, Context, Deleted, Found, Post, Skipped, object_at

NAME = "Debezium's changes"

_UNAVAILABLE = "__debezium_unavailable_value"  # stands for a large value that did not change


def fits(keys: Set[str]) -> bool:
    return "op" in keys and not keys.isdisjoint(("before", "after", "source"))


def read(change: Document, context: Context) -> Found | None:
    operation = change["op"]
    if operation not in ("c", "r", "u", "d", "t", "m"):
        return None
    if not (object_at(change, "source") or "before" in change or "after" in change):
        return None
    old, new = (_row(change, side, context) for side in ("before", "after"))
    if operation in ("c", "r", "u") and not new:
        return None
    context.has_changes = True
    if operation == "m" or (operation == "t" and not context.labelled):
        return NOTICE
    if operation == "t":
        return [Rejection("truncated", "the table was truncated, but its rows still count")]
    if new and new.values["text"] == _UNAVAILABLE:
        if not old or old.values["text"] in (None, _UNAVAILABLE):
            return [Rejection("no_old_text", "the change leaves out the row's text")]
        new.values["text"] = old.values["text"]
    if not context.labelled:
        return _arrival(new, context) if new else [Deleted(old and old.values["id"])]
    if operation in ("c", "r"):
        return _arrival(new, context)
    if old and new and old.values == new.values:
        return [Skipped("unchanged")]
    return [*_departure(old, operation, context), *_arrival(new, context)]


def _row(change: Document, side: str, context: Context) -> Post | None:
    row = change.get(side)
    if isinstance(row, str):  # MongoDB's connector sends JSON text
        row = loads(row) if row.startswith("{") else None
    if not isinstance(row, dict):
        return None
    # A flag such as `--text-field after.text` means the same column of the old row.
    aliases = {"after": row, "payload": {"after": row}}
    values = context.picker.pick_all(row, aliases)
    if values["id"] is None:
        values["id"] = context.key()  # the primary key, whatever its name
    return Post(row, values, final=True)


def _arrival(new: Post | None, context: Context) -> Found:
    """A row with a null text or label is not ready. One without such a column is a mistake."""
    if not new:
        return []
    for role in ("text", "label") if context.labelled else ("text",):
        if _is_blank(role, new.values[role]) and context.picker.has(role, new.document):
            return [Skipped("unlabelled" if role == "label" else "empty")]
    return [new]


def _departure(old: Post | None, operation: str, context: Context) -> Found:
    """The model knows an example by its id and text, so forgetting it takes the old text."""
    if old and context.picker.has("text", old.document):
        text, label = old.values["text"], old.values["label"]
        # By default PostgreSQL sends a deleted row's key, and nulls or blanks for all the rest.
        context.has_old_rows |= bool(text or label)
        only_key = operation == "d" and not context.has_old_rows
        if not (only_key or text == _UNAVAILABLE):
            was_learned = text is not None and not _is_blank("label", label)
            forget = Post(old.document, old.values | {"forget": True}, final=True)
            return [forget] if was_learned else [] if operation == "u" else [Skipped("unlabelled")]
    return [Rejection("no_old_text", "the change lacks the row's old text, which may still count")]


def _is_blank(role: str, value: object) -> bool:
    try:
        return (fields.read_label(value) if role == "label" else value) is None
    except Rejection:
        return False
