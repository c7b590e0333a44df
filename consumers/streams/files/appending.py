"""Adds examples to a file that exists, in the form that it already has."""

import codecs
import csv
import io
import json
import os
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from ...errors import CommandError
from ...events.shapes import Example
from ...settings.groups import Reading, Streaming
from ..options import ReadOptions
from ..records import Origins
from .cells import spreadsheet_cell
from .layout import Layout
from .source import FileSource, extension_format

_CLOSED = re.compile(rb'\x1f\x8b|\[\s*([{"\]]|$)|\{[ \t]*\r?\n')  # a new line would spoil these


def as_read(example: Example, reading: Reading) -> dict[str, Any]:
    """The example's JSON, under the keys where a trainer with these settings looks."""
    return {
        getattr(reading, f"{role}_field", None) or ("ts" if role == "time" else role): value
        for role, value in _by_role(example).items()
    }


class ExampleFile:
    """A sink. The file is opened for each write, as it may have been rotated."""

    tabular = False

    def __init__(self, path: str, reading: Reading) -> None:
        self.name, self._reading = path, reading
        self._codec = codecs.lookup(reading.encoding or "utf-8").name.removesuffix("-sig")

    def write(self, records: Sequence[Example], origins: Origins | None = None) -> None:
        layout = self._layout()
        lines = [
            self._row(layout, each) if layout else json.dumps(as_read(each, self._reading))
            for each in records
        ]
        if max(map(len, lines), default=0) > self._reading.max_message_size:
            raise self._refusal("the line would be longer than --max-message-size")
        try:
            data = "".join(f"{line}\n" for line in lines).encode(self._codec)
        except UnicodeEncodeError:
            raise self._refusal(f"{self._codec} cannot spell this text") from None
        with open(self.name, "a+b") as file:
            size = file.seek(0, os.SEEK_END)
            unfinished = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" + data if unfinished else data)
            file.flush()
            os.fsync(file.fileno())

    def flush(self) -> None:
        """Each write is safe already."""

    def close(self) -> None:
        """Nothing is kept open."""

    def _layout(self) -> Layout | None:
        reading = self._reading
        if "\n".encode(self._codec) != b"\n":
            raise self._refusal(f"it is in {self._codec}. Save it as UTF-8")
        with open(self.name, "rb") as file:
            start = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
        if reading.format == "json" or _CLOSED.match(start):
            raise self._refusal("it is compressed or one JSON document. Use JSON Lines or CSV")
        source = FileSource(self.name, ReadOptions(reading, Streaming(), None, batch_size=1))
        with closing(source):
            source.read(0)
        form = extension_format(self.name) if reading.format == "auto" else reading.format
        if not source.layout and form in ("csv", "tsv"):
            raise self._refusal("it has no header yet. Give it the columns id, text and label")
        return source.layout

    def _row(self, layout: Layout, example: Example) -> str:
        row, buffer = [""] * layout.width, io.StringIO()
        for role, value in _by_role(example).items():
            if role in layout.columns:
                # TSV is often unquoted, so a text's tabs could pass for a row.
                cell = str(value).replace("\t", " ") if layout.separator == "\t" else str(value)
                row[layout.columns[role]] = spreadsheet_cell(cell)
            elif role in ("label", "forget"):  # without it the row would mean something else
                raise self._refusal(f"it has no {role} column")
        csv.writer(buffer, delimiter=layout.separator).writerow(row)
        return buffer.getvalue().removesuffix("\r\n")

    def _refusal(self, problem: str) -> CommandError:
        return CommandError(f"Cannot add to {self.name}: {problem}.")


def _by_role(example: Example) -> dict[str, Any]:
    values = example.id, example.text, example.label, example.ts, example.forget or None
    pairs = zip(("id", "text", "label", "time", "forget"), values, strict=True)
    return {role: value for role, value in pairs if value is not None}
