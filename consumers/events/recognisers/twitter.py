"""Twitter and X: tweets of both APIs, their envelopes and notices, and an account's archive."""

from collections.abc import Set

from ..fields import Document
from .found import NOTICE, Context, Deleted, Found, Inside, Post, object_at, objects_at

NAME = "tweets"

_LONGER_TEXTS = frozenset(
    {"retweeted_status", "referenced_tweets", "referenced_posts"}
    | {"note_tweet", "note_post", "extended_tweet"}
)
_ENVELOPES = frozenset({"data", "statuses", "tweet"})
# A notice has one of the first keys, and no key beyond both sets. So an ordinary record that has
# a `meta` or a `warning` among its fields is never taken for one.
_NOTICES = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
    | {"friends", "friends_str", "event", "meta", "errors", "favorited_status"}
)
_BESIDE_NOTICES = frozenset(
    {"data", "statuses", "includes", "search_metadata", "matching_rules", "__twarc"}
    | {"source", "target", "target_object", "created_at", "timestamp_ms"}
)
_PAGING = frozenset({"result_count", "newest_id", "next_token", "previous_token", "sent"})


def fits(keys: Set[str]) -> bool:
    return not keys.isdisjoint(_LONGER_TEXTS | _ENVELOPES) or _has_notice_keys(keys)


def read(document: Document, context: Context) -> Found | None:
    if "text" in document or "full_text" in document:
        return None if _LONGER_TEXTS.isdisjoint(document) else [_tweet(document, {})]
    if found := _in_envelope(document, context):
        return found
    deletion = object_at(document, "delete") or object_at(object_at(document, "data"), "delete")
    if tweet := object_at(deletion, "status", "tweet"):
        return [Deleted(tweet.get("id_str") or tweet.get("id"))]
    if _is_notice(document):
        return NOTICE
    return None if _LONGER_TEXTS.isdisjoint(document) else [_tweet(document, {})]


def _in_envelope(envelope: Document, context: Context) -> Found:
    """Other APIs wrap their records in `data` too, and any record may have a field of that name."""
    picker = context.picker
    one = object_at(envelope, "data", "statuses", "tweet")
    tweets = [one] if one else objects_at(envelope, "data", "statuses")
    if not (picker.flag("text") or "").startswith("data."):
        holds_posts = any(_has_tweet_keys(each) or picker.has("text", each) for each in tweets)
        if isinstance(picker.pick("text", envelope), str):
            # It may be a post, or an API's reply with a `message` such as "ok" beside its posts.
            is_labelled = picker.has("label", envelope)
            if is_labelled or not holds_posts or "tweet" in envelope or _is_no_tweet(one):
                values = picker.pick_all(envelope, one)
                return [Post(envelope, values, final=True)] if one else []
        if not holds_posts:
            return []
    originals = {}
    if any(map(_retweeted, tweets)):
        included = objects_at(object_at(envelope, "includes"), "tweets", "posts")
        originals = {str(each.get("id")): each for each in included}
    return [
        Inside(each) if _LONGER_TEXTS.isdisjoint(each) else _tweet(each, originals)
        for each in tweets
    ]


def _has_tweet_keys(document: Document) -> bool:
    return "text" in document or "full_text" in document or not _LONGER_TEXTS.isdisjoint(document)


def _is_no_tweet(document: Document) -> bool:
    return bool(document) and not _has_tweet_keys(document)


def _retweeted(tweet: Document) -> Document:
    for reference in objects_at(tweet, "referenced_tweets", "referenced_posts"):
        if reference.get("type") in ("retweeted", "reposted"):
            return reference
    return {}


def _tweet(tweet: Document, originals: dict[str, Document]) -> Post:
    source = object_at(tweet, "retweeted_status") or tweet
    if reference := _retweeted(tweet):
        inlined = reference if "text" in reference else tweet  # twarc puts the original there
        source = originals.get(str(reference.get("id")), inlined)
    text = (
        object_at(source, "note_tweet", "note_post").get("text")
        or object_at(source, "extended_tweet").get("full_text")
        or source.get("full_text")
        or source.get("text")
    )
    return Post(tweet, {"text": text})


def _has_notice_keys(keys: Set[str]) -> bool:
    return not keys.isdisjoint(_NOTICES) and keys <= _NOTICES | _BESIDE_NOTICES


def _is_notice(document: Document) -> bool:
    keys = document.keys()
    if not keys <= _NOTICES | _BESIDE_NOTICES or document.get("data") or document.get("statuses"):
        return False
    if "meta" in keys and "errors" not in keys:  # a page with no results
        return "data" in keys or not _PAGING.isdisjoint(object_at(document, "meta"))
    return _has_notice_keys(keys) or [] in (document.get("data"), document.get("statuses"))
