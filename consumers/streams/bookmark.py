"""A small file in which a labeller keeps its positions for its next run: OUTPUT.position."""

import contextlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import CommandError
from .protocols import Positions

P = TypeVar("P")


class Bookmark:
    """Several sources, of any kinds, can share one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[str, Any] | None = None

    def load(self, kind: type[P]) -> dict[str, P]:
        """The positions of this kind."""
        positions = {}
        for key, entry in self._read().items():
            with contextlib.suppress(msgspec.ValidationError):
                positions[key] = msgspec.convert(entry, kind)
        return positions

    def note(self, positions: Positions) -> None:
        """Store these with the next `save`."""
        self._read().update(msgspec.to_builtins(positions))

    def save(self, positions: Positions) -> None:
        self.note(positions)
        temporary = self.path.with_name(self.path.name + ".tmp")
        temporary.write_bytes(msgspec.json.encode(self._entries))
        temporary.replace(self.path)

    def _read(self) -> dict[str, Any]:
        if self._entries is None:
            try:
                self._entries = msgspec.json.decode(self.path.read_bytes(), type=dict[str, Any])
            except FileNotFoundError:
                self._entries = {}
            except ValueError:
                raise CommandError(
                    f"{self.path} is damaged. Delete it to go on without the stored position."
                ) from None
        return self._entries
