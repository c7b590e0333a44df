"""Mastodon's statuses, bare or in the frames of its streaming API."""

import html
import re
from collections.abc import Set

from ..decoders.json_text import loads
from ..fields import Document
from .found import NOTICE, Context, Deleted, Found, Post, object_at

NAME = "Mastodon's statuses"

_BREAK = re.compile(r"<br ?/?>|</p>\s*<p>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def fits(keys: Set[str]) -> bool:
    is_frame = {"event", "payload"} <= keys or keys == {"event", "stream"}
    return is_frame or {"content", "account"} <= keys


def read(document: Document, context: Context) -> Found | None:
    if "content" in document and "account" in document:
        return [_status(document)]
    event, payload = document["event"], document.get("payload")
    if event in ("update", "status.update"):
        if isinstance(payload, str) and payload.lstrip().startswith("{"):
            payload = loads(payload)
        return [_status(payload)] if isinstance(payload, dict) else None
    if not document.keys() <= {"stream", "event", "payload"}:
        return None
    if event == "delete" and isinstance(payload, str | int):
        return [Deleted(payload)]
    return NOTICE if "stream" in document or isinstance(payload, str) else None


def _status(status: Document) -> Post:
    source = object_at(status, "reblog") or status
    text = source.get("content")
    if isinstance(text, str):  # servers send sanitised HTML: paragraphs, breaks and links
        text = html.unescape(_TAG.sub("", _BREAK.sub("\n", text)))
        if (warning := source.get("spoiler_text")) and isinstance(warning, str):
            text = f"{warning}\n{text}"  # a content warning, which is plain text
    return Post(status, {"text": text, "lang": source.get("language")})
