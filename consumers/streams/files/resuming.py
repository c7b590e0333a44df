"""Passes over the part of a file that was read before, under its own name or another."""

from collections.abc import Collection
from typing import NamedTuple

from .lines import HEAD_LINES, Lines, checksum
from .position import FilePosition
from .reader import FileReader


class Resumed(NamedTuple):
    reader: FileReader  # just after `position`; the file may have been opened again for that
    position: FilePosition | None  # None if the file is read from its start
    rewritten: bool  # what comes next may hold lines that were read before


def resume(
    reader: FileReader, own: FilePosition | None, others: Collection[FilePosition]
) -> Resumed:
    """Go on from the longest position that fits. `own` is the one stored under this name."""
    resumed = _resume(reader, own, others, as_version_1=False)
    if resumed.position or not (reader.is_document and (own or others)):
        return resumed
    earlier = _resume(resumed.reader.reopened(as_version_1=True), own, others, as_version_1=True)
    if earlier.position:
        return earlier
    return Resumed(earlier.reader.reopened(), None, resumed.rewritten or earlier.rewritten)


def _resume(
    reader: FileReader,
    own: FilePosition | None,
    others: Collection[FilePosition],
    as_version_1: bool,
) -> Resumed:
    if not (own or others):
        return Resumed(reader, None, False)
    head = checksum(reader.lines.peek(HEAD_LINES))
    related = [each for each in others if each.lines >= HEAD_LINES and each.head == head]
    candidates = sorted([*related, own] if own else related, key=lambda each: each.lines)
    if not candidates:
        return Resumed(reader, None, False)
    fitting = [each for each in candidates if _reaches(reader.lines, each)]
    if not fitting:
        return Resumed(reader.reopened(as_version_1), None, True)
    best = fitting[-1]
    if reader.lines.taken == best.lines:
        return Resumed(reader, best, False)
    # A longer position was tried, and does not fit. If it began as this file does, then the lines
    # after `best` may be an edited form of lines that were read.
    edited = own not in fitting and any(
        each.head == head and each.lines > best.lines for each in candidates
    )
    reader = reader.reopened(as_version_1)
    if not edited and _reaches(reader.lines, best):
        return Resumed(reader, best, False)
    return Resumed(reader.reopened(as_version_1), None, True)


def _reaches(lines: Lines, position: FilePosition) -> bool:
    """Skip ahead to the position, and say whether the lines so far are those that it stands for."""
    lines.skip_to(position.lines)
    reached = lines.position
    return (reached.lines, reached.checksum) == (position.lines, position.checksum)
