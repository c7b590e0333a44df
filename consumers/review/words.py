"""Seed words: reading their table, and the rule that labels a post by them."""

import re
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field

from ..errors import CommandError
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.selection import Words
from ..settings.groups import Reading, Rules, Streaming
from ..streams.files.reader import FileReader
from ..streams.options import ReadOptions

MOST_WORDS = 2000

_LONGEST_PHRASE = 6  # words
_COLUMN_NAMES = ("word", "words", "keyword", "keywords", "seed word", "term", "phrase", "text")
_BETWEEN_WORDS = re.compile(r"[,;|\n，、；،]")
_SHAPE = "It needs the header label,word and a row for each word, as in negative,delayed."


class SeedWords:
    def __init__(self, labels: dict[str, str]) -> None:
        self.labels = labels  # the class of each word or phrase
        self.found_in = Words(list(labels)).found_in

    def vote(self, words: list[str]) -> str | None:
        """The class with the most of these words. None for a tie."""
        top = Counter(self.labels[word] for word in words).most_common(2)
        is_tie = len(top) == 2 and top[0][1] == top[1][1]
        return top[0][0] if top and not is_tie else None


def read_words(path: str, encoding: str | None) -> SeedWords:
    """A cell may list several words."""
    labels: dict[str, str] = {}
    for label, cell in _rows(path, encoding):
        for part in _BETWEEN_WORDS.split(cell):
            word = " ".join(part.split()).lower()
            if word.count(" ") >= _LONGEST_PHRASE:
                raise CommandError(
                    f"{path} has a phrase of over {_LONGEST_PHRASE} words: {word[:60]!r}. "
                    "Check that WORDS comes before POSTS, and that commas part the words."
                )
            if word and labels.setdefault(word, label) != label:
                raise CommandError(
                    f"In {path}, {word!r} stands for both {labels[word]!r} and {label!r}. "
                    "Keep it for one class."
                )
    if len(classes := set(labels.values())) < 2:
        held = f"words only for {classes.pop()!r}" if classes else "no words"
        raise CommandError(f"{path} has {held}. A model needs words for two classes or more.")
    return SeedWords(labels)


@dataclass
class _Table:
    rows: list[tuple[str, str]] = field(default_factory=list)  # the label, and the words' cell
    problem: str | None = None  # with the first bad row
    width: int = 0


def _rows(path: str, encoding: str | None) -> list[tuple[str, str]]:
    if path == "-":
        raise CommandError("WORDS must be a file. Only POSTS can come from standard input.")
    table = _by_header(path, encoding) or _by_position(path, encoding)
    if table.problem:
        raise CommandError(f"Cannot use {path} as WORDS: {table.problem}. {_SHAPE}")
    return table.rows


def _by_header(path: str, encoding: str | None) -> _Table | None:
    for name in _COLUMN_NAMES:
        # No column has this name. Any other cause comes up again in `_by_position`.
        with suppress(CommandError):
            if (table := _read(path, Reading(text_field=name, encoding=encoding))).rows:
                return table
    return None


def _by_position(path: str, encoding: str | None) -> _Table:
    try:
        table = _read(path, Reading(text_field="2", label_field="1", encoding=encoding))
    except CommandError as error:
        if "-field" not in str(error):  # those flags are for the posts, and would not help
            raise
        return _Table(problem="it does not have those two columns")
    labels_recur = len({label for label, _ in table.rows}) < len(table.rows)
    if table.width > 2 or not (labels_recur or len(table.rows) <= 3):
        table.problem = "it is not clear which column holds the classes, and which the words"
    return table


def _read(path: str, reading: Reading) -> _Table:
    table, parser = _Table(), Parser(reading, Classes(Rules(max_classes=MOST_WORDS)))
    options = ReadOptions(reading, Streaming(), labelled=True)
    with closing(FileReader(path, options, follow=False)) as reader:
        while not reader.at_end and len(table.rows) <= MOST_WORDS:
            reader.recognise(0)
            parsed = parser.parse(batch := reader.read(0))
            table.rows += zip(parsed.events.labels, parsed.events.texts, strict=True)
            for index, rejection in parsed.rejections:
                table.problem = table.problem or f"at {batch.where(index)}, {rejection.detail}"
        table.width = reader.layout.width if reader.layout else 0
    if len(table.rows) > MOST_WORDS:
        table.problem = f"it has over {MOST_WORDS:,} rows"
    return table
