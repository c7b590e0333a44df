"""The posts inside what Twitter, Bluesky and Mastodon send."""

import contextlib
import html
import json
import re
from typing import Any, NamedTuple

Document = dict[str, Any]

_NOTICES = {  # keys that mark a stream's housekeeping
    *("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect"),
    *("warning", "friends", "event", "meta", "errors", "favorited_status"),
}
_BREAK = re.compile(r"<br ?/?>|</p>\s*<p>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


class Post(NamedTuple):
    """`text`, `id` and `time` are set where the platform decides them."""

    document: Document
    text: Any = None
    id: Any = None
    time: Any = None


def posts_in(document: Document) -> list[Post]:
    """One for most documents, many for a page of results, none for a like or a deletion."""
    if "did" in document and "kind" in document:
        return _bluesky(document)
    if "event" in document and "payload" in document:
        return _mastodon_event(document)
    if "content" in document and "account" in document:
        return [_mastodon(document)]
    if "text" not in document and "full_text" not in document:
        inner = document.get("data", document.get("statuses"))
        if isinstance(inner, dict | list):
            tweets = inner if isinstance(inner, list) else [inner]
            included = _object(document, "includes").get("tweets")
            originals = {str(t.get("id")): t for t in _objects(included)}
            return [_tweet(tweet, originals) for tweet in _objects(tweets)]
    return [_tweet(document, {})]


def deleted_in(document: Document) -> list[Any]:
    """The ids of the posts that a notice says were deleted."""
    change = _object(document, "commit") or _object(document, "payload")
    if (change.get("operation"), change.get("collection")) == ("delete", "app.bsky.feed.post"):
        author = change.get("did") or document.get("did")
        return [f"at://{author}/app.bsky.feed.post/{change.get('rkey')}"]
    if document.get("event") == "delete":
        return [document.get("payload")]
    notice = _object(document, "delete") or _object(_object(document, "data"), "delete")
    tweet = _object(notice, "status") or _object(notice, "tweet")
    return [tweet.get("id_str") or tweet.get("id")] if tweet else []


def is_notice(document: Document) -> bool:
    """Asked of a document in which no text was found."""
    return not _NOTICES.isdisjoint(document)


def _tweet(tweet: Document, originals: dict[str, Document]) -> Post:
    source = _object(tweet, "retweeted_status") or tweet
    for reference in _objects(tweet.get("referenced_tweets")):
        if reference.get("type") == "retweeted":
            whole = reference if "text" in reference else tweet  # twarc inlines the original
            source = originals.get(str(reference.get("id")), whole)
    text = (
        _object(source, "note_tweet").get("text")
        or _object(source, "extended_tweet").get("full_text")
        or source.get("full_text")
        or source.get("text")
    )
    return Post(tweet, text)


def _bluesky(event: Document) -> list[Post]:
    commit = _object(event, "commit")
    record = _object(commit, "record")
    if commit.get("collection") != "app.bsky.feed.post" or not record:
        return []
    uri = f"at://{event['did']}/app.bsky.feed.post/{commit.get('rkey')}"
    return [Post(event, record.get("text"), uri, event.get("time_us"))]


def _mastodon_event(event: Document) -> list[Post]:
    """The streaming API wraps a status, as a string of JSON, in an envelope."""
    if event["event"] not in ("update", "status.update"):
        return [] if "stream" in event or event["event"] == "delete" else [Post(event)]
    status = event["payload"]
    if isinstance(status, str):
        with contextlib.suppress(ValueError, RecursionError):
            status = json.loads(status)
    return [_mastodon(status) if isinstance(status, dict) else Post(event)]


def _mastodon(status: Document) -> Post:
    content = (_object(status, "reblog") or status).get("content")
    if isinstance(content, str):  # servers send sanitised HTML: paragraphs, breaks and links
        content = html.unescape(_TAG.sub("", _BREAK.sub("\n", content)))
    return Post(status, content)


def _object(document: Document, key: str) -> Document:
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def _objects(values: Any) -> list[Document]:
    return (
        [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []
    )
