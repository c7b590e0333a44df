"""Where a trainer starts: from its newest snapshot, a published one, or an empty model."""

import logging
from typing import Any

from msgspec import structs

from stream_nb import DamagedSnapshotError
from stream_nb.internals import COUNTING, Snapshot, StreamModel

from ..errors import CommandError
from ..settings.groups import Method, Reading, Rules
from .checkpoint import Checkpoint
from .learner import Learner
from .store import FolderWriter, Snapshots

log = logging.getLogger("stream_nb")


def chosen(method: Method) -> dict[str, Any]:
    return {name: value for name, value in structs.asdict(method).items() if value is not None}


def newest_of(folder: FolderWriter, topic: Snapshots | None) -> Snapshot | None:
    """The folder's newest snapshot, after copying in a published one that is ahead of it."""
    published = topic.newer() if topic else None
    try:
        local = folder.newest()
    except DamagedSnapshotError:
        if published is None:
            raise
        local = None
    if not (topic and published):
        return local
    if local and Checkpoint.of(local).rank[:2] >= Checkpoint.of(published).rank[:2]:
        return local
    log.warning("Recovering from %s, which is ahead of %s.", topic.name, folder.path)
    published.stream["generation"] = folder.next_generation(Checkpoint.of(published).generation - 1)
    folder.write(published)
    return published


def resume(
    snapshot: Snapshot | None, method: Method, reading: Reading, rules: Rules
) -> tuple[Learner, bool]:
    """The model, and whether its method differs from the snapshot's.

    Options that are not given follow the snapshot; those that shaped its counts must agree.
    """
    reading = structs.replace(reading, dead_letter=None)
    if snapshot is None:
        checkpoint = Checkpoint(reading=reading, rules=rules)
        return Learner(StreamModel(**chosen(method)), checkpoint), False
    stored = StreamModel(**snapshot.parameters).recipe
    wanted = StreamModel(**snapshot.parameters | chosen(method)).recipe
    if differences := stored.differences(wanted, COUNTING):
        raise CommandError(
            f"The stored model was counted with other settings than those given ({differences}). "
            "Leave those options out, or train a new --model."
        )
    checkpoint = structs.replace(Checkpoint.of(snapshot), reading=reading, rules=rules)
    return Learner.restore(snapshot, checkpoint, **chosen(method)), stored != wanted
