"""Works out a table's separator, header and columns from its first lines."""

import csv
from collections import Counter
from dataclasses import dataclass

from ...errors import CommandError
from ...events import fields
from ...settings.groups import Reading

_SEPARATORS = ",\t;|"
_DEEPEST_HEADER = 30  # lines of titles and notes that may stand above it
_ROLES = ("text", "label", "id", "time", "forget")


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped: int  # lines before the data
    header: list[str] | None
    width: int
    columns: dict[str, int]  # by role


def has_header(lines: list[str], reading: Reading) -> bool:
    """Whether lines of unknown format are plainly a table, rather than a post each."""
    found = _find_header(lines, _SEPARATORS, reading)
    return found is not None and (found[0] >= 2 or not any(map(str.strip, lines[: found[1]])))


def find_layout(
    name: str, lines: list[str], reading: Reading, labelled: bool | None, likeliest: str
) -> Layout:
    """`labelled` says whether a label column is needed, ignored, or (None) taken if present."""
    separators = "\t" if reading.format == "tsv" else likeliest + _SEPARATORS
    if found := _find_header(lines, separators, reading):
        _, first, separator = found
        rows, named = [_cells(lines[first], separator)], True
    else:
        separator = max(separators, key=lambda separator: _regularity(lines, separator))
        table = [_cells(line, separator) for line in lines[:200]]
        width = Counter(_filled(row) for row in table if any(row)).most_common(1) or [(0, 0)]
        first = next(n for n, row in enumerate(table) if _filled(row) >= min(width[0][0], 2))
        rows = table[first:]
        named = _looks_like_header(rows, reading)
    columns: dict[str, int] = {}
    for role in _ROLES:
        needed = role == "text" or (role == "label" and bool(labelled))
        if role != "label" or labelled is not False:
            column = _column(name, role, rows[0], named, reading, needed)
            if column is not None and column not in columns.values():
                columns[role] = column
            elif needed:
                raise CommandError(f"{name}: the text and the label cannot be the same column.")
    return Layout(separator, first + named, rows[0] if named else None, len(rows[0]), columns)


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _find_header(
    lines: list[str], separators: str, reading: Reading
) -> tuple[int, int, str] | None:
    """The line that names the most fields, one of them the text: their number, line, separator."""
    best, found = (0, 0), None
    for separator in dict.fromkeys(separators):
        for number, line in enumerate(lines[:_DEEPEST_HEADER]):
            cells = _cells(line, separator)
            roles = [role for role in _ROLES if _named(role, cells, reading)]
            score = len(roles), _filled(cells)
            # Past the first full row, one known name is only a post that reads "text".
            if (
                "text" in roles
                and score > best
                and (found is None or score[0] > best[0] or (best[1] == 1 or number == found[1]))
                and (len(roles) > 1 or _is_first_of_its_width(lines, number, separator))
            ):
                best, found = score, (len(roles), number, separator)
    return found


def _is_first_of_its_width(lines: list[str], number: int, separator: str) -> bool:
    width = _filled(_cells(lines[number], separator))
    above = [line for line in lines[:number] if _filled(_cells(line, separator)) >= width]
    return not above or not _filled(_cells(lines[number - 1], separator))


def _named(role: str, cells: list[str], reading: Reading) -> list[str]:
    wanted = getattr(reading, f"{role}_field", None)
    if wanted and not wanted.isdecimal():
        exact = [cell for cell in cells if cell == wanted]
        return exact or [c for c in cells if fields.simplify(c) == fields.simplify(wanted)]
    return fields.usual(role, cells)


def _regularity(lines: list[str], separator: str) -> float:
    """The share of lines that have the usual number of cells, if that is more than one."""
    widths = Counter(len(_cells(line, separator)) for line in lines[:200] if line.strip())
    width, count = max(widths.items(), key=lambda item: item[1], default=(1, 0))
    return count / widths.total() + (separator == "\t") / 10 if width > 1 else 0


def _looks_like_header(rows: list[list[str]], reading: Reading) -> bool:
    """With columns given by number: a header's text is one word, and its label never recurs."""
    text, label = reading.text_field or "", reading.label_field or ""
    if not text.isdecimal() or (label and not label.isdecimal()):
        return True

    def column(number: str) -> list[str]:
        return ["".join(row[int(number) - 1 : int(number)]).lower() for row in rows if any(row)]

    first, *others = column(text) or [""]
    if not label:
        return sum(bool(fields.usual(role, rows[0])) for role in _ROLES) > 1
    title, *labels = column(label) or [""]
    wordy = sum(" " in other for other in others) > len(others) / 2
    return bool(fields.usual("label", [title])) or (
        " " not in first and wordy and title not in labels and len(set(labels)) < len(labels) / 2
    )


def _column(
    name: str, role: str, first: list[str], named: bool, reading: Reading, needed: bool
) -> int | None:
    wanted, flag = getattr(reading, f"{role}_field", None), f"--{role}-field"
    shown = ", ".join(f"{n}: {cell[:30]!r}" for n, cell in enumerate(first[:40], 1))
    if wanted and wanted.isdecimal():
        if not 1 <= int(wanted) <= len(first):
            raise CommandError(
                f"{name} has no column {wanted} for {flag}. Its columns are {shown}."
            )
        return int(wanted) - 1
    matches = _named(role, first, reading) if named else []
    if not matches:
        if wanted or needed:
            missing = f"no column {wanted!r}" if wanted else f"no {role} column that I recognise"
            raise CommandError(
                f"{name} has {missing}. Its first row is {shown}. "
                f"Choose the {role}'s column with {flag}, by name or number."
            )
        return None
    rivals = matches if role == "label" and fields.simplify(matches[0]) != "label" else matches[:1]
    if role in ("text", "label") and (len(rivals) > 1 or first.count(matches[0]) > 1):
        raise CommandError(
            f"{name} has several columns that could be the {role}. Its columns are {shown}. "
            f"Choose one with {flag}, by name or number."
        )
    return first.index(matches[0])
