"""Returning to an earlier generation."""

import numpy as np
from msgspec import structs

from stream_nb.internals import Snapshot, generations

from ..errors import CommandError
from .checkpoint import Checkpoint
from .class_changes import ClassChanges
from .id_history import FORGOTTEN, SKIPPED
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
    by_default = number is None
    if number is None:  # a second rollback goes further back, not to what the first one left
        left = (range(first, last + 1) for first, last in latest.abandoned)
        abandoned = {n for span in left for n in earlier if n in span}
        number = max(earlier.keys() - abandoned, default=0)
    if number not in earlier:
        kept = ", ".join(map(str, earlier)) or "none"
        raise CommandError(f"There is no such generation to return to. Earlier ones kept: {kept}.")
    snapshot, generation = earlier[number].read(), folder.next_generation()
    then = Checkpoint.of(snapshot)
    if by_default and latest.identity is None and then.rollbacks < latest.rollbacks:
        raise CommandError(
            f"Generation {number} is the one that the last rollback left, and this snapshot is too "
            "old to say where that went. Choose a generation with --to."
        )
    checkpoint = structs.replace(
        latest,
        rollbacks=latest.rollbacks + 1,
        abandoned=[*then.abandoned, (number, generation - 1)],
        history_start=then.history_start,
        classes=[*then.classes, *latest.classes[len(then.classes) :]],
        class_changes=then.class_changes,
    )
    _mark_skipped(snapshot, newest)
    learner = Learner.restore(snapshot, checkpoint)
    ClassChanges(folder.path).write(then.class_changes)
    folder.write(learner.snapshot(generation))
    return number, latest.messages - then.messages, learner


def _mark_skipped(snapshot: Snapshot, newest: Snapshot) -> None:
    """Note the skipped examples and corrections, so that an edit of their file does not teach them.

    New entries go in front, as the oldest: they must not push real ones out of a full history.
    """
    kept, later = snapshot.ledger.copy(), newest.ledger
    _, here, there = np.intersect1d(kept["key"], later["key"], return_indices=True)
    counted = (later["copies"][there] > 0) & (kept["key"][here] != 0)
    corrected = (
        counted & (kept["copies"][here] > 0) & (kept["label"][here] != later["label"][there])
    )
    kept["overruled"][here[corrected]] = later["label"][there[corrected]] + 1
    forgotten = here[(kept["copies"][here] > 0) & (later["copies"][there] == FORGOTTEN)]
    kept["overruled"][forgotten] = kept["label"][forgotten] + 1
    skipped = later[~np.isin(later["key"], kept["key"])]
    skipped["copies"][skipped["copies"] > 0] = SKIPPED
    snapshot.ledger = np.concatenate([skipped, kept])
