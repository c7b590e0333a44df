"""Adds examples to a training file, in the form that it already has."""

import codecs
import csv
import fcntl
import functools
import io
import json
import logging
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, defstruct

from stream_nb.internals import sync_file, sync_folder

from ...errors import CommandError
from ...events.shapes import Example
from ...settings.groups import Reading, Streaming
from ..options import ReadOptions
from ..records import Origins
from .cells import cell_values, spreadsheet_cell
from .ending import ending_problem, reads_back
from .extensions import extension_format, is_unwritable
from .layout import Layout
from .reader import FileReader

log = logging.getLogger("stream_nb")

# What would go wrong if a table had no column for one of an example's values.
_NEEDED_FOR = {
    "label": "the row would teach nothing",
    "id": "a repeat or a correction would count as a new example",
    "forget": "the row would teach what it should remove",
    "weak": "a rule's guess would count as a true label",
}


def _as_read(example: Example, reading: Reading) -> dict[str, object]:
    """The example's JSON, under the keys where a trainer with these settings looks."""
    return {_key(role, reading): value for role, value in _by_role(example).items()}


def as_record(example: Example, reading: Reading) -> Struct:
    """The same for a topic, which takes a record's key from its attribute `id` or `text`."""
    fields = _as_read(example, reading)
    attributes = [f"field{number}" for number in range(len(fields))]
    attributes[0] = "id" if example.id else "text"
    return _record_type(tuple(attributes), tuple(fields))(*fields.values())


@functools.cache
def _record_type(attributes: tuple[str, ...], names: tuple[str, ...]) -> type[Struct]:
    return defstruct("Event", attributes, rename=dict(zip(attributes, names, strict=True)))


