"""The shapes that records take once they are read: examples, posts, answers, dead letters."""

from itertools import repeat
from typing import Any

from msgspec import Raw, Struct, field

from stream_nb.internals import Description

from ..streams.records import Batch, Place


class Example(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A training event in its plain form, or without a label a post."""

    text: str
    id: str | int | None = None
    label: str | int | None = None
    ts: float | str | None = None
    forget: bool = False
    weak: bool = False  # labelled by a rule, not by a person


class Events(Struct):
    """The usable examples or posts of a batch, by column."""

    batch: Batch = field(default_factory=Batch)
    origins: list[int] = field(default_factory=list)  # each event's record in the batch
    ids: list[str | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)  # each a str, or None where one is optional
    times: list[float | None] = field(default_factory=list)
    forgets: list[bool] = field(default_factory=list)
    originals: list[Raw] = field(default_factory=list)  # only if asked for
    weak: list[bool] = field(default_factory=list)  # empty if no event is weak
    deleted: list[str] = field(default_factory=list)  # ids of posts that a platform deleted

    def examples(self) -> list[Example]:
        """The same events, by row."""
        labels, weak = self.labels or repeat(None), self.weak or repeat(False)
        return list(map(Example, self.texts, self.ids, labels, self.times, self.forgets, weak))


class Answer(Struct, omit_defaults=True, gc=False):
    """The labeller's output for one post."""

    id: str | None
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    reason: str | None
    model: str
    text: str | None = None
    explanation: Description | None = None
    original: Raw | None = None


class DeadLetter(Struct):
    source: str
    position: Place
    reason: str
    detail: str
    size: int
    message: str | None  # its start, if it is long
