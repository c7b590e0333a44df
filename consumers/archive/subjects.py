"""What a class is talking about: the words that it uses much more in a span than it did before.

This needs no list of stop words, since "the" is as common in a burst as at any other time.
"""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from .index import Selection
from .rises import evidence
from .rows import Row, select_spikes, with_numbers
from .search import UNSPACED, unescape
from .shapes import DAY, HOUR, MINUTE

MOST_WORDS = 5

_INSIDE, _BEFORE = 400, 1500  # posts that are read, from the span and from before it
_CHARACTERS_READ = 600  # characters of each
_FEWEST = 4  # posts that hold a word
_LEAST_SHARE = 0.05  # of the span's posts
_LEAST_RATIO = 2  # to its share before
_EVIDENCE = 9
_LEAST_EVIDENCE_SHARE = 0.15  # of the best word's evidence; a word with less is filler
_LONGEST = 12  # characters of a word in a script without spaces
_AGREEMENT = 0.8  # of a word's posts, that must continue it with the same character

_LINK = re.compile(r"https?://\S+|www\.\S+")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(r"[^\s']+(?:'[^\s']+)*")


class Word(NamedTuple):
    spelling: str
    evidence: float
    posts: int  # of those that were read
    gain: float  # its share of the span's posts, less its share before


class _Letters(dict[int, str]):
    """A table for `str.translate` that turns all but the parts of words into spaces."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        in_word = unicodedata.category(character)[0] in "LMN" and not 0xFE00 <= code <= 0xFE0F
        self[code] = "'" if character in "'’" else character if in_word else " "
        return self[code]


_LETTERS = _Letters()


def subject(
    db: Connection, label: str, start: float, end: float, any_class: bool = False
) -> list[Word]:
    """The most telling first. The span is compared with the class's past, or with `any_class`."""
    inside = _sample(db, label, list(np.linspace(start, end, 9)), _INSIDE)
    if len(inside) < _FEWEST:
        return []
    edges = [start - ago for ago in (DAY, 3 * HOUR, HOUR, 20 * MINUTE, 5 * MINUTE, MINUTE, 0)]
    before = _outside_spikes(db, _sample(db, None if any_class else label, edges, _BEFORE), start)
    return telling_words([row.text for row in inside], [row.text for row in before])


def telling_words(texts: list[str], usual_texts: list[str]) -> list[Word]:
    texts = list(map(_plain, texts))
    usual = _count_words(list(map(_plain, usual_texts)))
    chosen: list[Word] = []
    ranked = _rank(texts, usual, len(usual_texts)) if usual_texts else []
    while ranked and len(chosen) < MOST_WORDS:
        best = ranked.pop(0)
        if _UNSPACED_RUN.match(best.spelling):
            best = best._replace(spelling=_complete(best.spelling, texts))
            texts = [text.replace(best.spelling, " ") for text in texts]  # and so its other pairs
            ranked = [w for w in _rank(texts, usual, len(usual_texts)) if w not in chosen]
        chosen.append(best)
    return [word for word in chosen if word.evidence >= _LEAST_EVIDENCE_SHARE * chosen[0].evidence]


def _rank(texts: list[str], usual: Counter[str], usual_total: int) -> list[Word]:
    fewest = max(_FEWEST, _LEAST_SHARE * len(texts))
    common = {word: count for word, count in _count_words(texts).items() if count >= fewest}
    counts = np.array(list(common.values()), float)
    before = np.array([usual[word] for word in common], float)
    scores = evidence(counts, np.array(float(len(texts))), before, np.array(float(usual_total)))
    shares, usual_shares = counts / len(texts), before / usual_total
    words = [
        Word(word, float(score), common[word], float(share - usual_share))
        for word, score, share, usual_share in zip(
            common, scores, shares, usual_shares, strict=True
        )
        if score >= _EVIDENCE and share >= _LEAST_RATIO * usual_share
    ]
    return sorted(words, key=lambda word: (-word.evidence, -len(word.spelling), word.spelling))


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFC", unescape(text[:_CHARACTERS_READ])).lower()
    return _LINK.sub(" ", text).translate(_LETTERS)


def _count_words(texts: list[str]) -> Counter[str]:
    """How many texts hold each word. In a script without spaces, each pair of characters is one."""
    counts: Counter[str] = Counter()
    for text in texts:
        words = set()
        if not text.isascii():
            words = {a + b for run in _UNSPACED_RUN.findall(text) for a, b in pairwise(run)}
            text = _UNSPACED_RUN.sub(" ", text)
        counts.update(words.union(word for word in _WORD.findall(text) if len(word) > 1))
    return counts


def _complete(word: str, texts: list[str]) -> str:
    """Grows a pair of characters into the word or phrase that nearly always surrounds it."""
    while len(word) < _LONGEST:
        holders = [text for text in texts if word in text]
        longer = re.compile(f"(?=([{UNSPACED}]{word}|{word}[{UNSPACED}]))")
        counts = Counter(each for text in holders for each in dict.fromkeys(longer.findall(text)))
        if not counts or counts.most_common(1)[0][1] < _AGREEMENT * len(holders):
            break
        word = counts.most_common(1)[0][0]
    return word


def _sample(db: Connection, label: str | None, edges: list[float], most: int) -> list[Row]:
    """Posts from between each two edges, since the newest of a busy stream are of one moment."""
    parts = (Selection(label, start, end).numbers(db, most) for start, end in pairwise(edges))
    numbers = sorted({number for part in parts for number in part})
    if len(numbers) > most:
        numbers = [numbers[at * len(numbers) // most] for at in range(most)]
    return with_numbers(db, numbers)


def _outside_spikes(db: Connection, rows: list[Row], end: float) -> list[Row]:
    """So that a subject that comes back is named again."""
    spikes = select_spikes(db, "end > ? AND start < ?", end - DAY, end)
    return [row for row in rows if not any(s.start <= row.time < s.end for s in spikes)]
