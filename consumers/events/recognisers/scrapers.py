"""Tweets from snscrape, Apify and the like, which give a clipped text beside the whole one."""

import re
from collections.abc import Set

from ..fields import Document
from .found import Context, Found, Post, object_at

NAME = "scraped tweets"

_TEXTS = ("fullText", "full_text", "rawContent", "text", "content")  # the most complete first
_RETWEETS = ("retweetedTweet", "retweet")


def fits(keys: Set[str]) -> bool:
    if "retweeted_status" in keys or not keys.isdisjoint(("note_tweet", "extended_tweet")):
        return False  # as the API itself sends them
    texts = sum(name in keys for name in _TEXTS)
    has_whole = not keys.isdisjoint(_TEXTS[:3])
    return (has_whole and texts > 1) or (texts > 0 and not keys.isdisjoint(_RETWEETS))


def read(tweet: Document, context: Context) -> Found | None:
    for source in (object_at(tweet, *_RETWEETS), tweet):
        if texts := [text for text in map(source.get, _TEXTS) if text and isinstance(text, str)]:
            # Whatever its name, the first may be the clipped one.
            start = texts[0].partition("…")[0]
            whole = max((text for text in texts if text.startswith(start)), key=_unclipped_length)
            return [Post(tweet, {"text": whole})]
    return None


def _unclipped_length(text: str) -> int:
    """A link to the rest may follow the ellipsis."""
    return len(re.sub(r"…(?: https?://\S+)?$", "", text))
