"""Returning to an earlier generation."""

import numpy as np
from msgspec import structs

from stream_nb.internals import Snapshot, generations

from ..errors import CommandError
from .checkpoint import Checkpoint
from .class_changes import ClassChanges
from .id_history import FORGOTTEN
from .learner import Learner
from .store import FolderWriter


def roll_back(folder: FolderWriter, number: int | None) -> tuple[int, int, Learner]:
    """Write an earlier generation's counts with the newest positions, skipping what lies between.

    Returns the generation returned to, the messages skipped, and the model.
    """
    newest = folder.newest()
    if newest is None:
        raise CommandError(f"There is no snapshot in {folder.path}.")
    latest = Checkpoint.of(newest)
    earlier = {g.number: g for g in generations(folder.path) if g.number < latest.generation}
    if number is None:  # a second rollback goes further back, not to what the first one left
        left = (range(first, last + 1) for first, last in latest.abandoned)
        abandoned = {n for span in left for n in earlier if n in span}
        number = max(earlier.keys() - abandoned, default=0)
    if number not in earlier:
        kept = ", ".join(map(str, earlier)) or "none"
        raise CommandError(f"There is no such generation to return to. Earlier ones kept: {kept}.")
    snapshot, generation = earlier[number].read(), folder.next_generation()
    then = Checkpoint.of(snapshot)
    checkpoint = structs.replace(
        latest,
        rollbacks=latest.rollbacks + 1,
        abandoned=[*then.abandoned, (number, generation - 1)],
        history_start=then.history_start,
        classes=then.classes,
        class_changes=then.class_changes,
    )
    _bury_skipped(snapshot, newest)
    learner = Learner.restore(snapshot, checkpoint)
    ClassChanges(folder.path).write(then.class_changes)
    folder.write(learner.snapshot(generation))
    return number, latest.messages - then.messages, learner


def _bury_skipped(snapshot: Snapshot, newest: Snapshot) -> None:
    """Give the skipped examples tombstones, so that an edit of their file does not teach them.

    They go in front, as the oldest entries: they must not push real ones out of a full history.
    """
    skipped = newest.ledger[~np.isin(newest.ledger["key"], snapshot.ledger["key"])]
    skipped["label"], skipped["copies"] = 0, np.minimum(skipped["copies"], FORGOTTEN)
    snapshot.ledger = np.concatenate([skipped, snapshot.ledger])
