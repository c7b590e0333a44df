"""A table's rows to examples, a column at a time."""

from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from operator import itemgetter

from ...errors import CommandError, Rejection
from ...events import fields
from ...events.recognisers.found import Skipped
from ...events.shapes import Example
from ...settings.groups import Reading
from ..records import Batch
from .cells import cell_values
from .layout import Layout
from .lines import Lines
from .rows import Rows, cut_rows

Record = Example | Rejection | Skipped


class Table:
    def __init__(self, lines: Lines, layout: Layout, reading: Reading) -> None:
        self._lines, self.layout, self._longest = lines, layout, reading.max_message_size
        # One bad byte usually means that the whole file has another encoding. Stopping loses
        # nothing, so do that, unless the encoding was stated or this is a stream.
        self._doubts_encoding = not (reading.encoding or lines.file.follow) and lines.file.regular
        self._header = [fields.simplify(name) for name in layout.header or []]
        self._names = _distinct(layout.header or [str(n + 1) for n in range(layout.width)])
        # The column without which a row says nothing: the text's, or else the id's.
        self._main = layout.columns["text" if "text" in layout.columns else "id"]
        # A row whose cell there is no longer than this may be empty, or the header again.
        self._short = 4 + (len(layout.header[self._main]) if layout.header else 0)

    def read(self, most: int) -> Batch:
        """The complete rows among the waiting lines."""
        lines, names = self._lines, self._names
        lines.take(max(self.layout.skipped - lines.taken, 0))
        cut = cut_rows(self.layout, self._longest, lines.waiting, most, lines.ended)
        rows, starts, first = cut.cells, cut.starts, lines.taken + 1
        rejections, empty = self._mend(cut)
        lines.take(cut.used)
        records: list[Record] = [*self._examples(rows)]
        self._read_flags(rows, records)
        self._skip_unaccepted(rows, records)
        for index, rejection in rejections.items():
            records[index] = rejection
        if empty:
            kept = [index for index in range(len(rows)) if index not in empty]
            records = [records[index] for index in kept]
            rows, starts = [rows[index] for index in kept], [starts[index] for index in kept]
        return Batch(
            records,
            lambda index: {"line": first + starts[index]},
            original=lambda index: dict(zip(names, rows[index], strict=True)),
        )

    def _examples(self, rows: list[list[str]]) -> Iterable[Example]:
        def column(role: str) -> list[str]:
            if role not in columns:
                return [""] * len(rows)
            return cell_values(map(itemgetter(columns[role]), rows))

        columns = self.layout.columns
        ids = column("id")
        if ".0" in "".join(ids):  # as pandas writes whole numbers
            ids = [
                each[:-2] if each[-2:] == ".0" and each[:-2].isdecimal() else each for each in ids
            ]
        labels, times = (column(r) if r in columns else repeat(None) for r in ("label", "time"))
        return map(Example, column("text"), ids, labels, times)

    def _read_flags(self, rows: list[list[str]], records: list[Record]) -> None:
        for role in ("forget", "weak"):
            if (column := self.layout.columns.get(role)) is None:
                continue
            for index, cells in enumerate(rows):
                if cells[column] and isinstance(records[index], Example):
                    try:
                        setattr(records[index], role, fields.read_flag(cells[column], role))
                    except Rejection as rejection:
                        records[index] = rejection.with_traceback(None)

    def _skip_unaccepted(self, rows: list[list[str]], records: list[Record]) -> None:
        """Prodigy's export, saved as a table. Its rejections count only as a class of their own."""
        if "label" not in self.layout.columns or "answer" not in self._header:
            return
        column, reasons = self._header.index("answer"), {"ignore": "answer_ignore"}
        if column != self.layout.columns["label"]:
            reasons["reject"] = "answer_reject"
        elif "inputhash" not in self._header:  # any table may have a class of that name
            return
        for index, cells in enumerate(rows):
            if reason := reasons.get(cells[column].strip()):
                records[index] = Skipped(reason)

    def _mend(self, cut: Rows) -> tuple[dict[int, Rejection], set[int]]:
        """Give every row the table's width. Returns the rejected ones, and those with no data."""
        rejections, empty, waiting = {}, set(), self._lines.waiting
        for index in self._doubtful(cut):
            start = cut.starts[index]
            end = cut.starts[index + 1] if index + 1 < len(cut.starts) else cut.used
            text = "\n".join(waiting[start:end]).replace("\r", "")
            cells: list[str] | None = None
            try:
                if (cells := self._fitted(cut.cells[index], text)) is None:
                    empty.add(index)
            except Rejection as rejection:
                if rejection.reason == "invalid_encoding" and self._doubts_encoding:
                    raise self._wrong_encoding(self._lines.taken + start + 1) from None
                rejections[index] = Rejection(rejection.reason, rejection.detail, text)
            cut.cells[index] = cells or [""] * self.layout.width
        return rejections, empty

    def _doubtful(self, cut: Rows) -> Iterable[int]:
        """The rows that need a closer look: in most batches, few or none."""
        lines = self._lines.waiting[: cut.used]
        width, main, short = self.layout.width, self._main, self._short
        try:
            size = len("".join(lines).encode())
        except UnicodeEncodeError:
            return range(len(cut.cells))
        if size > self._longest and max(map(len, lines)) > self._longest:
            return range(len(cut.cells))
        return [
            index
            for index, cells in enumerate(cut.cells)
            if len(cells) != width or len(cells[main].strip()) <= short
        ]

    def _fitted(self, cells: list[str], text: str) -> list[str] | None:
        """The row with as many cells as the table has columns; None if it holds no data."""
        width, separator = self.layout.width, self.layout.separator
        if len(text) > self._longest:
            raise Rejection("too_large", f"the row is longer than {self._longest:,}")
        if fields.is_undecodable(text):
            raise Rejection("invalid_encoding", "the row has bytes that are not valid text")
        if not cells and separator:
            raise Rejection("broken_row", "a quote is not closed")
        if not "".join(cells).strip(" \t\n\xa0\x1a") or self._repeats_header(cells):
            return None
        overflows = bool("".join(cells[width:]).strip())
        if overflows and separator and self.layout.columns.get("text") == width - 1:
            # The text has separators, and was not quoted.
            return [*cells[: width - 1], separator.join(cells[width - 1 :])]
        if overflows or len(cells) <= self._main:
            raise Rejection("broken_row", f"it has {len(cells)} cells, not {width}")
        return cells[:width] + [""] * (width - len(cells))

    def _repeats_header(self, cells: list[str]) -> bool:
        """As where files were joined end to end. R's header has no cell for the row names."""
        names = self._header[1:] if self._header[:1] == [""] else self._header
        return len(self._header) > 1 and list(map(fields.simplify, cells)) in (self._header, names)

    def _wrong_encoding(self, line: int) -> CommandError:
        return CommandError(
            f"{self._lines.file.name} is not UTF-8 at line {line}. Name its encoding, as in "
            "--encoding cp1252 for a file from Excel, or pass --encoding utf-8 to set such rows "
            "aside."
        )


def _distinct(names: list[str]) -> list[str]:
    """A name that comes again gets a number, as pandas gives it: note, note.1, note.2."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct
