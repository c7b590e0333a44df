"""A file or standard output as a sink: JSON Lines, CSV or TSV."""

import csv
import io
import os
import stat
import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from stream_nb.internals import sync_file

from ...errors import CommandError
from ..options import WriteOptions
from ..records import Origins
from .cells import spreadsheet_cell
from .extensions import extension_format, is_unwritable

_ROTATE_AT = 64 * 2**20
_OPTIONAL = ("explanation", "original")  # columns only where they were asked for
_encode_lines = msgspec.json.Encoder().encode_lines
_LINE_BREAKS = {
    "\x85".encode(): rb"\u0085",
    "\u2028".encode(): rb"\u2028",
    "\u2029".encode(): rb"\u2029",
}


class FileSink:
    """The file is opened at the first write, so a command that fails early leaves it alone.

    A table's records are Structs, or dicts from column to finished cell, written as they are.
    With `rotate`, a file past 64 MiB moves to NAME.1, replacing the one before.
    """

    def __init__(self, address: str, options: WriteOptions) -> None:
        self.name = "standard output" if address == "-" else address
        self._path = None if address == "-" else Path(address)
        form = options.format
        self._form = (extension_format(address) or "jsonl") if form == "auto" else form
        self._append, self._rotate = options.append, options.rotate
        self.tabular = self._form != "jsonl"
        self._separator = "\t" if self._form == "tsv" else ","
        self._file: BinaryIO | None = None
        self._columns: list[str] = []
        self._needs_header = True
        if self._path and (self._path.is_dir() or not self._path.parent.is_dir()):
            problem = "it is a folder" if self._path.is_dir() else "its folder does not exist"
            raise CommandError(f"Cannot write to {address}: {problem}.")
        if is_unwritable(address):
            raise CommandError(
                f"Cannot write {address}: output is JSON Lines, CSV or TSV, and not compressed. "
                "Choose another name, or pipe the output through gzip or a converter."
            )
        # Python notes this as it starts. By now descriptor 1 may belong to another file.
        if not self._path and sys.__stdout__ is None:
            raise CommandError(
                "Cannot write to standard output: it is closed. Name a file instead."
            )

    def write(self, records: Sequence[object], origins: Origins | None = None) -> None:
        if not records:
            return
        file = self._file or self._open()
        data = self._rows(records) if self.tabular else _encode_lines(records)
        if not self.tabular and not data.isascii():
            for raw, escaped in _LINE_BREAKS.items():  # some readers split lines at these too
                data = data.replace(raw, escaped)
        try:
            file.write(data)
            file.flush()  # a slow pipe is answered line by line
        except OSError as error:
            if isinstance(error, BrokenPipeError) and not self._path:
                # The reader has all it wants, as under `| head`. Raised without its errno,
                # which typer would turn into exit status 1.
                raise BrokenPipeError from None
            raise CommandError(f"Cannot write to {self.name}: {error.strerror}.") from None

    def flush(self) -> None:
        file = self._file or self._open()
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            sync_file(file.fileno())
            if self._rotate and self._path and file.tell() > _ROTATE_AT:
                self.close()
                self._path.replace(f"{self._path}.1")

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.raw.close()  # type: ignore[attr-defined]  # all is flushed, or cannot be

    def _open(self) -> BinaryIO:
        if not self._path:
            self._file = open(1, "wb", closefd=False)  # noqa: SIM115
            return self._file
        size = self._path.stat().st_size if self._append and self._path.is_file() else 0
        self._file = self._path.open("ab" if self._append else "wb")
        self._needs_header = not size
        if size and self.tabular:
            with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as table:
                self._columns = next(csv.reader(table, delimiter=self._separator), [])
        if size:
            with self._path.open("rb") as earlier:
                earlier.seek(-1, os.SEEK_END)
                if earlier.read() != b"\n":  # a crash cut the last line short
                    self._file.write(b"\n")
        return self._file

    def _rows(self, records: Sequence[Any]) -> bytes:
        rows = records if isinstance(records[0], dict) else _guarded_rows(records)
        names = dict.fromkeys(chain.from_iterable(rows))
        self._columns = columns = self._columns or list(names)
        if missing := [name for name in names if name not in columns]:
            raise CommandError(
                f"Cannot write to {self.name}: its header has no column {missing[0]!r}. "
                "Write to a new file, or to JSON Lines, whose records may differ."
            )
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter=self._separator)
        if self._needs_header:
            writer.writerow(columns)
            self._needs_header = False
        writer.writerows([map(row.get, columns) for row in rows])
        return buffer.getvalue().encode(errors="replace")


def _guarded_rows(records: Sequence[msgspec.Struct]) -> list[dict[str, object]]:
    """Our own records as rows, with the id and the text first."""
    names = [
        name
        for name in records[0].__struct_fields__
        if name not in _OPTIONAL or getattr(records[0], name)
    ]
    names.sort(key=lambda name: (name != "id", name != "text"))
    return [{name: spreadsheet_cell(getattr(each, name)) for name in names} for each in records]
