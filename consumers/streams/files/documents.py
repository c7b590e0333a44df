"""A file of whole JSON documents, read piece by piece: each element of an array becomes a line."""

import json
import re
from collections.abc import Iterator

from ...errors import CommandError
from ...settings.groups import Reading
from .cells import cell_lines, cell_text
from .frames import frame_records
from .opened import OpenFile

LARGEST_VALUE = 256 * 2**20  # characters in one element, or in a document that is no array

_PIECE = 2**20  # characters that are read at a time
_BLANK = re.compile(r"[ \t\n]*")
_TWITTER_ARCHIVE = re.compile(r"\s*(window\.YTD\.[\w.]+|Grailbird\.data\.\w+)\s*=")
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*\[")
_SPACY_PAIR = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{\s*"cats"')
_MAY_BE_DOCUMENT = re.compile(r'\s*(\[\s*([\[{"\]]|$)|\{[ \t]*[\r\n])')
_FIRST_KEY = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def starts_document(start: str, named_json: bool) -> bool:
    """Whether a file that begins so is whole JSON documents, rather than one message a line."""
    if _TWITTER_ARCHIVE.match(start):
        return True
    if not _MAY_BE_DOCUMENT.match(start) or _SPACY_PAIR.match(start):
        return False
    if named_json or _FIRST_KEY.match(start):
        return True
    start = start.strip()  # It may be a post that happens to begin with a bracket.
    try:
        end = json.JSONDecoder().raw_decode(start)[1]
    except json.JSONDecodeError as error:
        return _is_cut_short(error) and (len(start) > _PIECE // 16 or error.pos == len(start))
    except (ValueError, RecursionError):
        return False
    return end == len(start)


def holds_rows(start: str) -> bool:
    """An array of arrays is a table, unless they are spaCy's pairs of a text and its `cats`."""
    return bool(_ARRAY_OF_ROWS.match(start)) and not _SPACY_PAIR.match(start, start.index("[") + 1)


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    """Whether more text could mend it. The slack is for half of `-Infinity` or of an escape."""
    return error.msg.startswith("Unterminated string") or error.pos >= len(error.doc) - 12


class Documents:
    """Iterating gives the lines, a piece of the file at a time.

    With `as_version_1`, each is spelled as stream-nb 1.0 did where the file was not one array of
    strict JSON. Its stored positions in such files fit no other spelling.
    """

    def __init__(self, file: OpenFile, start: str, reading: Reading, as_version_1: bool) -> None:
        self._file, self._reading, self._as_version_1 = file, reading, as_version_1
        self._decode = json.JSONDecoder(strict=False).raw_decode
        self._text, self._at = _with_lf(start), 0
        self._lines_before = 0  # of the file, before `_text`
        self._holds_rows = holds_rows(start)
        if assignment := _TWITTER_ARCHIVE.match(self._text):
            self._at = assignment.end()

    def __iter__(self) -> Iterator[list[str]]:
        self._read_more()
        lines, size = [], 0
        for line in self._records():
            lines.append(line)
            if (size := size + len(line)) > _PIECE:
                yield lines
                lines, size = [], 0
        yield lines

    def _records(self) -> Iterator[str]:
        while self._next_character():
            if self._accept("["):
                yield from self._elements()
                self._accept(";")  # as JavaScript may end
                continue
            document, _ = self._value()
            rows = None if self._as_version_1 else frame_records(document, self._reading)
            yield from map(_spelled, [document] if rows is None else rows)

    def _elements(self) -> Iterator[str]:
        if self._accept("]"):
            return
        while True:
            element, text = self._value()
            if self._holds_rows:
                cells = element if isinstance(element, list) else [element]
                yield from cell_lines([list(map(cell_text, cells))])
            elif isinstance(element, list) and list(map(type, element)) == [str, dict]:
                yield _spelled({"text": element[0], **element[1]})
            else:
                yield _spelled(element) if self._as_version_1 else text
            if not self._accept(","):
                break
        if not self._accept("]"):
            raise self._invalid("Expecting ',' or ']'", self._at)

    def _value(self) -> tuple[object, str]:
        """The next value, and its text."""
        self._next_character()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                if end < len(self._text) - 2 or self._file.ended:  # else a number may go on
                    start, self._at = self._at, end
                    return value, self._text[start:end]
            except json.JSONDecodeError as error:
                if self._file.ended or not _is_cut_short(error):
                    raise self._invalid(error.msg, error.pos) from None
            except (ValueError, RecursionError) as error:
                raise self._invalid(str(error), self._at) from None
            self._read_more()

    def _accept(self, character: str) -> bool:
        found = self._next_character() == character
        self._at += found
        return found

    def _next_character(self) -> str:
        """Past any white space; empty at the end of the file."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            assert blank
            self._at = blank.end()
            if self._at < len(self._text) or self._file.ended:
                return self._text[self._at : self._at + 1]
            self._read_more()

    def _read_more(self) -> None:
        """At least double what is unread, so that a large value is parsed only a few times."""
        self._lines_before += self._text.count("\n", 0, self._at)
        parts = [self._text[self._at :]]
        size = len(parts[0])
        if size > LARGEST_VALUE:
            raise CommandError(
                f"{self._file.name} holds one JSON value of over {LARGEST_VALUE >> 20} MiB. "
                "Convert it to JSON Lines, as with: jq -c '.data[]'"
            )
        wanted = min(max(2 * size, size + _PIECE), LARGEST_VALUE + 1)
        while size < wanted and not self._file.ended:
            parts.append(_with_lf(self._file.read(1)))
            size += len(parts[-1])
        self._text, self._at = "".join(parts), 0

    def _invalid(self, problem: str, at: int) -> CommandError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return CommandError(
            f"{self._file.name} is not valid JSON: {problem}: line {line}. "
            "If it holds a post on each line, pass --format text."
        )


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
