"""A small file in which a labeller keeps its positions for its next run: OUTPUT.position."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import CommandError
from .files.replacing import replace_file
from .protocols import Positions

P = TypeVar("P")


class Bookmark:
    """Several sources, of any kinds, can share one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[str, object] | None = None

    def load(self, kind: type[P], required: str | None = None) -> dict[str, P]:
        """The positions of this kind. The entry `required`, if it is there, must be one."""
        positions = {}
        for key, entry in self._read().items():
            try:
                positions[key] = msgspec.convert(entry, kind)
            except msgspec.ValidationError:
                if key == required:
                    raise self._damaged() from None
        return positions

    def note(self, positions: Positions) -> None:
        """Store these with the next `save`."""
        self._read().update(msgspec.to_builtins(positions))

    def save(self, positions: Positions) -> None:
        self.note(positions)
        replace_file(self.path, [msgspec.json.encode(self._entries)])

    def _read(self) -> dict[str, object]:
        if self._entries is None:
            try:
                self._entries = msgspec.json.decode(self.path.read_bytes(), type=dict[str, Any])
            except FileNotFoundError:
                self._entries = {}
            except ValueError:
                raise self._damaged() from None
        return self._entries

    def _damaged(self) -> CommandError:
        return CommandError(
            f"{self.path} is empty or damaged, so it is not known which posts have been labelled. "
            "Delete it to go on: files are then labelled again from their start."
        )
