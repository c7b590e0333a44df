"""A snapshot's `stream` section: where in the training stream its counts were taken."""

from typing import Any, Self

import msgspec
from msgspec import Struct, field

from stream_nb import DamagedSnapshotError
from stream_nb.internals import Snapshot

from ..settings.groups import Reading, Rules
from ..streams.files.position import FilePosition
from ..streams.kafka.position import TopicPosition
from ..streams.protocols import Positions


class Checkpoint(Struct):
    generation: int = 0
    written: float = 0.0
    rollbacks: int = 0
    messages: int = 0  # read from all sources; with `rollbacks` it says which snapshot is ahead
    positions: Positions = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)  # as the id history numbers them
    # The trainer's, so that labellers read the training stream as it does.
    reading: Reading = field(default_factory=Reading)
    rules: Rules = field(default_factory=Rules)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        try:
            return msgspec.convert(snapshot.stream, cls, dec_hook=_position)
        except msgspec.ValidationError as error:
            raise DamagedSnapshotError(f"the snapshot's positions are damaged: {error}") from None

    def as_json(self) -> dict[str, Any]:
        section: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return section

    @property
    def rank(self) -> tuple[int, int, int]:
        """Of two snapshots of one model, the one with the higher rank is ahead."""
        return self.rollbacks, self.messages, self.generation


def _position(protocol: type, stored: Any) -> FilePosition | TopicPosition:
    if "offsets" in stored:
        return msgspec.convert(stored, TopicPosition, str_keys=True)
    return msgspec.convert(stored, FilePosition)
