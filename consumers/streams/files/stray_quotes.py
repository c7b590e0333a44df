"""Tells a quoted text of many lines from rows that a stray quote would swallow.

Both can be valid CSV. The sign of rows is that their other cells, such as ids and labels, stand in
place on every line.
"""

from .layout import Layout

MANY_LINES = 100  # after so many, a quote is judged without waiting for one that closes it
_NEARLY_ALL = 0.9


def are_few_rows(span: list[str], row: list[str], layout: Layout) -> bool:
    """`row` is what CSV makes of the lines in `span`, from one quote to the next."""
    lines = list(filter(str.strip, span))
    if len(lines) < 3 or len(row) != layout.width:
        return False
    for at, cells in _other_columns(lines, layout).items():
        are_distinct_numbers = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
        are_ids = at == layout.columns.get("id") and are_distinct_numbers
        recur = all(cells) and cells.count(row[at].strip()) > 1
        are_labels = at == layout.columns.get("label", at) and recur
        if len(cells) == len(lines) and (are_ids or are_labels):
            return True
    return False


def are_many_rows(span: list[str], layout: Layout) -> bool:
    """`span` is MANY_LINES lines, the first of which opens a quote that is still open."""
    lines = list(filter(str.strip, span[1:]))
    if layout.width == 1:  # no other cells; but long prose has empty lines between its paragraphs
        return len(lines) > _NEARLY_ALL * len(span)
    for cells in _other_columns(lines, layout).values():
        filled = list(filter(None, cells))
        are_ids = sum(" " not in cell for cell in filled) > _NEARLY_ALL * len(lines)
        are_labels = len(filled) > _NEARLY_ALL * len(lines) and len(set(filled)) < len(filled) / 2
        if are_ids or are_labels:
            return True
    return False


def _other_columns(lines: list[str], layout: Layout) -> dict[int, list[str]]:
    """The columns beside the text, from the lines that have enough cells."""
    text, width = layout.columns.get("text", 0), layout.width
    rows = [row for line in lines if len(row := line.split(layout.separator)) >= width]
    # Those after the text are counted from the end, as the text may hold separators.
    return {
        at: [row[at if at < text else at - width].strip() for row in rows]
        for at in range(width)
        if at != text
    }
