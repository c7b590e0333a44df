"""doccano's JSON Lines: labels in a list, and in older versions the text under `data`."""

from collections.abc import Set

from ..fields import Document
from .found import Context, Found, Post, Skipped

NAME = "doccano's export"


def fits(keys: Set[str]) -> bool:
    return {"Comments", "label"} <= keys or {"id", "data", "label"} <= keys


def read(document: Document, context: Context) -> Found | None:
    if not isinstance(document["label"], list):
        return None
    if context.labelled and not document["label"] and not context.picker.flag("label"):
        return [Skipped("unlabelled")]
    if context.picker.has("text", document):
        return [Post(document)]
    text = document.get("data")
    return [Post(document, {"text": text})] if isinstance(text, str) else None
