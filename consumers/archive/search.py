"""Texts and searches as the index sees them: whole words, without case, accents or apostrophes.

The stored index depends on every rule here, since a post is removed by giving its words again.
"""

import functools
import html
import re
import unicodedata

# Scripts written without spaces. Each character is a word, and a search for several is a phrase.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uf900-\ufaff\U00020000-\U0003ffff"
)
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
# Accents, Hebrew and Arabic vowel signs, variation selectors and skin tones
_IS_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\ufe00-\ufe0f"
    "\U0001f3fb-\U0001f3ff]"
).match
_PLAIN = dict(zip("‘’ʼ´`øłđı", "'''''oldi", strict=True)) | {"œ": "oe", "æ": "ae"}
_ENTITY = re.compile(r"&#?\w{1,10};")
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")
# "app" is also a word of "app's" and "l'app", but "can" is none of "can't".
_BESIDE_APOSTROPHE = re.compile(r"\b(?:(\w+)'s\b|\w{1,2}'(\w{3,}))")

# Every post is also indexed under this character, and under it followed by its class. So one index
# filters and counts by all three of words, class and time. No folded text holds the character.
_MARK = "\ue000"


class _Folding(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _IS_UNSPACED(character):
            folded = f" {character} "
        elif character in _PLAIN:
            folded = _PLAIN[character]
        else:
            folded = "".join(map(_fold_part, unicodedata.normalize("NFKD", character).casefold()))
        self[code] = folded
        return folded


def _fold_part(character: str) -> str:
    category = unicodedata.category(character)
    if character.isascii() or character in _PLAIN:
        return _PLAIN.get(character, character)
    if _IS_OPTIONAL(character) or (category == "Cf" and character != "\u200b"):
        return ""
    if _IS_UNSPACED(character) or category in ("So", "Cn"):  # an emoji is a word too
        return f" {character} "
    return character if category[0] in "LMN" else " "


_FOLDING = _Folding()


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _fold(text: str) -> str:
    """Keeps apostrophes, and the ASCII punctuation at which the index splits words."""
    text = unescape(text)
    if text.isascii():
        return text.lower().replace("`", "'")
    return unicodedata.normalize("NFC", text).translate(_FOLDING)


def words_of(text: str) -> list[str]:
    """
    >>> words_of("Don’t go to the CAFÉ!")
    ['dont', 'go', 'to', 'the', 'cafe']
    """
    return _WORD.findall(_fold(text).replace("'", ""))


def document(text: str, label: str) -> str:
    """What the index is given for a post."""
    folded, stems = _fold(text), ""
    if "'" in folded:
        around = " ".join([word for word in folded.split() if "'" in word])
        stems = f" {_MARK} ".join(map("".join, _BESIDE_APOSTROPHE.findall(around)))
        folded = folded.replace("'", "")
    return f"{folded} {_MARK} {_class_word(label)} {stems}"


def expression(search: str, label: str | None) -> str | None:
    """An FTS5 query for the posts that hold every word and "quoted phrase" of a search.

    Only folded words reach the query, so nothing typed can act as its syntax. None if the search
    is all punctuation, which no post is found by.
    """
    parts = re.findall(r'"[^"]*"|[^\s"]+', re.sub("[“”„«»]", '"', search))
    phrases = [" ".join(words) for part in parts if (words := words_of(part))]
    if parts and not phrases:
        return None
    if label is not None:
        phrases.append(_class_word(label))
    return " AND ".join(f'"{phrase}"' for phrase in dict.fromkeys(phrases or [_MARK]))


@functools.lru_cache(maxsize=1024)
def _class_word(label: str) -> str:
    return f"{_MARK}x{label.encode(errors='replace').hex()}"
