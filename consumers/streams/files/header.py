"""Finds a table's header among its first rows, or finds that it has none."""

import re
from collections import Counter
from typing import NamedTuple

from ...events import fields
from ...settings.groups import Reading
from .columns import ROLES, column_number, goes_by_number, names_for

SAMPLE = 200  # lines from which a table's layout is worked out

_DEEPEST = 30  # lines of titles and notes that may stand above a header
_MOST_WORDS = 3  # in a column's name
_FEW_ROWS = 5  # so few may each have another label by chance
_MOST_LABELS = 10  # more numbers than these are ids, even if some come twice
_NUMBER = re.compile(r"[-+]?[\d.,]+")

Row = list[str]


class Header(NamedTuple):
    """A row that names the text's column. Of two, the greater is the likelier header."""

    roles: int  # how many of them it names
    has_several_cells: bool
    height: int  # minus its index, as the higher row wins
    filled: int

    @property
    def at(self) -> int:
        return -self.height


def named_header(rows: list[Row], reading: Reading) -> Header | None:
    """The row that names the most roles, by their usual names or as the flags do."""
    by_number, found = goes_by_number(reading), []
    for at, row in enumerate(rows[:_DEEPEST]):
        roles = [role for role in ROLES if names_for(role, row, reading)]
        names_several = len(roles) > 1
        if "text" not in roles and not (names_several and reading.text_field):
            continue
        # Further down, a row with one known name is only a post that reads "text".
        if not (names_several or _begins_table(rows, at)):
            continue
        if by_number and any(_is_data(above, rows, reading) for above in rows[: at + 1]):
            continue
        found.append(Header(len(roles), _filled(row) > 1, -at, _filled(row)))
    return max(found, default=None)


def first_row(rows: list[Row], reading: Reading) -> tuple[int, bool]:
    """Where no row has known names: the first that is no title, and whether it is a header."""
    widths = Counter(_filled(row) for row in rows if any(row))
    least = min(widths.most_common(1)[0][0], 2) if widths else 0
    at = next(at for at, row in enumerate(rows) if _filled(row) >= least)
    return at, not goes_by_number(reading) or _reads_as_names(rows[at], rows[at + 1 :], reading)


def has_row_names(header: Row, rows: list[Row], quoted: bool) -> bool:
    """R writes each row's name first, and gives that column no place in the header."""
    rows = [row for row in rows if any(row) and row != header]
    longer = [row for row in rows if len(row) == len(header) + 1]
    past_the_names = max((n for n, name in enumerate(header, 1) if name), default=0)
    # A few lines are neither, where a text has line breaks.
    if len(longer) <= len(rows) / 2 or not any(row[past_the_names] for row in longer):
        return False
    names = [row[0] for row in longer if row[0]]
    if len(set(names)) < len(names):
        return False
    if quoted:  # as R writes unless told otherwise
        return True
    # The extra cell may also come from a separator in each text, the last column.
    if fields.usual("id", header[:1]):
        return _are_ids([row[1] for row in longer])
    if all(map(str.isdecimal, names)):
        return names[:3] == ["1", "2", "3"] or len(names) > _FEW_ROWS
    return len(longer) == len(rows) > _FEW_ROWS and not fields.usual("text", header[:1])


def is_rule(line: str) -> bool:
    """The dashes that Markdown and psql put under a header."""
    return "---" in line and not line.strip("-|+: \r")


def _are_ids(cells: list[str]) -> bool:
    """Labels repeat, and the starts of texts have spaces."""
    if len(set(cells)) < len(cells):
        return len(set(cells)) > _MOST_LABELS and all(map(str.isdecimal, cells))
    are_words = len(cells) > _FEW_ROWS and not any(" " in cell for cell in cells)
    return are_words or all(map(str.isdecimal, cells))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _cell(row: Row, column: int) -> str:
    return row[column].lower() if 0 <= column < len(row) else ""


def _begins_table(rows: list[Row], at: int) -> bool:
    """Whether an empty row comes before it, or only narrower ones."""
    follows_gap = at > 0 and not any(rows[at - 1])
    return follows_gap or all(_filled(above) < _filled(rows[at]) for above in rows[:at])


def _is_data(row: Row, rows: list[Row], reading: Reading) -> bool:
    """Whatever its words, a row is data if its label is a number or is another row's too."""
    text, label = column_number("text", reading), column_number("label", reading)
    columns = [label] if label is not None else [n for n in range(len(row)) if n != text]
    others = [other for other in rows if not _is_same(other, row)]
    return any(
        _NUMBER.fullmatch(cell) or any(_cell(other, column) == cell for other in others)
        for column in columns
        if (cell := _cell(row, column))
    )


def _is_same(row: Row, other: Row) -> bool:
    """As a header is that comes again, where files were joined end to end."""
    return len(row) == len(other) and all(
        fields.simplify(a) == fields.simplify(b) for a, b in zip(row, other, strict=True)
    )


def _reads_as_names(row: Row, below: list[Row], reading: Reading) -> bool:
    """For a table whose columns go by number, and whose first row is not plainly a header."""
    text, label = column_number("text", reading) or 0, column_number("label", reading)
    numbered = [cell for cell in row if cell]
    if len(numbered) > 1 and numbered == list(map(str, range(len(numbered)))):  # as pandas does
        return True
    words = len(_cell(row, text).split())
    if words > _MOST_WORDS or _is_data(row, below, reading):
        return False
    if label is None:
        return any(fields.usual(role, row) for role in ROLES)
    below = [other for other in below if any(other)]
    texts_are_sentences = sum(" " in _cell(other, text) for other in below) > len(below) / 2
    labels_repeat = len({_cell(other, label) for other in below}) < len(below) / 2
    stands_out = words <= 1 and texts_are_sentences and labels_repeat
    return stands_out or bool(names_for("label", row, reading))
