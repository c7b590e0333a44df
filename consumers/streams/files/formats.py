"""Decides what a file is, from its name and how it begins."""

import json
import re

from ...errors import CommandError
from ..options import ReadOptions
from . import refusals
from .arff import arff_lines, starts_arff
from .documents import LARGEST_VALUE, Documents, holds_rows, starts_document
from .extensions import extension, extension_format
from .frames import frame_records
from .header import SAMPLE
from .layout import find_layout, has_header, layout_of_cells
from .lines import Lines
from .messages import Messages
from .parquet import parquet_lines
from .table import Table
from .workbooks import is_other_archive, workbook_lines

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1\x15", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LONGEST_START = 2**17  # characters after which the first line's end is not waited for
_JSON_LINE = re.compile(r"""\s*\{(\s*["']|.*\}[ \t]*(\r|\n|$))""")
_NESTED_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*[\[{]')
_COMMENTED_DOCUMENT = re.compile(r"\s*+((```|//|/\*|#).*+\s*+)++(\[|\{\s*\n)")
_FASTTEXT_LABEL = re.compile(r"(^|\s)__label__\S")


class Recogniser:
    def __init__(self, lines: Lines, options: ReadOptions, as_version_1: bool = False) -> None:
        self._lines, self._file = lines, lines.file
        self._options, self._reading, self._as_version_1 = options, options.reading, as_version_1
        self._start = ""  # the text that was read and is not yet cut into lines
        self.is_document = False

    def recognise(self, timeout: float) -> Table | Messages | None:
        """What cuts the file's lines into records; None until enough has come to tell."""
        file, reading = self._file, self._reading
        if not (first_bytes := file.first_bytes(timeout)):
            return None
        if first_bytes.startswith((_PARQUET, _ZIP, _OLD_EXCEL)):
            return self._binary_table(first_bytes)
        refusals.refuse_known_binary(file.name, first_bytes, reading.encoding)
        if not self._read_first_line(timeout):
            return None
        stated = reading.format != "auto"
        form = reading.format if stated else extension_format(file.path)
        if not _JSON_LINE.match(self._start):  # where each bad line is rejected by itself
            refusals.refuse_unless_text(file.name, self._start)
        if not stated:
            refusals.refuse_known_text(file.name, self._start)
        named_json = form == "jsonl" or extension(file.path) == ".json"
        may_be_json = not stated and form in (None, "jsonl")
        if form == "json" or (may_be_json and starts_document(self._start, named_json)):
            return self._documents()
        if may_be_json and named_json and _COMMENTED_DOCUMENT.match(self._start):
            return self._documents()  # to be refused as JSON, and not read as a post a line
        if form is None and self._is_data_frame():
            return self._documents()
        if form is None and starts_arff(self._start):
            source = Lines(file, reading.max_message_size)
            source.add(self._start)
            self._lines.convert(arff_lines(source))
            return self._table_of_cells(has_names=True)
        return self._by_line(form)

    def _read_first_line(self, timeout: float) -> bool:
        file = self._file
        while not (file.ended or _has_line(self._start) or len(self._start) > _LONGEST_START):
            self._start += file.read(timeout)
            if file.drained and not file.ended:
                return False
        if not self._start.strip():
            self._lines.add(self._start)
            self._start = ""
            return False
        # A decompressor gives little at a time, and a short file should show its last line too.
        while file.regular and not file.drained and len(self._start) < _LONGEST_START:
            self._start += file.read(timeout)
        return True

    def _by_line(self, form: str | None) -> Table | Messages:
        lines, reading, name = self._lines, self._reading, self._file.name
        start, self._start = self._start, ""
        lines.add(start)
        if form in ("jsonl", "text"):
            return Messages(lines, "json" if form == "jsonl" else "text")
        if form is None and _JSON_LINE.match(start):
            return Messages(lines, "auto")
        if not (sample := lines.waiting[:SAMPLE]):
            raise CommandError(f"{name} starts with a line too long for a header or a post.")
        columns_are_named = reading.text_field or has_header(sample, reading)
        is_fasttext = reading.format == "auto" and _is_fasttext(sample)
        if columns_are_named or ((form or self._options.labelled) and not is_fasttext):
            layout = find_layout(name, sample, self._options, form)
            return Table(lines, layout, reading)
        return Messages(lines, "auto")

    def _binary_table(self, first_bytes: bytes) -> Table | Messages:
        file, is_parquet = self._file, first_bytes.startswith(_PARQUET)
        if not file.regular:
            kind = "Parquet" if is_parquet else "a spreadsheet or zip archive"
            raise CommandError(f"{file.name} is {kind}, which a pipe cannot carry. Name the file.")
        if first_bytes.startswith(_ZIP) and is_other_archive(file):
            raise CommandError(
                f"{file.name} is a zip archive, or a damaged spreadsheet. "
                "Unpack it, and name the files inside."
            )
        rows = parquet_lines(file) if is_parquet else workbook_lines(file, self._reading)
        self._lines.convert(rows)
        return self._table_of_cells(has_names=is_parquet)

    def _documents(self) -> Table | Messages:
        self.is_document = True
        start, self._start = self._start, ""
        self._lines.convert(iter(Documents(self._file, start, self._reading, self._as_version_1)))
        if holds_rows(start):
            return self._table_of_cells(has_names=False)
        return Messages(self._lines, "json")

    def _table_of_cells(self, has_names: bool) -> Table | Messages:
        lines, reading = self._lines, self._reading
        if not (sample := lines.peek(SAMPLE)):
            return Messages(lines, "auto")
        layout = layout_of_cells(self._file.name, sample, self._options, has_names)
        return Table(lines, layout, reading)

    def _is_data_frame(self) -> bool:
        """pandas writes a whole table on one line, which begins as JSON Lines may."""
        file = self._file
        named_json = extension(file.path) == ".json"
        if self._as_version_1 or not (_JSON_LINE if named_json else _NESTED_OBJECT).match(
            self._start
        ):
            return False
        if file.regular and named_json:
            parts, size = [self._start], 0
            while not (file.drained or "\n" in parts[-1].rstrip() or size > LARGEST_VALUE):
                parts.append(file.read(0))
                size += len(parts[-1])
            self._start = "".join(parts)
        is_whole = file.ended or (file.regular and file.drained)
        try:
            return is_whole and frame_records(json.loads(self._start), self._reading) is not None
        except (ValueError, RecursionError):
            return False


def _has_line(text: str) -> bool:
    text = text.lstrip()
    return "\n" in text or "\r" in text


def _is_fasttext(sample: list[str]) -> bool:
    lines = list(filter(str.strip, sample))
    return sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2
