"""fastText's lines: a word that starts with `__label__` is a label, wherever it stands."""

import re

NAME = "fastText's lines"
MARK = "__label__"

# A comma may part a label from the text, as in fastText's own sample data or a saved CSV.
_LABEL = re.compile(rf"(?:,|(?<!\S)){MARK}([^\s,]+)\s*(?:,(?!{MARK})\s*)?")


def split(line: str) -> tuple[str, list[str] | None]:
    """The line's text, and its labels if it has any."""
    if not (labels := _LABEL.findall(line) if MARK in line else None):
        return line, None
    text = _LABEL.sub("", line).strip()
    is_quoted_cell = f",{text}" in line or f"{text}," in line
    if is_quoted_cell and len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    return text, labels
