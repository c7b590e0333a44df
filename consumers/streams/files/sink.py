"""A file or standard output as a sink: JSON Lines, CSV or TSV."""

import csv
import io
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from ...errors import CommandError
from ..options import WriteOptions
from ..records import Origins
from .cells import spreadsheet_cell
from .source import extension_format

_ROTATE_AT = 64 * 2**20
_encode_lines = msgspec.json.Encoder().encode_lines
_LINE_BREAKS = {
    "\x85".encode(): rb"\u0085",
    "\u2028".encode(): rb"\u2028",
    "\u2029".encode(): rb"\u2029",
}


class FileSink:
    """The file is opened at the first write, so a command that fails early leaves it alone.

    With `rotate`, a file past 64 MiB moves to NAME.1, replacing the one before.
    """

    def __init__(self, address: str, options: WriteOptions) -> None:
        self.name = "standard output" if address == "-" else address
        self._path = None if address == "-" else Path(address)
        form = options.format
        self._form = (extension_format(address) or "jsonl") if form == "auto" else form
        self._append, self._rotate = options.append, options.rotate
        self.tabular = self._form != "jsonl"
        self._file: BinaryIO | None = None
        self._columns: list[str] = []
        self._needs_header = True
        if self._path and (self._path.is_dir() or not self._path.parent.is_dir()):
            problem = "it is a folder" if self._path.is_dir() else "its folder does not exist"
            raise CommandError(f"Cannot write to {address}: {problem}.")
        if address.endswith(".gz"):
            raise CommandError(f"Cannot write {address} compressed; pipe the output through gzip.")

    def write(self, records: Sequence[Any], origins: Origins | None = None) -> None:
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
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(f"Cannot write to {self.name}: {error.strerror}.") from None

    def flush(self) -> None:
        file = self._file or self._open()
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.fsync(file.fileno())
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
        if size:
            with self._path.open("rb") as earlier:
                earlier.seek(-1, os.SEEK_END)
                if earlier.read() != b"\n":  # a crash cut the last line short
                    self._file.write(b"\n")
        return self._file

    def _rows(self, records: Sequence[Any]) -> bytes:
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter="\t" if self._form == "tsv" else ",")
        if not self._columns:
            names = records[0].__struct_fields__
            optional = {"explanation", "original"}
            self._columns = [n for n in names if n not in optional or getattr(records[0], n)]
            self._columns.sort(key=lambda name: (name != "id", name != "text"))
        if self._needs_header:
            writer.writerow(self._columns)
            self._needs_header = False
        writer.writerows([spreadsheet_cell(getattr(r, n)) for n in self._columns] for r in records)
        return buffer.getvalue().encode()
