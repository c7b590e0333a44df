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


class ClassChange(Struct, frozen=True):
    old: str
    new: str | None  # None drops the class


class FileMemory(Struct):
    """Enough of what a file taught to recognise it after an edit. See rereading.py."""

    first_entry: int  # how many entries the id history had been given when the file was first read
    events: int = 0
    unsampled: int = 0  # lines that were read under format 1, which kept no sample
    last: int = 0  # the checksum of the latest text
    stride: int = 1  # the sample takes a pair of neighbouring texts after each so many events
    sample: list[tuple[int, int]] = field(default_factory=list)  # their checksums
    rereading: int = 0  # events of an edited file that are still to be read again
    # The keys that this rereading has forgotten, and those whose overruled row it has passed.
    forgotten_again: set[int] = field(default_factory=set)
    passed_over: set[int] = field(default_factory=set)


class Checkpoint(Struct):
    identity: str | None = None  # the same in all snapshots of one model; None in format 1
    generation: int = 0
    written: float = 0.0
    rollbacks: int = 0  # and other changes by hand, which put a snapshot ahead without any message
    abandoned: list[tuple[int, int]] = field(default_factory=list)  # generations rolled back over
    messages: int = 0  # read from all sources
    positions: Positions = field(default_factory=dict)
    files: dict[str, FileMemory] = field(default_factory=dict)  # under the keys of `positions`
    history_start: int = 0  # how many entries have left the id history
    has_erasures: bool = False  # then events without an id must be checked against them
    classes: list[str] = field(default_factory=list)  # as the id history numbers them
    class_changes: list[ClassChange] = field(default_factory=list)
    # The trainer's settings, so that labellers read the training stream as it does.
    reading: Reading = field(default_factory=Reading)  # of the source that it read last
    readings: dict[str, Reading] = field(default_factory=dict)  # and of each source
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
