"""Whether a line can be added at a file's end, and be read as a record of its own."""

import json
import sys

from ...events import fields
from .layout import Layout
from .rows import cut_rows

_HALF_WRITTEN = (
    "its last line has no line ending, and may be half written. Try again once it is whole; "
    "if it is whole now, end it with a line break"
)
_OPEN_QUOTE = (
    "a quote is not closed in the row that begins {!r}, and a new row would become a part of it. "
    "Close the quote, or try again once that row is whole"
)


def ending_problem(tail: str, layout: Layout | None, labels: set[str], longest: int) -> str | None:
    """`tail` is the file's last lines, and `labels` are those of the examples to add."""
    *lines, last = tail.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not layout:
        return _HALF_WRITTEN if last.strip() and not _is_json(last) else None
    if not last.strip() and '"' not in tail:
        return None
    next_row = (layout.separator or "").join("x" * layout.width)
    lines += [last, next_row]
    rows = cut_rows(layout, longest, lines, len(lines), ended=False)
    if rows.used < len(lines):
        return _OPEN_QUOTE.format(lines[rows.used][:40])
    if last.strip() and not _is_whole_row(last, rows.cells[:-1], layout, labels):
        return _HALF_WRITTEN
    return None


def reads_back(line: str, cells: list[str], layout: Layout) -> bool:
    if "\n" not in line:
        return True
    lines = line.split("\n")
    return cut_rows(layout, sys.maxsize, lines, len(lines), ended=True).cells == [cells]


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def _is_whole_row(line: str, rows: list[list[str]], layout: Layout, labels: set[str]) -> bool:
    """Editors often leave off the last line ending. The last cell can show that a row is whole."""
    *earlier, cells = rows
    if len(cells) != layout.width:
        return False
    if [cell.strip() for cell in cells] == layout.header:
        return True
    if line.endswith('"') and not cells[-1].endswith('"'):  # a quote closes it
        return True
    above = [row[-1] for row in earlier if len(row) == layout.width and row != layout.header]
    role = next((role for role, at in layout.columns.items() if at == layout.width - 1), None)
    if role in ("id", "time"):  # a new one, and as long as those before it
        return bool(above) and cells[-1] not in above and len(cells[-1]) >= max(map(len, above))
    label, known = fields.simplify(cells[-1]), set(map(fields.simplify, [*labels, *above]))
    could_go_on = any(other != label and other.startswith(label) for other in known)
    return role == "label" and label in known and not could_go_on
