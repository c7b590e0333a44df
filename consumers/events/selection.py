"""--match and --lang: which posts are kept."""

import re
import sys
import unicodedata
from functools import cache
from typing import Any

from ..errors import CommandError

# Scripts that put no space between words: Thai and Lao, Tibetan, Burmese, Khmer, Chinese, Japanese.
_UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
_HANGUL = "\uac00-\ud7af"  # Korean joins particles to the end of a word
# Differences that a reader does not count: kinds of apostrophe, Turkish dots, emoji styles.
_FOLDS = {"\u2019": "'", "\u02bc": "'", "\u0131": "i", "i\u0307": "i", "\ufe0f": ""}


class Words:
    """Whole words and phrases, in any letter case."""

    def __init__(self, phrases: list[str]) -> None:
        folded = [words for phrase in phrases if (words := _fold(phrase).split())]
        if not folded:
            raise CommandError("--match needs at least one word, as in --match acme,'acme air'.")
        self._anywhere = re.compile("|".join(re.escape(words[0]) for words in folded)).search
        self._whole = re.compile("|".join(map(_whole_phrase, folded))).search

    def are_in(self, text: str) -> bool:
        text = _fold(text)
        return bool(self._anywhere(text) and self._whole(text))  # the first is far quicker


class Languages:
    """`pt` keeps `pt-BR` too, but `pt-BR` keeps only itself."""

    def __init__(self, codes: list[str]) -> None:
        self._codes = {_tag(code) for code in codes}
        for code in self._codes:
            if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,8})*", code):
                raise CommandError(f"--lang takes codes such as en or pt-BR, not {code!r}.")

    def include(self, language: Any) -> bool:
        """A post may name several languages, or none."""
        if isinstance(language, list):
            return any(isinstance(each, str) and self.include(each) for each in language)
        if not isinstance(language, str):
            return False
        tag = _tag(language) + "-"
        return any(tag.startswith(code + "-") for code in self._codes)


def _tag(code: str) -> str:
    return code.strip().lower().replace("_", "-")


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    # NFKC would make "acme™" one word, "acmetm".
    text = unicodedata.normalize("NFKC", text.replace("\u2122", " ")).casefold()
    for spelling, plain in _FOLDS.items():
        text = text.replace(spelling, plain)
    return text


def _whole_phrase(words: list[str]) -> str:
    letter = _letter()
    before = after = ""
    if re.match(letter, first := words[0][0]) or re.match(f"[{_HANGUL}]", first):
        before = f"(?<!{letter})" if re.match(letter, first) else rf"(?<![{_HANGUL}])"
    if re.match(letter, words[-1][-1]):
        after = f"(?!{letter})"
    return before + r"\s+".join(map(re.escape, words)) + after


@cache
def _letter() -> str:
    """A character that a word goes on with. To `re`, the vowel signs of Hindi are not letters."""
    last = min(sys.maxunicode, 0x1FFFF)
    marks = "".join(c for c in map(chr, range(0x300, last)) if unicodedata.category(c)[0] == "M")
    marks = re.sub(f"[{_UNSPACED}]", "", marks)
    return rf"(?:[^\W{_UNSPACED}{_HANGUL}]|[{marks}])"
