"""doccano's JSON Lines: labels in a list, and in older versions the text under `data`."""

from collections.abc import Set

from ..fields import Document, usual
from .found import Context, Found, Post, Skipped, objects_at

NAME = "doccano's export"


def fits(keys: Set[str]) -> bool:
    if {"text", "annotations"} <= keys:
        return not usual("label", keys)
    return {"Comments", "label"} <= keys or {"id", "data", "label"} <= keys


def read(document: Document, context: Context) -> Found | None:
    if "label" not in document:
        return _first_versions(document, context)
    if not isinstance(document["label"], list):
        return None
    if context.labelled and not document["label"] and not context.picker.flag("label"):
        return [Skipped("unlabelled")]
    if context.picker.has("text", document):
        return [Post(document)]
    text = document.get("data")
    return [Post(document, {"text": text})] if isinstance(text, str) else None


def _first_versions(document: Document, context: Context) -> Found | None:
    """Up to 1.2 each label is a number, in an annotation. One with offsets is about a span."""
    annotations = objects_at(document, "annotations")
    if not context.labelled or context.picker.flag("label"):
        return None
    if any("label" not in each or "start_offset" in each for each in annotations):
        return None
    labels = [each["label"] for each in annotations]
    return [Post(document, {"label": labels}) if labels else Skipped("unlabelled")]
