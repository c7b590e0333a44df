"""Whether a published snapshot is of the model that a trainer is about to go on with."""

import hashlib
import uuid
from dataclasses import dataclass
from typing import Self

import msgspec

from ..settings.groups import Reading, Training
from ..settings.loading import Configuration
from .checkpoint import Checkpoint


@dataclass(frozen=True)
class Lineage:
    """What a trainer is told to learn from. With an empty folder, nothing else identifies it."""

    sources: list[str]  # as a checkpoint's positions name them
    reading: Reading
    partitions: list[int] | None

    @classmethod
    def of(cls, config: Configuration, sources: list[str]) -> Self:
        return cls(sources, config.get(Reading), config.get(Training).partitions)

    def new_identity(self) -> str:
        """Trainers that read one topic in one way make the same model, wherever they started."""
        if len(self.sources) != 1 or not self.sources[0].startswith("topic:"):
            return uuid.uuid4().hex
        facts = self.sources, _fields(self.reading), sorted(self.partitions or [])
        return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:32]

    def includes(self, published: Checkpoint, local: Checkpoint | None) -> bool:
        if local and local.identity and published.identity:
            return local.identity == published.identity
        # An empty folder, or format 1: then it must have read one of our sources as we do.
        ours = {*self.sources, *(local.positions if local else ())}
        shared = ours & (published.positions.keys() | published.readings.keys())
        return any(
            _fields(published.readings.get(source, self.reading)) == _fields(self.reading)
            for source in shared
        )


def _fields(reading: Reading) -> tuple[str | None, str | None]:
    return reading.text_field, reading.label_field
