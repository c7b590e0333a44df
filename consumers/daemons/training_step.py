"""Applies one batch of the training stream. The trainer and a following labeller both use this."""

from ..errors import CommandError
from ..events.reader import EventReader
from ..events.shapes import Events
from ..model.learner import Learner, Prediction
from ..streams.protocols import Source
from .counters import RECENT, TrainingCounters

_LONG_EVENT = 2000  # bytes; few training events are longer


class RecountError(CommandError):
    """A file was edited, and reading it again would count some of its rows twice."""


def apply_batch(
    reader: EventReader,
    learner: Learner,
    counters: TrainingCounters | None,
    timeout: float,
    accept_gaps: bool,
) -> bool:
    """False if no batch came. Without `counters` it is a replay of events counted before."""
    events = reader.read(timeout)
    if events.batch.rewritten and not accept_gaps:
        _refuse_recount(events, learner, reader.source.name)
    scored = counters and not _is_far_from_its_end(reader.source)
    predictions: list[Prediction] | None = [] if scored else None
    outcomes = learner.apply(events, predictions)
    # Forgetting reads a file that was trained on, and must leave that position alone.
    learner.advance(events, {} if reader.parser.forget else reader.source.positions())
    if counters:
        counters.outcomes.update(outcomes)
        counters.recent.extend(predictions or ())
    return bool(events.batch.records)


def _refuse_recount(events: Events, learner: Learner, name: str) -> None:
    """A file that changed is read again, which is safe only if ids show what is a repeat."""
    rows = zip(events.ids, events.texts, events.labels, events.forgets, strict=True)
    known = [learner.holds(text, label) for id, text, label, forget in rows if not (id or forget)]
    if sum(known) > len(events.texts) / 2:
        raise RecountError(
            f"{name} was edited since it was trained on, and without ids its rows would count "
            "twice. Train a new --model on it, or pass --accept-gaps to count it all again."
        )


def _is_far_from_its_end(source: Source) -> bool:
    """Then predicting is wasted: these events will have left the recent window by the end."""
    backlog = None if source.endless else source.backlog
    return backlog is not None and backlog.waiting > RECENT * _LONG_EVENT
