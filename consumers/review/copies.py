"""Finds near copies: retweets, and one message sent again with another name, link or number."""

import heapq
import re
import zlib
from collections import defaultdict
from itertools import pairwise

from ..archive.search import UNSPACED, words_of

_LEAST_OVERLAP = 0.7  # of two texts' words, the share that both must have
_KEYS = 3  # words under which a text is filed; two near copies share one 97 times in 100
_MOST_COMPARED = 200  # texts under one word, the newest

_NOT_CONTENT = re.compile(r"^\s*RT\b|[@＠][\w.@-]+|https?://\S+", re.ASCII)
_is_unspaced = re.compile(f"[{UNSPACED}]").match

Words = frozenset[int]


class NearCopies:
    """A set of texts, in which a text is found if one with nearly the same words was added.

    >>> seen = NearCopies()
    >>> seen.add("Win a free flight to Rome, enter today! http://a.example")
    >>> "RT @ann: WIN a free flight to Oslo, enter today http://b.example" in seen
    True
    >>> "My flight to Rome is late" in seen
    False
    """

    def __init__(self) -> None:
        self._filed: dict[int, list[Words]] = defaultdict(list)

    def add(self, text: str) -> None:
        words = _hashed_words(text)
        for key in heapq.nsmallest(_KEYS, words):
            self._filed[key].append(words)

    def __contains__(self, text: str) -> bool:
        words = _hashed_words(text)
        return any(
            len(words & other) >= _LEAST_OVERLAP * len(words | other)
            for key in heapq.nsmallest(_KEYS, words)
            for other in self._filed.get(key, [])[-_MOST_COMPARED:]
        )


def _hashed_words(text: str) -> Words:
    """In a script without spaces, two characters in a row stand for a word."""
    words = words_of(_NOT_CONTENT.sub(" ", text)) or [text]
    units = [
        word + following if _is_unspaced(word) else word
        for word, following in pairwise([*words, ""])
    ]
    return frozenset(zlib.crc32(unit.encode()) for unit in units)
