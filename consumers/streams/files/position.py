"""How far a file has been read."""

from msgspec import Struct

from ...errors import CommandError
from ..protocols import Positions


class FilePosition(Struct, frozen=True):
    lines: int
    checksum: int  # of those lines, which shows whether they have changed
    head: int  # the checksum of the first few, which recognises the file under another name
    inode: int  # finds the file again after a rotation

    def describe(self) -> str:
        return f"line {self.lines:,}"

    def merged_with(self, others: Positions, key: str, model: str) -> "FilePosition":
        """The position of the sum of two models. They must not have read the same lines."""
        heads = {other.head for other in others.values() if isinstance(other, FilePosition)}
        if key in others or self.head in heads:
            raise CommandError(f"{model} overlaps another model: both have read {key}.")
        return self
