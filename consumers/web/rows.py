"""Adds one example to a training file, in the form that the file already has."""

import codecs
import csv
import io
import json
import os
import re
from contextlib import closing

from ..errors import CommandError, Rejection
from ..files.cells import spreadsheet_cell
from ..files.layout import Layout
from ..files.source import FileSource, extension_format
from ..settings import Reading

Cells = dict[str, str | None]  # by role: id, text and label

_CLOSED = re.compile(rb'\x1f\x8b|\[\s*([{"\]]|$)|\{[ \t]*\r?\n')  # a new line would spoil these


def field_names(reading: Reading) -> dict[str, str]:
    """The key under which the trainer looks for each role in JSON."""
    return {role: getattr(reading, f"{role}_field") or role for role in ("id", "text", "label")}


def append(path: str, reading: Reading, cells: Cells) -> None:
    """The file is opened each time, as it may have been rotated."""
    codec = codecs.lookup(reading.encoding or "utf-8").name.removesuffix("-sig")
    if "\n".encode(codec) != b"\n":
        raise CommandError(f"Labels cannot be added to {path} in {codec}; save it as UTF-8.")
    with open(path, "rb") as file:
        start = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
    if reading.format == "json" or _CLOSED.match(start):
        raise CommandError(
            f"{path} is compressed or one JSON document, so a label cannot be added to it. "
            "Use plain JSON Lines or CSV."
        )
    if layout := _layout(path, reading):
        line = _row(layout, cells)
    else:
        event = {key: cells[role] for role, key in field_names(reading).items()}
        line = json.dumps({key: value for key, value in event.items() if value is not None})
    if len(line) > reading.max_message_size:
        raise Rejection("too_large", "it is longer than --max-message-size")
    try:
        data = f"{line}\n".encode(codec)
    except UnicodeEncodeError:
        raise Rejection("invalid_encoding", f"{codec} cannot spell this text") from None
    with open(path, "a+b") as file:
        size = file.seek(0, os.SEEK_END)
        unfinished = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + data if unfinished else data)
        file.flush()
        os.fsync(file.fileno())


def _layout(path: str, reading: Reading) -> Layout | None:
    with closing(FileSource(path, reading, follow=False, labelled=True, batch_size=1)) as source:
        source.read(0)
        layout = source.layout
    form = extension_format(path) if reading.format == "auto" else reading.format
    if not layout and form in ("csv", "tsv"):
        raise CommandError(f"{path} has no header yet. Give it the columns id, text and label.")
    return layout


def _row(layout: Layout, cells: Cells) -> str:
    row, buffer = [""] * layout.width, io.StringIO()
    for role in cells.keys() & layout.columns.keys():
        cell = cells[role] or ""
        if layout.separator == "\t":  # TSV is often unquoted, so a text's tabs could pass for a row
            cell = cell.replace("\t", " ")
        row[layout.columns[role]] = spreadsheet_cell(cell)
    csv.writer(buffer, delimiter=layout.separator).writerow(row)
    return buffer.getvalue().removesuffix("\r\n")
