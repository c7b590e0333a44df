"""Users' text in a cell: guarded so that no spreadsheet runs it, and read back as it was."""

import re
from typing import Any

import msgspec

_FORMULA = re.compile(r"[\t\r]|(\s*|'+)[=+\-@]")
_GUARD = re.compile(r"^'(?='*[=+\-@])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def spreadsheet_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, dict | list | msgspec.Raw):
        value = msgspec.json.encode(value).decode()
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub("\ufffd", value.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def cell_value(cell: str) -> str:
    """Without that apostrophe, so that our own CSV can be corrected and trained on."""
    cell = cell.strip()
    return _GUARD.sub("", cell) if cell.startswith("'") else cell
