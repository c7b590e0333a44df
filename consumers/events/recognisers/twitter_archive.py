"""The likes and long posts of an account's archive. Its tweets are shaped as the API's."""

from collections.abc import Set

from ..fields import Document
from .found import Context, Found, Inside, Post, object_at

NAME = "Twitter's archive"


def fits(keys: Set[str]) -> bool:
    return keys in ({"like"}, {"noteTweet"})


def read(entry: Document, context: Context) -> Found | None:
    if like := object_at(entry, "like"):
        return [Inside(like)]
    if note := object_at(entry, "noteTweet"):
        text = object_at(note, "core").get("text")
        return [Post(note, {"text": text, "id": note.get("noteTweetId")})]
    return None