class ExampleFile:
    """A sink. The file is opened for each write, as it may have been rotated."""

    tabular = False

    def __init__(self, path: str, reading: Reading, needs_ids: bool = True) -> None:
        """Unless it `needs_ids`, a table with no id column takes examples without theirs."""
        self.name, self._reading, self._needs_ids = path, reading, needs_ids
        self._warned = False
        self._codec = codecs.lookup(reading.encoding or "utf-8").name.removesuffix("-sig")
        self._form = extension_format(path) if reading.format == "auto" else reading.format

    def create(self) -> None:
        """Start the file if it is missing or empty. A table gets a column for all it may need."""
        if is_unwritable(self.name) and not os.path.exists(self.name):
            raise self._refusal("its name is that of a format that is only read. Use JSON Lines")
        with open(self.name, "ab") as file:
            if not file.tell() and self._form in ("csv", "tsv"):
                roles = ("id", "text", "label", "forget", "weak")
                names = [_key(role, self._reading) for role in roles]
                separator = "\t" if self._form == "tsv" else ","
                self._append(file, self._encoded([separator.join(names)]))
        sync_folder(Path(self.name).parent)

    def check(self, example: Example) -> None:
        """Raise what `write` would raise because the file's form cannot hold such an example."""
        self._encoded([self._line(self._layout(), example)])

    def stored_text(self, text: str) -> str:
        """The text as a trainer will read it back. A table cannot keep every character."""
        if not (layout := self._layout()):
            return text
        line = self._line(layout, Example(text, "1" if "id" in layout.columns else None))
        cells = next(csv.reader([line], delimiter=layout.separator or ","))
        return cell_values([cells[layout.columns["text"]]])[0]

    def write(self, records: Sequence[Example], origins: Origins | None = None) -> None:
        layout = self._layout()
        data = self._encoded([self._line(layout, example) for example in records])
        with open(self.name, "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # against other processes of ours; closing frees it
            while True:
                size, tail = self._tail(file)
                labels = {str(example.label) for example in records}
                if problem := ending_problem(tail, layout, labels, self._reading.max_message_size):
                    raise self._refusal(problem)
                if os.fstat(file.fileno()).st_size == size:  # nobody wrote in the meantime
                    break
            self._append(file, b"\n" + data if tail and tail[-1] != "\n" else data)

    def flush(self) -> None:
        """Each write is safe already."""

    def close(self) -> None:
        """Nothing is kept open."""

    def _tail(self, file: BinaryIO) -> tuple[int, str]:
        """The file's size, and its last lines: enough to hold the longest row."""
        size = os.fstat(file.fileno()).st_size
        start = max(size - 2 * self._reading.max_message_size, 0)
        tail = os.pread(file.fileno(), size - start, start).decode(self._codec, "replace")
        return size, (tail.partition("\n")[2] or tail) if start else tail.removeprefix("\ufeff")

    def _append(self, file: BinaryIO, data: bytes) -> None:
        """All of the data or none, as on a full disk: half a line would spoil the next one."""
        descriptor, written = file.fileno(), 0
        try:
            while written < len(data):
                written += os.write(descriptor, data[written:])
        except OSError:
            if written:
                os.ftruncate(descriptor, os.lseek(descriptor, 0, os.SEEK_CUR) - written)
            raise
        sync_file(descriptor)

    def _encoded(self, lines: list[str]) -> bytes:
        if max(map(len, lines), default=0) > self._reading.max_message_size:
            raise self._refusal("the line would be longer than --max-message-size")
        try:
            return "".join(f"{line}\n" for line in lines).encode(self._codec)
        except UnicodeEncodeError:
            raise self._refusal(f"{self._codec} cannot spell this text") from None

    def _layout(self) -> Layout | None:
        """None for a file of messages, to which JSON is added."""
        if "\n".encode(self._codec) != b"\n":
            raise self._refusal(f"it is in {self._codec}. Save it as UTF-8")
        options = ReadOptions(self._reading, Streaming(), labelled=None)
        with closing(FileReader(self.name, options, follow=False)) as reader:
            reader.recognise(0)
            is_closed = reader.lines.is_converted or reader.file.compressed
        if is_closed or self._form == "json":
            raise self._refusal(
                "it is compressed, one JSON document, or of another format that takes no new "
                "line. Use JSON Lines or CSV"
            )
        if self._form == "text":
            raise self._refusal("it is read as plain text. Use JSON Lines or CSV")
        if not reader.layout and self._form in ("csv", "tsv"):
            raise self._refusal("it has no header yet. Give it the columns id, text and label")
        return reader.layout

    def _line(self, layout: Layout | None, example: Example) -> str:
        if not layout:
            return json.dumps(_as_read(example, self._reading))
        row, values = [""] * layout.width, _by_role(example)
        for role, value in values.items():
            if role in layout.columns:
                # TSV is often unquoted, so a text's tabs could pass for a row.
                cell = str(value).replace("\t", " ") if layout.separator == "\t" else str(value)
                row[layout.columns[role]] = spreadsheet_cell(cell)
        for role, consequence in _NEEDED_FOR.items():
            if role not in values or role in layout.columns:
                continue
            if role == "id" and not self._needs_ids:
                if not self._warned:
                    log.warning("%s has no id column, so %s.", self.name, consequence)
                self._warned = True
            else:
                raise self._refusal(
                    f"it has no {role} column, so {consequence}. Add the column {role!r} to its "
                    "header and, if its rows have no ids, train a new model on it. Or keep new "
                    "labels in a JSON Lines file"
                )
        if not reads_back(line := _csv_line(row, layout), row, layout):
            # The lines of this text would pass for rows of their own.
            line = _csv_line([cell.replace("\n", " ") for cell in row], layout)
        return line

    def _refusal(self, problem: str) -> CommandError:
        return CommandError(f"Cannot add to {self.name}: {problem}.")


def _csv_line(row: list[str], layout: Layout) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=layout.separator or ",").writerow(row)
    return buffer.getvalue().removesuffix("\r\n")


def _key(role: str, reading: Reading) -> str:
    return getattr(reading, f"{role}_field", None) or ("ts" if role == "time" else role)


def _by_role(example: Example) -> dict[str, object]:
    values = {
        "id": example.id if example.id != "" else None,
        "text": example.text,
        "label": example.label,
        "time": example.ts,
        "forget": example.forget or None,
        "weak": example.weak or None,
    }
    return {role: value for role, value in values.items() if value is not None}
