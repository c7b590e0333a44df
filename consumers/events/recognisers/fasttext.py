"""fastText's lines: a word that starts with `__label__` is a label, wherever it stands."""

import re

NAME = "fastText's lines"
MARK = "__label__"

# fastText's own sample data has a comma between the label and the text.
_LABEL = re.compile(rf"(?<!\S){MARK}(\S+?),?(?:\s+,(?=\s))?(?:\s+|$)")


def split(line: str) -> tuple[str, list[str] | None]:
    """The line's text, and its labels if it has any."""
    labels = _LABEL.findall(line) if MARK in line else None
    return (_LABEL.sub("", line).strip(), labels) if labels else (line, None)
