"""Where a trainer starts: from its newest snapshot, a published one, or an empty model."""

import logging
from typing import Any

from msgspec import structs

from stream_nb import DamagedSnapshotError
from stream_nb.internals import COUNTING, Snapshot, StreamModel

from ..errors import CommandError
from ..settings.groups import Method, Rules
from ..settings.loading import Configuration
from .checkpoint import Checkpoint
from .identity import Lineage
from .learner import Learner
from .store import FolderWriter, Snapshots

log = logging.getLogger("stream_nb")


def chosen(method: Method) -> dict[str, Any]:
    return {name: value for name, value in structs.asdict(method).items() if value is not None}


def newest_of(folder: FolderWriter, topic: Snapshots | None, lineage: Lineage) -> Snapshot | None:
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
    ours, theirs = Checkpoint.of(local) if local else None, Checkpoint.of(published)
    if not lineage.includes(theirs, ours):
        raise CommandError(
            f"{topic.name} holds the snapshots of another model, trained on "
            f"{', '.join(theirs.positions) or 'a pipe'}. Publish to another topic. To go on from "
            f"that model instead, copy it first: stream-nb merge {topic.name} --model NEW-FOLDER"
        )
    if local and ours and ours.rank[:2] >= theirs.rank[:2]:
        local.stream["identity"] = ours.identity or theirs.identity
        return local
    log.warning("Recovering from %s, which is ahead of %s.", topic.name, folder.path)
    published.stream["generation"] = folder.next_generation(theirs.generation - 1)
    folder.write(published)
    return published


def rules_for(snapshot: Snapshot | None, config: Configuration, forget: bool) -> Rules:
    """The rules to go on with. Leaving out `--history` must not throw ids away."""
    given = config.get(Rules)
    if not (snapshot and snapshot.stream):
        return given
    stored = Checkpoint.of(snapshot).rules
    if forget:
        return stored
    for name in ("labels", "max_classes"):
        if not config.is_set(name) and (earlier := getattr(stored, name)) != getattr(given, name):
            log.warning(
                "The model was trained with --%s %s, which is not given now, and so is lifted.",
                name.replace("_", "-"), ",".join(earlier) if name == "labels" else earlier,
            )  # fmt: skip
    return given if config.is_set("history") else structs.replace(given, history=stored.history)


def resume(snapshot: Snapshot | None, method: Method, rules: Rules) -> tuple[Learner, bool]:
    """The model, and whether its method differs from the snapshot's.

    Options that are not given follow the snapshot; those that shaped its counts must agree.
    """
    if snapshot is None:
        return Learner(StreamModel(**chosen(method)), Checkpoint(rules=rules)), False
    stored = StreamModel(**snapshot.parameters).recipe
    wanted = StreamModel(**snapshot.parameters_with(**chosen(method))).recipe
    if differences := stored.differences(wanted, COUNTING):
        raise CommandError(
            f"The stored model was counted with other settings than those given ({differences}). "
            "Leave those options out, or train a new --model."
        )
    checkpoint = structs.replace(Checkpoint.of(snapshot), rules=rules)
    return Learner.restore(snapshot, checkpoint, **chosen(method)), stored != wanted
