"""A file or pipe as a source. A file's position is a count of lines and their checksum."""

import logging
import re
import time
from pathlib import Path

from ...errors import CommandError
from ..options import ReadOptions
from ..protocols import Backlog, Positions
from ..records import Batch
from .layout import Layout, find_layout, has_header
from .lines import HEAD_LINES, Lines, checksum_of
from .position import FilePosition
from .table import Table

log = logging.getLogger("stream_nb")

_POLL = 0.01  # seconds between looks at a followed file
_EXTENSIONS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}


def extension_format(address: str) -> str | None:
    return _EXTENSIONS.get(Path(address.lower().removesuffix(".gz")).suffix)


class FileSource:
    _lines: Lines
    _started: bool  # the format is known, and what was read before is passed over
    _rewritten: bool
    _predecessor: bool  # the open file is the one that the path named before a rotation

    def __init__(self, address: str, options: ReadOptions) -> None:
        self.name = "standard input" if address == "-" else address
        self._address, self._reading, self._labelled = address, options.reading, options.labelled
        self._batch_size, self._bookmark = options.batch_size, options.bookmark
        follow = options.streaming.follow
        self._key = str(Path(address).absolute() if follow else Path(address).resolve())
        self._follow = follow
        self._stored: dict[str, FilePosition] = {}
        self._position: FilePosition | None = None
        self._committed: FilePosition | None = None
        self._open(address, follow)
        self.endless, self.caught_up = self._lines.follow, False
        self._resumable = self._lines.regular and address != "-"

    def seek(self, positions: Positions) -> bool:
        if self._bookmark:
            positions = {**self._bookmark.load(FilePosition)}
        if self._resumable:
            self._stored = {key: p for key, p in positions.items() if isinstance(p, FilePosition)}
            self._position = self._stored.get(self._key)
            self._reopen()
        self.caught_up = False
        return self._position is not None

    def read(self, timeout: float) -> Batch:
        deadline = time.monotonic() + timeout
        while True:
            batch = self._next_batch(max(deadline - time.monotonic(), 0))
            lines = self._lines
            if self._started and self._resumable and lines.taken:
                self._position = FilePosition(lines.taken, lines.checksum, lines.head, lines.inode)
            if batch.records:
                batch.rewritten, self._rewritten = self._rewritten, False
                return batch
            if self._predecessor and lines.ended:
                self._open(self._address, self._follow)
            elif lines.follow and lines.drained and self._replaced():
                self._reopen()
            elif lines.ended or (lines.follow and lines.drained):
                self.caught_up = True
                if not self.endless or time.monotonic() >= deadline:
                    return batch
                time.sleep(_POLL)
            elif lines.drained or time.monotonic() >= deadline + 0.5:
                return batch

    def positions(self) -> Positions:
        return {self._key: self._position} if self._position else {}

    def commit(self) -> None:
        if self._bookmark and self._position != self._committed:
            self._bookmark.save(self.positions())
            self._committed = self._position

    @property
    def backlog(self) -> Backlog | None:
        try:
            extent = self._lines.extent()
            return extent and Backlog(*extent, "bytes")
        except (OSError, ValueError):  # another thread has just closed it
            return None

    def close(self) -> None:
        self._lines.close()

    def _open(self, name: str, follow: bool) -> None:
        reading = self._reading
        try:
            lines = Lines(name, reading.encoding, reading.max_message_size, follow)
        except OSError as error:
            raise CommandError(f"Cannot read {name}: {error.strerror}.") from None
        if hasattr(self, "_lines"):
            self._lines.close()
        self._lines, self._predecessor = lines, name != self._address
        self._table: Table | None = None
        self.layout: Layout | None = None  # known after the first read, if this is a table
        self._syntax: str | None = None
        self._started = self._rewritten = False

    def _reopen(self) -> None:
        """If the file was rotated, first finish it under its new name."""
        path, inode = Path(self._address), self._position and self._position.inode
        if inode and path.stat().st_ino != inode:
            for sibling in path.parent.iterdir():
                if sibling.is_file() and sibling.stat().st_ino == inode:
                    self._open(str(sibling), follow=False)
                    return
        self._open(self._address, self._follow)

    def _replaced(self) -> bool:
        try:
            return Path(self._address).stat().st_ino != self._lines.inode
        except FileNotFoundError:  # rotated, and the new one is not there yet
            return False

    def _next_batch(self, timeout: float) -> Batch:
        if self._lines.overwritten():
            self._reopen()
        while not self._started:
            if not self._recognise(timeout):
                return Batch()
            self._resume()
        lines = self._lines
        batch = self._take()
        if not batch.records and not lines.ended:
            lines.fill(timeout)
            batch = self._take()
        return batch

    def _take(self) -> Batch:
        lines = self._lines
        if self._table:
            return self._table.read(self._batch_size)
        first, count = lines.taken + 1, min(len(lines.waiting), self._batch_size)
        last = lines.waiting[-1].strip() if count == len(lines.waiting) > 0 else ""
        if lines.unterminated and last.startswith("{") and not last.endswith("}"):
            # Half written. It is reported, but not taken: the next run may find it whole.
            records = [*lines.take(count - 1), lines.waiting.pop()]
        else:
            records = lines.take(count)
        numbers = range(first, first + len(records))
        if not all(records):
            kept = [number for number, line in zip(numbers, records, strict=True) if line]
            records = [line for line in records if line]
            return Batch(records, lambda index: {"line": kept[index]}, syntax=self._syntax or "")
        return Batch(records, lambda index: {"line": numbers[index]}, syntax=self._syntax or "")

    def _recognise(self, timeout: float) -> bool:
        """Decide the format, once there is enough to see it."""
        lines, reading = self._lines, self._reading
        while not (lines.ended or "\n" in lines.unsplit.lstrip() or len(lines.unsplit) > 2**17):
            lines.decode(timeout)
            if lines.drained and not lines.ended:
                return False
        if not (start := lines.unsplit.lstrip()):
            lines.split()
            return False
        form = reading.format if reading.format != "auto" else extension_format(self._address)
        whole = re.match(r'\[\s*([{"\]]|$)|\{[ \t]*\n', start)
        if form == "json" or (whole and reading.format == "auto" and form in (None, "jsonl")):
            lines.split_document()
            self._syntax = "json"
            return True
        if lines.regular and not lines.follow and not lines.ended:
            lines.decode(timeout)  # so that a short file shows its last line too
        lines.split()
        if form == "jsonl" or (form is None and start.startswith("{")):
            self._syntax = "json" if form else "auto"
        elif form == "text":
            self._syntax = "text"
        elif not lines.waiting:
            raise CommandError(f"{self.name} starts with a line too long for a header or a post.")
        elif form or self._labelled or reading.text_field or has_header(lines.waiting, reading):
            separator = "\t" if form == "tsv" else ","
            self.layout = find_layout(self.name, lines.waiting, reading, self._labelled, separator)
            self._table = Table(lines, self.layout, reading)
        else:
            self._syntax = "auto"
        return True

    def _resume(self) -> None:
        """Pass over what was read before, under this name or another, if it is still the same."""
        lines, own = self._lines, self._position
        head = checksum_of(lines.waiting[:HEAD_LINES])
        others = [
            position
            for key, position in self._stored.items()
            if key != self._key
            and position.head == (head if position.lines >= HEAD_LINES else None)
        ]
        self._stored = {}
        position = own or max(others, key=lambda other: other.lines, default=None)
        self._started = True
        if position is None:
            return
        while lines.taken < position.lines and (lines.waiting or not lines.drained):
            if not lines.take(position.lines - lines.taken):
                lines.fill(0)
        if (lines.taken, lines.checksum) == (position.lines, position.checksum):
            if not own:
                log.info(
                    "%s was read before under another name, so only new rows count.", self.name
                )
            return
        if self._predecessor:  # another file has its inode now
            self._open(self._address, self._follow)
            return
        self._position = None
        self._open(self._address, self._follow)
        if own:
            log.warning("%s was rotated or rewritten, so it is read from its start.", self.name)
        self._rewritten = True
