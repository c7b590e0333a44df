"""Works out a table's separator, header and columns from its first lines."""

import csv
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from ...settings.groups import Reading
from ..options import ReadOptions
from .columns import choose_columns, describe_columns
from .header import Header, Row, first_row, has_row_names, is_rule, named_header

_SEPARATORS = ",\t;|"
_LONGEST_LINE = 100_000  # characters that are looked at
_QUOTED_HEADER = re.compile(r'".*"[\s,;|]*')
_R_HEADER = re.compile(r'"[^"]*"( "[^"]*")+\s*')  # write.table parts cells with a space
_CONTINUED: Row = []  # stands for each further line of a row


@dataclass(frozen=True)
class Layout:
    separator: str | None  # None where each line is a JSON array of cells
    quoted: bool  # even the header's names are, so quotes are not just a part of some text
    skipped: int  # lines before the data
    header: list[str] | None
    width: int
    columns: dict[str, int]  # by role
    description: str  # of those columns, for the user


def has_header(lines: list[str], reading: Reading) -> bool:
    """Whether lines of unknown format are plainly a table, rather than a post each."""
    found = _best_header(_tables(lines, _separators(lines, reading, None)), reading)
    return found is not None and (found[0].roles > 1 or not "".join(lines[: found[0].at]).strip())


def find_layout(name: str, lines: list[str], options: ReadOptions, form: str | None) -> Layout:
    """`form` is the format that --format or the file's name gives, if any."""
    reading = options.reading
    tables = _tables(lines, _separators(lines, reading, form))
    if found := _best_header(tables, reading):
        separator, first, is_header = found[1], found[0].at, True
    else:
        separator = max(tables, key=lambda separator: _regularity(tables[separator], separator))
        first, is_header = first_row(tables[separator], reading)
    rows = tables[separator]
    quoted = is_header and _QUOTED_HEADER.fullmatch(lines[first]) is not None
    if is_header and has_row_names(rows[first], rows[first + 1 :], quoted):
        rows[first].insert(0, "")
    layout = _layout(name, rows, first, is_header, options, separator, quoted)
    if not is_header:
        return layout
    # The header's names may hold line breaks, and a rule may stand under it.
    below = first + 1
    while below < len(rows) and rows[below] is _CONTINUED:
        below += 1
    return replace(layout, skipped=below + any(map(is_rule, lines[below : below + 1])))


def layout_of_cells(name: str, lines: list[str], options: ReadOptions, has_names: bool) -> Layout:
    """For rows that are already cut. With `has_names`, the first is known to be the header."""
    rows = [list(map(str.strip, json.loads(line))) for line in lines]
    if has_names:
        first, is_header = 0, True
    elif header := named_header(rows, options.reading):
        first, is_header = header.at, True
    else:
        first, is_header = first_row(rows, options.reading)
    return _layout(name, rows, first, is_header, options)


def _layout(
    name: str,
    rows: list[Row],
    first: int,
    is_header: bool,
    options: ReadOptions,
    separator: str | None = None,
    quoted: bool = False,
) -> Layout:
    header, width = rows[first] if is_header else None, len(rows[first])
    columns = choose_columns(name, rows[first], is_header, options)
    skipped = first + is_header
    whole = [row for row in rows[skipped:] if len(row) == width and any(row)]
    description = describe_columns(header, whole, columns, options.reading)
    return Layout(separator, quoted, skipped, header, width, columns, description)


def _separators(lines: list[str], reading: Reading, form: str | None) -> str:
    """Those that the file may have, likeliest first."""
    if reading.format == "tsv":
        return "\t"
    return " " * bool(_R_HEADER.fullmatch(lines[0])) + "\t" * (form == "tsv") + _SEPARATORS


def _tables(lines: list[str], separators: str) -> dict[str, list[Row]]:
    lines = [line[:_LONGEST_LINE] for line in lines]
    return {separator: _rows(lines, separator) for separator in separators}


def _rows(lines: list[str], separator: str) -> list[Row]:
    """Each row stands at the index of its first line."""
    rows: list[Row] = []
    while (at := len(rows)) < len(lines):
        following = (f"{line}\n" for line in islice(lines, at, None))
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, count = next(reader), reader.line_num
        except csv.Error:  # its quotes are escaped with backslashes, or are part of the text
            line = lines[at].replace('\\"', "")
            cells, count = (
                next(csv.reader([line], delimiter=separator, skipinitialspace=True), []),
                1,
            )
        rows += [[cell.strip() for cell in cells], *[_CONTINUED] * (count - 1)]
    return rows


def _best_header(tables: dict[str, list[Row]], reading: Reading) -> tuple[Header, str] | None:
    """The likeliest header under any separator, and that separator."""
    headers = ((named_header(rows, reading), separator) for separator, rows in tables.items())
    found = [(header, separator) for header, separator in headers if header]
    return max(found, key=lambda pair: pair[0], default=None)


def _regularity(rows: list[Row], separator: str) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    widths = Counter(len(row) for row in rows if any(row))
    width, count = max(widths.items(), key=lambda item: item[1], default=(1, 0))
    rare_in_text = separator == "\t"
    return count / widths.total() + rare_in_text / 10 if width > 1 else 0
