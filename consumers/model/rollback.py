"""Returning to an earlier generation."""

from msgspec import structs

from stream_nb.internals import generations

from ..errors import CommandError
from .checkpoint import Checkpoint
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
    number = max(earlier, default=0) if number is None else number
    if number not in earlier:
        kept = ", ".join(map(str, earlier)) or "none"
        raise CommandError(f"There is no such generation to return to. Earlier ones kept: {kept}.")
    learner = Learner.restore(earlier[number].read())
    skipped = latest.messages - learner.checkpoint.messages
    learner.checkpoint = structs.replace(latest, rollbacks=latest.rollbacks + 1)
    folder.write(learner.snapshot(folder.next_generation()))
    return number, skipped, learner
