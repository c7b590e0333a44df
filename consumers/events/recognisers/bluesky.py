"""Bluesky's Jetstream, in both of its protocols."""

from collections.abc import Set

from ..fields import Document
from .found import NOTICE, Context, Deleted, Found, Post, object_at

NAME = "Bluesky's Jetstream"

_POSTS = "app.bsky.feed.post"


def fits(keys: Set[str]) -> bool:
    is_v2 = "$type" in keys and not keys.isdisjoint(("payload", "error", "seq"))
    return is_v2 or {"did", "kind"} <= keys


def read(frame: Document, context: Context) -> Found | None:
    if "kind" in frame:
        if frame["kind"] not in ("commit", "identity", "account", "sync"):
            return None
        event, commit, time = frame, object_at(frame, "commit"), frame.get("time_us")
    else:
        event = commit = object_at(frame, "payload") or frame
        if "#" not in str(event.get("$type")):
            return NOTICE if frame["$type"] == "error" else None
        time = event.get("time")
    if commit.get("collection") != _POSTS:
        return NOTICE
    uri = f"at://{event.get('did')}/{_POSTS}/{commit.get('rkey')}"
    if commit.get("operation") == "delete":
        return [Deleted(uri)]
    if not (record := object_at(commit, "record")):
        return NOTICE
    values = {"text": record.get("text"), "id": uri, "time": time, "lang": record.get("langs")}
    return [Post(frame, values)]
