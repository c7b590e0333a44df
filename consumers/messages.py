"""The shapes that data takes between a source and a sink."""

import time
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

Place = dict[str, int]  # {"line": 7}, or {"partition": 0, "offset": 7}


class Example(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A training event in its plain form, or without a label a post."""

    text: str
    id: str | int | None = None
    label: str | int | None = None
    ts: float | str | None = None
    forget: bool = False


class Batch(Struct):
    """Messages as a source found them."""

    # Each is a message (bytes or str, None for a tombstone), or what a table made of a row: an
    # Example or a Rejection.
    records: list[Any] = field(default_factory=list)
    place: Callable[[int], Place] = lambda index: {}
    stamp: Callable[[int], float | None] = lambda index: None  # the broker's time for a record
    original: Callable[[int], Any] | None = None  # a table's row, where records are not messages
    partitions: list[int] | None = None
    syntax: str = "auto"  # or "json" or "text", if the source knows
    rewritten: bool = False  # the first batch of a file that no longer fits its stored position
    read_at: float = field(default_factory=time.time)

    def where(self, index: int) -> str:
        return ", ".join(f"{name} {number}" for name, number in self.place(index).items())


class Events(Struct):
    """The usable examples or posts of a batch, by column."""

    batch: Batch = field(default_factory=Batch)
    origins: list[int] = field(default_factory=list)  # each event's record in the batch
    ids: list[str | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    times: list[Any] = field(default_factory=list)
    forgets: list[bool] = field(default_factory=list)
    originals: list[Any] = field(default_factory=list)  # only if asked for


class Answer(Struct, omit_defaults=True, gc=False):
    """The labeller's output for one post."""

    id: str | None
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    reason: str | None
    model: str
    text: str | None = None
    explanation: dict[str, Any] | None = None
    original: Any = None


class DeadLetter(Struct):
    source: str
    position: Place
    reason: str
    detail: str
    size: int
    message: str | None  # its start, if it is long
