"""Applies one batch of the training stream. The trainer and a following labeller both use this."""

from ..events.reader import EventReader, UnusableSourceError
from ..events.shapes import Events
from ..model import rereading
from ..model.learner import Learner
from ..model.updates import Applied
from ..streams.protocols import Source
from .counters import RECENT, TrainingCounters

_LONG_EVENT = 2000  # bytes; few training events are longer


def apply_batch(
    events: Events,
    reader: EventReader,
    learner: Learner,
    counters: TrainingCounters | None,
    accept_gaps: bool = False,
) -> None:
    """Apply what `reader` has just read. Without `counters` it was counted before.

    Raises RecountError, with nothing changed, if an edited file cannot safely be read again.
    """
    source = reader.source
    # Forgetting reads a file that was trained on, and must leave that position alone.
    positions = {} if reader.parser.forget else source.positions()
    file = rereading.memory_of(learner, events, positions, reader.parser.reading, accept_gaps)
    scored = counters and not _is_far_from_its_end(source)
    applied = learner.apply(events, Applied(predictions=[] if scored else None), source.name, file)
    if file:
        rereading.remember(file, events.texts)
    if applied.rejections:
        reader.set_aside(events.batch, applied.rejections)
    learner.advance(events, positions)
    if counters:
        counters.outcomes.update(applied.outcomes)
        counters.recent.extend(applied.predictions or ())


def require_usable(reader: EventReader) -> None:
    if reader.mostly_rejected:
        raise UnusableSourceError(
            f"Nearly everything in {reader.source.name} was rejected, so nothing of it is kept."
        )


def _is_far_from_its_end(source: Source) -> bool:
    """Then predicting is wasted: these events will have left the recent window by the end."""
    backlog = None if source.endless else source.backlog
    return backlog is not None and backlog.waiting > RECENT * _LONG_EVENT
