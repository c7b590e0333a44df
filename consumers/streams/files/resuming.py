"""Passes over the part of a file that was read before, under its own name or another."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from .lines import HEAD_LINES, Lines, checksum
from .position import FilePosition
from .reader import FileReader

ByPath = Mapping[str, FilePosition]


class Resumed(NamedTuple):
    reader: FileReader  # just after `position`; the file may have been opened again for that
    position: FilePosition | None  # None if the file is read from its start
    rewritten: bool  # what comes next may hold lines that were read before


def resume(reader: FileReader, own: FilePosition | None, others: ByPath) -> Resumed:
    """Go on from the longest position that fits. `own` is the one stored under this name."""
    if not (own or others):
        return Resumed(reader, None, False)
    resumed = _resume(reader, own, others)
    if resumed.position or not reader.is_document:
        return resumed
    # The position may be one that version 1 stored, which spelled some documents otherwise.
    earlier = _resume(resumed.reader.reopened(as_version_1=True), own, others)
    if earlier.position:
        return earlier
    rewritten = resumed.rewritten or earlier.rewritten
    return Resumed(earlier.reader.reopened(as_version_1=False), None, rewritten)


def _resume(reader: FileReader, own: FilePosition | None, others: ByPath) -> Resumed:
    head = checksum(reader.lines.peek(HEAD_LINES))
    related = {
        path: each
        for path, each in others.items()
        if each.lines >= HEAD_LINES and each.head == head
    }
    candidates = [*related.values(), own] if own else [*related.values()]
    if not candidates:
        return Resumed(reader, None, False)
    candidates.sort(key=lambda each: each.lines)
    fitting = [each for each in candidates if _reaches(reader.lines, each)]
    if fitting and reader.lines.taken == fitting[-1].lines:
        return Resumed(reader, fitting[-1], False)
    if fitting:
        # Longer positions do not fit, so what follows may be an edited form of lines that were
        # read. But a file that has only grown is not taken for a copy of it that is still there.
        best = fitting[-1]
        copies = [each for path, each in related.items() if own in fitting and os.path.exists(path)]
        longer = [each for each in candidates if each.head == head and each.lines > best.lines]
        if all(each in copies for each in longer):
            reader = reader.reopened()
            if _reaches(reader.lines, best):
                return Resumed(reader, best, False)
    return Resumed(reader.reopened(), None, True)


def _reaches(lines: Lines, position: FilePosition) -> bool:
    """Skip ahead to the position, and say whether the lines so far are those that it stands for."""
    lines.skip_to(position.lines)
    reached = lines.position
    return (reached.lines, reached.checksum) == (position.lines, position.checksum)
