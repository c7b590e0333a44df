"""--match and --lang: which posts are kept."""

import re
import unicodedata

from ..errors import CommandError

# Scripts that put no space between words: Thai and Lao, Tibetan, Burmese, Khmer, Chinese, Japanese.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_HANGUL = re.compile("[\uac00-\ud7af]")  # Korean joins particles to the end of a word
# Differences that a reader does not count: kinds of apostrophe, Turkish dots, emoji styles.
_FOLDS = {"\u2019": "'", "\u02bc": "'", "\u0131": "i", "i\u0307": "i", "\ufe0f": ""}


class Words:
    """Whole words and phrases, in any letter case."""

    def __init__(self, phrases: list[str]) -> None:
        words = {phrase: folded for phrase in phrases if (folded := _fold(phrase).split())}
        if not words:
            raise CommandError("--match needs at least one word, as in --match acme,'acme air'.")
        self._phrases = [
            (phrase, each[0], re.compile(r"\s+".join(map(re.escape, each))))
            for phrase, each in words.items()
        ]

    def are_in(self, text: str) -> bool:
        return bool(self.found_in(text))

    def found_in(self, text: str) -> list[str]:
        """The phrases that it holds, as they were given."""
        text = _fold(text)
        return [
            phrase
            for phrase, first_word, pattern in self._phrases
            if first_word in text and _has_whole(text, pattern)
        ]


class Languages:
    """`pt` keeps `pt-BR` too, but `pt-BR` keeps only itself."""

    def __init__(self, codes: list[str]) -> None:
        self._codes = {_tag(code) for code in codes}
        for code in self._codes:
            if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,8})*", code):
                raise CommandError(f"--lang takes codes such as en or pt-BR, not {code!r}.")

    def include(self, language: object) -> bool:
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


def _has_whole(text: str, pattern: re.Pattern[str]) -> bool:
    start = 0
    while match := pattern.search(text, start):
        start, end = match.span()
        runs_on = _is_within_word(text, end) and not _HANGUL.match(text, end)
        if not (runs_on or _is_within_word(text, start)):
            return True
        start += 1
    return False


def _is_within_word(text: str, at: int) -> bool:
    """Whether the characters on both sides of this place belong to one word."""
    return 0 < at < len(text) and _is_letter(text[at - 1]) and _is_letter(text[at])


def _is_letter(character: str) -> bool:
    """Marks count, such as the vowel signs of Hindi, which to `re` would end a word."""
    is_part = character == "_" or unicodedata.category(character)[0] in "LMN"
    return is_part and not _UNSPACED.match(character)
