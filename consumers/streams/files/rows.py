"""Cuts a table's lines into rows of cells.

A row is read as standard CSV, by the csv module. Where that fails, its quotes were either escaped
with backslashes or are just a part of the text.
"""

import contextlib
import csv
import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .layout import Layout
from .lines import Unfinished, continued_lines
from .stray_quotes import MANY_LINES, are_few_rows, are_many_rows

csv.field_size_limit(2**31 - 1)  # the limit that counts is --max-message-size

_BACKSLASHED = re.compile(r'\\(["\\])')


class Rows(NamedTuple):
    cells: list[list[str]]  # an empty list for a row that cannot be cut
    starts: Sequence[int]  # the index of each row's first line
    used: int  # the lines that they take together


def cut_rows(layout: Layout, longest: int, lines: list[str], most: int, ended: bool) -> Rows:
    """The complete rows that start in the first `most` lines. `ended`: no more lines will come."""
    block = lines[:most]
    if layout.separator is None:
        return Rows(json.loads(f"[{','.join(block)}]"), range(len(block)), len(block))
    return _Cutter(layout, layout.separator, longest, lines, ended).cut(block)


class _Cutter:
    def __init__(
        self, layout: Layout, separator: str, longest: int, lines: list[str], ended: bool
    ) -> None:
        self._separator, self._width, self._longest = separator, layout.width, longest
        self._layout, self._lines, self._ended = layout, lines, ended
        self._unquoted_tsv = separator == "\t" and not layout.quoted
        self._padded_quote = f'{separator} "'  # people type a space after the comma
        self._plain, self._padded = (
            csv.reader((), delimiter=separator, strict=True, skipinitialspace=padded).dialect
            for padded in (False, True)
        )

    def cut(self, block: list[str]) -> Rows:
        """Each line is first cut by itself, which is quick and right for nearly all."""
        separator, width, one_line = self._separator, self._width, self._one_line
        single = [one_line(line) if '"' in line else line.split(separator) for line in block]
        has_bare_crs = "\r" in "".join(block)
        if set(map(len, single)) == {width} and not has_bare_crs:
            return Rows(single, range(len(block)), len(block))
        odd = [at for at, cells in enumerate(single) if len(cells) != width]
        if has_bare_crs:
            odd = sorted({*odd, *(at for at, line in enumerate(block) if line.endswith("\r"))})
        rows: list[list[str]] = []
        starts: list[int] = []
        used = 0
        for at in [*odd, len(block)]:
            if at < used:  # a later line of the row before
                continue
            rows += single[used:at]
            starts += range(used, at)
            used = at
            if at < len(block):
                try:
                    cells, count = self._odd_row(at)
                except Unfinished:
                    break
                rows.append(cells)
                starts.append(at)
                used += count
        return Rows(rows, starts, used)

    def _one_line(self, line: str) -> list[str]:
        dialect = self._padded if self._padded_quote in line else self._plain
        try:
            return next(csv.reader((line,), dialect))
        except csv.Error:
            return []

    def _odd_row(self, at: int) -> tuple[list[str], int]:
        """The row that starts at this line, and how many lines it takes."""
        line = self._lines[at].removesuffix("\r")
        row = self._quoted_row(at) if '"' in line else None
        cells, count = row or (self._with_quotes_as_text(line), 1)
        if count == 1 and line != self._lines[at]:
            return self._joined_at_bare_crs(at) or (cells, 1)
        return cells, count

    def _quoted_row(self, at: int) -> tuple[list[str], int] | None:
        """By the rules of CSV, over as many lines as it takes."""
        dialect = self._padded if self._padded_quote in self._lines[at] else self._plain
        misfit = None
        for backslashes in (False,) if self._unquoted_tsv else (False, True):
            reader = csv.reader(self._continuation(at, backslashes), dialect)
            with contextlib.suppress(csv.Error):
                cells = next(reader)
                span = self._lines[at : at + reader.line_num]
                if not self._layout.quoted and are_few_rows(span, cells, self._layout):
                    return None
                if len(cells) == self._width:
                    return cells, len(span)
                misfit = misfit or (cells, len(span))
        return misfit

    def _continuation(self, at: int, backslashes: bool) -> Iterator[str]:
        """The lines that a row may take, with any backslashed quotes spelled as CSV does."""
        size, span = 0, []
        for number in range(at, len(self._lines)):
            line = self._lines[number].removesuffix("\r")
            size += len(line) + 1
            span.append(line)
            if number > at and (size > self._longest or self._begins_other_rows(span)):
                return
            if backslashes:  # as Spark, MySQL and R write
                line = _BACKSLASHED.sub(lambda found: found[1].replace('"', '""'), line)
            yield line + "\n"
        if not self._ended:
            raise Unfinished

    def _begins_other_rows(self, span: list[str]) -> bool:
        """Whether the quote that opened these lines is a stray one, before any other closes it."""
        if self._unquoted_tsv:
            tabs = self._width - 1
            return 0 < tabs <= min(span[0].count("\t"), span[-1].count("\t"))
        is_due = len(span) == MANY_LINES and not self._layout.quoted
        return is_due and are_many_rows(span, self._layout)

    def _with_quotes_as_text(self, line: str) -> list[str]:
        """For a line that is not quoted as CSV demands. In TSV that is usual."""
        cells = line.split(self._separator)
        if '"' not in line or self._separator == "\t":
            return cells
        lenient = next(csv.reader([line], delimiter=self._separator))
        return next((row for row in (lenient, cells) if len(row) == self._width), [])

    def _joined_at_bare_crs(self, at: int) -> tuple[list[str], int] | None:
        """A CR is part of a text if the lines that it parts make one row, and not each its own."""
        parts = continued_lines(self._lines, at, self._ended)
        separators = self._width - 1
        if separators and all(part.count(self._separator) >= separators for part in parts if part):
            return None
        line = "\0".join(parts)  # the csv module would end the row at a line break
        cells = self._one_line(line) or self._with_quotes_as_text(line)
        if len(cells) != self._width or len(line) > self._longest:
            return None
        return [cell.replace("\0", "\n") for cell in cells], len(parts)
