"""A small file in which a labeller keeps its positions for its next run: OUTPUT.position."""

from pathlib import Path
from typing import TypeVar

import msgspec

from .protocols import Positions

P = TypeVar("P")


class Bookmark:
    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, kind: type[P]) -> dict[str, P]:
        if not self.path.exists():
            return {}
        stored = msgspec.json.decode(self.path.read_bytes())
        return {key: msgspec.convert(position, kind) for key, position in stored.items()}

    def save(self, positions: Positions) -> None:
        temporary = self.path.with_name(self.path.name + ".tmp")
        temporary.write_bytes(msgspec.json.encode(positions))
        temporary.replace(self.path)
