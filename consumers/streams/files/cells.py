"""A table's cells, which are always text: how other values become one, and how they are guarded."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

_FORMULA = re.compile(r"[\t\r]|(\s*|'+)[=+\-@]")
_GUARD = re.compile(r"^'(?='*[=+\-@])")
_ANY_GUARD = re.compile(r"\n''*[=+\-@]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits of a number


def spreadsheet_cell(value: object) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, dict | list | msgspec.Raw):
        value = msgspec.json.encode(value).decode()
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub("\ufffd", value.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def cell_values(column: Iterable[str]) -> list[str]:
    """Trimmed, and without that apostrophe, so that our own CSV can be corrected and trained on."""
    cells = list(map(str.strip, column))
    if not _ANY_GUARD.search("\n".join(["", *cells])):
        return cells
    return [_GUARD.sub("", cell) if cell.startswith("'") else cell for cell in cells]


def cell_text(value: object) -> str:
    """A value from a format that has types, as a CSV of the same table would hold it."""
    match value:
        case str():
            return value
        case None | []:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            # A larger id has lost digits, and must not pass for an exact one.
            return str(int(value)) if abs(value) < _EXACT_BELOW else f"{value:.14E}"
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:  # an image, say
                return ""
        case [only]:
            return cell_text(only)
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def cell_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows that are already cut into cells, each as one line: a JSON array."""
    try:
        return msgspec.json.Encoder().encode_lines(rows).decode().split("\n")[:-1]
    except UnicodeEncodeError:  # a surrogate, for which the row will be rejected
        return [json.dumps(row, ensure_ascii=False) for row in rows]
