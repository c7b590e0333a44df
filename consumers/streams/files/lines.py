"""A file as a queue of lines, with a count and a checksum of those that were taken.

Every format is read through it, so that one kind of position serves them all. Where a format has
no lines, each of its records is written as one.
"""

import zlib
from collections.abc import Iterator

from .opened import OpenFile
from .position import FilePosition

HEAD_LINES = 20  # their checksum recognises a file that was moved or copied
_MOST_BARE_CRS = 20  # in one record; a longer run of them must be line endings


class Unfinished(Exception):
    """A record goes on in lines that have not arrived."""


class Lines:
    """`waiting` holds the complete lines not yet taken, without their endings.

    A bare CR ends a line too, as stored positions count them so. But in a file of LFs it is more
    likely a part of some text, so there the line keeps its CR: see `continued_lines`.
    """

    def __init__(self, file: OpenFile, longest: int, checksummed: bool = True) -> None:
        """A reader that will store no position can spare itself the checksum."""
        self.file, self._longest, self._checksummed = file, longest, checksummed
        self.has_bare_crs = False  # whether any line so far has kept a CR
        self.waiting: list[str] = []
        self.taken = 0
        self.unterminated = False  # the last line had no line ending
        self._partial = ""  # a line whose end has not come
        self._checksum = self._head = 0
        self._cr_ends_lines: bool | None = None  # as on old Macs; the first lines decide
        self._converted: Iterator[list[str]] | None = None
        self._exhausted = False

    @property
    def ended(self) -> bool:
        """Whether no more lines will ever join those that wait."""
        return self._exhausted if self._converted else self.file.ended

    @property
    def drained(self) -> bool:
        """Whether no more will for now."""
        return self._exhausted if self._converted else self.file.drained

    @property
    def is_converted(self) -> bool:
        return self._converted is not None

    @property
    def position(self) -> FilePosition:
        return FilePosition(self.taken, self._checksum, self._head, self.file.inode)

    def convert(self, lines: Iterator[list[str]]) -> None:
        """From now on the lines come from here. Such a file cannot be followed."""
        self._converted, self.file.follow = lines, False
        self.waiting.clear()  # of any empty lines that came first
        self.fill(0)

    def fill(self, timeout: float) -> None:
        """Add what has arrived to `waiting`."""
        if self.ended:
            return
        if not self._converted:
            self.add(self.file.read(timeout))
        elif (lines := next(self._converted, None)) is not None:
            self.waiting += lines
            self.has_bare_crs |= any("\r" in line for line in lines)
        else:
            self._exhausted = self.file.ended = True

    def add(self, text: str) -> None:
        """Cut text that was read from the file into lines."""
        if has_crs := "\r" in text:  # looking is far quicker than replacing nothing
            text = text.replace("\r\n", "\n")
            has_crs = "\r" in text
        if has_crs:  # Python's csv module, misused on Windows, ends lines with CR CR LF
            text = text.replace("\r\n", "\n\n")
            has_crs = "\r" in text
        if self._cr_ends_lines is None and (has_crs or "\n" in text):
            first_is_cr = "\r" in text.partition("\n")[0]
            self._cr_ends_lines = first_is_cr and text.count("\r") > text.count("\n")
        if has_crs:
            self.has_bare_crs |= not self._cr_ends_lines
            text = text.replace("\r", "\n" if self._cr_ends_lines else "\r\n")
        lines = text.split("\n")
        lines[0] = self._partial + lines[0]
        # Cut just past the limit: enough to be rejected, and an endless line takes no memory.
        if max(map(len, lines)) > self._longest:
            lines = [line[: self._longest + 1] for line in lines]
        self._partial = lines.pop()
        if self.file.ended and self._partial:
            lines.append(self._partial)
            self._partial, self.unterminated = "", True
        self.waiting += lines

    def take(self, count: int) -> list[str]:
        lines = self.waiting[:count]
        del self.waiting[:count]
        self._head = checksum(lines[: max(HEAD_LINES - self.taken, 0)], self._head)
        if self._checksummed:
            self._checksum = checksum(lines, self._checksum)
        self.taken += len(lines)
        return lines

    def skip_to(self, count: int) -> None:
        """Take lines until there have been `count`, or there are no more."""
        while self.taken < count and (self.waiting or not self.drained):
            if not self.take(count - self.taken):
                self.fill(0)

    def peek(self, count: int) -> list[str]:
        """The next lines of a regular file, or as many as it has."""
        while len(self.waiting) < count and not self.drained:
            self.fill(0)
        return self.waiting[:count]


def checksum(lines: list[str], before: int = 0) -> int:
    if not lines:
        return before
    text = "\n".join([*lines, ""])
    if "\r" in text:
        text = text.replace("\r", "")
    return zlib.crc32(text.encode("utf-8", "surrogatepass"), before)


def continued_lines(lines: list[str], at: int, ended: bool) -> list[str]:
    """The line at `at` and those that only bare CRs part from it, without the CRs."""
    run = lines[at : at + _MOST_BARE_CRS]
    count = next((n for n, line in enumerate(run, 1) if not line.endswith("\r")), None)
    if count is None and len(run) < _MOST_BARE_CRS and not ended:
        raise Unfinished
    return [line.removesuffix("\r") for line in run[: count or 1]]
