"""Everything that a labeller's answers go to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec import structs

from ..events.shapes import Answer, Events
from ..streams.protocols import Sink, Source
from ..streams.records import Origins
from ..streams.routing import Router
from .enrichment import enriched_json, enriched_rows

# Called on the labeller's thread with each batch of answers, once they are handed to the sink.
Observer = Callable[[Events, list[Answer]], None]


class Recorder(Protocol):
    """A store that must hold each post before the source moves past it, such as the archive."""

    def record(self, source: Source, events: Events, answers: list[Answer]) -> None:
        """Called after every read, even of nothing. A post may come again after a failure."""

    def flush(self) -> None:
        """Called before each commit, about once a second."""


@dataclass(frozen=True)
class Outputs:
    labels: Sink | Router
    tabular: bool  # whether the labels go to a table
    enrich: str | None
    review: Sink | None
    observers: list[Observer]
    recorders: Sequence[Recorder]

    def write(self, events: Events, answers: list[Answer]) -> None:
        records, origins = self._records(events, answers), Origins(events.batch, events.origins)
        if isinstance(self.labels, Router):
            self.labels.write([each.label for each in answers], records, origins)
        else:
            self.labels.write(records, origins)
        if self.review:
            unsure = [n for n, each in enumerate(answers) if each.reason]
            self.review.write(
                [structs.replace(answers[n], text=events.texts[n]) for n in unsure],
                Origins(events.batch, [events.origins[n] for n in unsure]),
            )

    def flush(self) -> None:
        self.labels.flush()
        if self.review:
            self.review.flush()

    def _records(self, events: Events, answers: list[Answer]) -> Sequence[object]:
        if self.enrich:
            return (enriched_rows if self.tabular else enriched_json)(events, answers, self.enrich)
        for each, original in zip(answers, events.originals, strict=False):
            each.original = original
        if self.tabular:  # a spreadsheet's reader wants the text beside its label
            for each, text in zip(answers, events.texts, strict=True):
                each.text = text
        return answers
