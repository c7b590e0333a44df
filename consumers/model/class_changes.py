"""The renames and drops that were asked for, in a file beside the snapshots.

A running trainer takes them up from there, and so does a replay from an older snapshot or none.
"""

from pathlib import Path

import msgspec

from ..errors import CommandError
from ..streams.files.replacing import replace_file
from .checkpoint import Checkpoint, ClassChange


class ClassChanges:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "class-changes.json"

    def read(self) -> list[ClassChange]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=list[ClassChange])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError as error:
            raise CommandError(
                f"{self._path} is damaged ({error}). Delete it: the snapshots keep the changes "
                "that they have had."
            ) from None

    def pending(self, checkpoint: Checkpoint) -> list[ClassChange]:
        """Those that this model has not had yet."""
        return self.read()[len(checkpoint.class_changes) :]

    def write(self, changes: list[ClassChange]) -> None:
        if changes or self._path.exists():
            replace_file(self._path, [msgspec.json.encode(changes)])
