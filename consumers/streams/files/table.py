"""CSV and TSV rows to examples."""

import csv
from collections.abc import Iterator
from typing import Any

from ...errors import CommandError, Rejection
from ...events import fields
from ...events.shapes import Example
from ...settings.groups import Reading
from ..records import Batch
from .cells import cell_value
from .layout import Layout
from .lines import Lines

csv.field_size_limit(2**31 - 1)  # the limit that counts is --max-message-size


class _Unfinished(Exception):
    """A quoted cell goes on in lines that have not arrived."""


class Table:
    def __init__(self, lines: Lines, layout: Layout, reading: Reading) -> None:
        self._lines, self._layout, self._longest = lines, layout, reading.max_message_size
        # One bad byte usually means that the whole file has another encoding. Stopping loses
        # nothing, so do that, unless the encoding was stated or this is a stream.
        self._doubts_encoding = not reading.encoding and lines.regular and not lines.follow
        self._header = [fields.simplify(name) for name in layout.header or []]

    def read(self, most: int) -> Batch:
        """The complete rows among the waiting lines."""
        lines, layout = self._lines, self._layout
        lines.take(max(layout.skipped - lines.taken, 0))
        records: list[Any] = []
        numbers, rows, at = [], [], 0
        while at < len(lines.waiting) and len(records) < most:
            try:
                cells, count = self._cells(at)
            except _Unfinished:
                break
            text = "\n".join(lines.waiting[at : at + count])
            try:
                record: Example | Rejection | None = self._example(cells, text)
            except Rejection as rejection:
                if rejection.reason == "invalid_encoding" and self._doubts_encoding:
                    raise CommandError(
                        f"{lines.name} is not UTF-8 at line {lines.taken + at + 1}. Name its "
                        "encoding, as in --encoding cp1252 for a file from Excel, or pass "
                        "--encoding utf-8 to set such rows aside."
                    ) from None
                record = Rejection(rejection.reason, rejection.detail, text)
            if record:
                records.append(record)
                numbers.append(lines.taken + at + 1)
                rows.append(cells)
            at += count
        lines.take(at)
        names = layout.header or [str(number + 1) for number in range(layout.width)]
        return Batch(
            records,
            lambda index: {"line": numbers[index]},
            original=lambda index: dict(zip(names, rows[index] or [], strict=False)),
        )

    def _cells(self, at: int) -> tuple[list[str] | None, int]:
        """The row that starts at a waiting line, and how many lines it takes."""
        line, separator = self._lines.waiting[at], self._layout.separator
        if '"' not in line:
            return line.split(separator), 1
        for padded in (False, True):  # people type a space after the comma
            if padded or f'{separator} "' not in line:
                source = self._continuation(at)
                reader = csv.reader(
                    source, delimiter=separator, strict=True, skipinitialspace=padded
                )
                try:
                    return next(reader), reader.line_num
                except csv.Error:
                    pass
        # Not CSV's quoting. In TSV that is usual, and quotes are just part of the text.
        if separator == "\t":
            return line.split(separator), 1
        for cells in (next(csv.reader([line], delimiter=separator)), line.split(separator)):
            if len(cells) == self._layout.width:
                return cells, 1
        return None, 1

    def _continuation(self, at: int) -> Iterator[str]:
        lines, size = self._lines, 0
        for number in range(at, len(lines.waiting)):
            line = lines.waiting[number]
            size += len(line) + 1
            if number > at and (size > self._longest or self._are_whole_rows(at, number)):
                return
            yield line + "\n"
        if not lines.ended:
            raise _Unfinished

    def _are_whole_rows(self, *numbers: int) -> bool:
        """In unquoted TSV, a text that opens a quote must not swallow the rows after it."""
        tabs = self._layout.width - 1
        return self._layout.separator == "\t" and all(
            self._lines.waiting[number].count("\t") >= tabs > 0 for number in numbers
        )

    def _example(self, cells: list[str] | None, text: str) -> Example | None:
        layout = self._layout
        if len(text) > self._longest:
            raise Rejection("too_large", f"the row is longer than {self._longest:,}")
        if fields.is_undecodable(text):
            raise Rejection("invalid_encoding", "the row has bytes that are not valid text")
        if cells is None:
            raise Rejection("broken_row", "a quote is not closed")
        if not "".join(cells).strip(" \t\xa0\x1a") or self._repeats_header(cells):
            return None
        if "".join(cells[layout.width :]).strip():
            if layout.columns["text"] != layout.width - 1:
                raise Rejection("broken_row", f"it has {len(cells)} cells, not {layout.width}")
            cells[layout.width - 1 :] = [layout.separator.join(cells[layout.width - 1 :])]
        if len(cells) <= layout.columns["text"]:
            raise Rejection("broken_row", f"it has {len(cells)} cells, not {layout.width}")
        row = {
            role: cell_value(cells[at]) for role, at in layout.columns.items() if at < len(cells)
        }
        forget = "forget" in row and fields.read_flag(row["forget"])
        identity = row.get("id", "")
        if identity.endswith(".0") and identity[:-2].isdecimal():  # as pandas writes whole numbers
            identity = identity[:-2]
        return Example(row["text"], identity, row.get("label"), row.get("time"), forget)

    def _repeats_header(self, cells: list[str]) -> bool:
        """As where files were joined end to end."""
        column = self._layout.columns["text"]
        return (
            len(cells) == len(self._header) > 1
            and len(cells[column]) < 100
            and all(fields.simplify(c) == name for c, name in zip(cells, self._header, strict=True))
        )
