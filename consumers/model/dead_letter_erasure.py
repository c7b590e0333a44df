"""Takes posts out of a file of dead letters."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ..streams.files.replacing import replace_file

# Shorter texts and ids count only as a whole value: "ok" is also in other people's posts.
_DISTINCTIVE = 16  # characters
_BETWEEN_VALUES = r"""["',;|\t\n:{}]"""


def erase_dead_letters(path: Path, posts: list[tuple[str | None, str]]) -> int:
    """Removes each letter that quotes one of the texts, or a long id. Returns how many."""
    spellings = {spelling for post in posts for spelling in _spellings(*post) if spelling.strip()}
    long = [spelling for spelling in spellings if len(spelling) >= _DISTINCTIVE]
    short = "|".join(map(re.escape, spellings.difference(long))) or "(?!)"
    whole = re.compile(rf"(^|{_BETWEEN_VALUES})\s*({short})\s*($|{_BETWEEN_VALUES})")

    def quotes_a_post(line: bytes) -> bool:
        message = _message(line)
        return any(spelling in message for spelling in long) or bool(whole.search(message))

    lines = path.read_bytes().splitlines(keepends=True)
    kept = [line for line in lines if not quotes_a_post(line)]
    if len(kept) < len(lines):
        replace_file(path, kept)
    return len(lines) - len(kept)


def _spellings(identity: str | None, text: str) -> Iterator[str]:
    """A dead letter holds the message as it came: JSON, a row of a table, or plain text."""
    yield from (text, text.replace('"', '""'), repr(text)[1:-1])
    for only_ascii in (True, False):
        escaped = json.dumps(text, ensure_ascii=only_ascii)[1:-1]
        yield from (escaped, escaped.replace("/", "\\/"))
    if identity and len(identity) >= _DISTINCTIVE:  # finds a message that was cut short, too
        yield identity


def _message(line: bytes) -> str:
    try:
        return str(json.loads(line)["message"])
    except (ValueError, KeyError, TypeError):  # a crash cut the letter short
        return line.decode(errors="replace")
