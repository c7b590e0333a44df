"""Where a trainer starts: from its newest snapshot, a published one, or an empty model."""

import logging
from typing import TYPE_CHECKING, Any

from msgspec import structs

from stream_nb import DamagedSnapshotError, TextClassifier
from stream_nb._recipe import COUNTING
from stream_nb._snapshot import Snapshot

from .errors import CommandError
from .learner import Learner, Progress
from .settings import Method, Reading, Rules
from .store import FolderWriter

if TYPE_CHECKING:
    from .kafka.snapshots import SnapshotTopic

log = logging.getLogger("stream_nb")


def chosen(method: Method) -> dict[str, Any]:
    return {name: value for name, value in structs.asdict(method).items() if value is not None}


def newest_snapshot(folder: FolderWriter, topic: "SnapshotTopic | None") -> Snapshot | None:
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
    if local and Progress.of(local).rank[:2] >= Progress.of(published).rank[:2]:
        return local
    log.warning("Recovering from %s, which is ahead of %s.", topic.name, folder.path)
    published.stream["generation"] = folder.next_generation(Progress.of(published).generation - 1)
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
        progress = Progress(reading=reading, rules=rules)
        return Learner(TextClassifier(**chosen(method)), progress), False
    stored = TextClassifier(**snapshot.parameters)._counts.recipe
    wanted = TextClassifier(**snapshot.parameters | chosen(method))._counts.recipe
    if differences := stored.differences(wanted, COUNTING):
        raise CommandError(
            f"The stored model was counted with other settings than those given ({differences}). "
            "Leave those options out, or train a new --model."
        )
    progress = structs.replace(Progress.of(snapshot), reading=reading, rules=rules)
    return Learner.restore(snapshot, progress, **chosen(method)), stored != wanted
