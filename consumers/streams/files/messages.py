"""A file that holds one message a line: JSON, or plain text."""

from collections.abc import Sequence

from ..records import Batch
from .lines import Lines, Unfinished, continued_lines


class Messages:
    def __init__(self, lines: Lines, syntax: str) -> None:
        self._lines, self._syntax = lines, syntax

    def read(self, most: int) -> Batch:
        """The messages among the waiting lines, without the empty ones."""
        lines = self._lines
        first, records = lines.taken + 1, lines.waiting[:most]
        numbers: Sequence[int] = range(first, first + len(records))
        used = len(records)
        if lines.has_bare_crs and "\r" in "".join(records):
            records, numbers, used = self._joined_at_bare_crs(used)
        if used == len(lines.waiting) and self._last_is_half_written():
            # It is reported, but not taken: the next run may find it whole.
            lines.take(used - 1)
            lines.waiting.clear()
        else:
            lines.take(used)
        if not all(records):
            numbers = [number for number, line in zip(numbers, records, strict=True) if line]
            records = [line for line in records if line]
        return Batch(records, lambda index: {"line": numbers[index]}, syntax=self._syntax)

    def _last_is_half_written(self) -> bool:
        lines = self._lines
        last = lines.waiting[-1].strip() if lines.unterminated and lines.waiting else ""
        return last.startswith("{") and not last.endswith("}")

    def _joined_at_bare_crs(self, count: int) -> tuple[list[str], list[int], int]:
        """The messages that start in `count` lines, their numbers, and how many lines they take."""
        lines, at = self._lines, 0
        messages, numbers = [], []
        while at < count:
            if lines.waiting[at].startswith("{") and lines.waiting[at].endswith("}\r"):
                parts = [lines.waiting[at].removesuffix("\r")]  # a whole JSON object
            else:
                try:
                    parts = continued_lines(lines.waiting, at, lines.ended)
                except Unfinished:
                    break
            messages.append("\n".join(parts).strip("\n"))
            numbers.append(lines.taken + at + 1)
            at += len(parts)
        return messages, numbers, at
