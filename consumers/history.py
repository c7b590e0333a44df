"""New generations made from old ones: rolling back, and merging trainers' models."""

import logging

import numpy as np
from msgspec import structs

from stream_nb import DamagedSnapshotError, _folder
from stream_nb._kernel import HAS_ID
from stream_nb._snapshot import Snapshot

from .errors import CommandError
from .learner import Learner, Progress
from .store import FolderWriter
from .streams import Positions

log = logging.getLogger("stream_nb")


def rollback(folder: FolderWriter, number: int | None) -> tuple[int, int, Learner]:
    """Write an earlier generation's counts with the newest positions, skipping what lies between.

    Returns the generation returned to, the messages skipped, and the model.
    """
    newest = folder.newest()
    if newest is None:
        raise CommandError(f"There is no snapshot in {folder.path}.")
    latest = Progress.of(newest)
    earlier = {
        g.number: g for g in _folder.generations(folder.path) if g.number < latest.generation
    }
    number = max(earlier, default=0) if number is None else number
    if number not in earlier:
        kept = ", ".join(map(str, earlier)) or "none"
        raise CommandError(f"There is no such generation to return to. Earlier ones kept: {kept}.")
    learner = Learner.restore(earlier[number].read())
    skipped = latest.messages - learner.progress.messages
    learner.progress = structs.replace(latest, rollbacks=latest.rollbacks + 1)
    folder.write(learner.snapshot(folder.next_generation()))
    return number, skipped, learner


def merge(parts: list[tuple[str, Snapshot]], folder: FolderWriter) -> Learner:
    """Write the sum of models that read different input, with all their positions."""
    try:
        occupied = folder.newest() is not None
    except DamagedSnapshotError:
        occupied = True
    if occupied:
        raise CommandError(f"{folder.path} already holds a model; merge into a new folder.")
    learners = [(name, Learner.restore(snapshot)) for name, snapshot in parts]
    first_name, first = learners[0]
    progress = structs.replace(first.progress, positions={}, messages=0, classes=[])
    ledgers = []
    for name, learner in learners:
        _add_positions(progress.positions, learner.progress.positions, name)
        progress.messages += learner.progress.messages
        progress.rollbacks = max(progress.rollbacks, learner.progress.rollbacks)
        progress.classes = list(dict.fromkeys(progress.classes + learner.classes.labels))
        if differences := first.model._counts.recipe.differences(learner.model._counts.recipe):
            raise CommandError(f"{first_name} and {name} have different settings ({differences}).")
        entries = learner.ledger.entries()
        numbers = np.array([progress.classes.index(c) for c in learner.classes.labels], np.uint32)
        entries = entries[entries["key"] != 0]
        entries["label"] = numbers[entries["label"]]
        ledgers.append(entries)
    for _, learner in learners[1:]:
        first.model.merge(learner.model)
    entries = np.concatenate(ledgers)
    keys = entries["key"][entries["key"] & HAS_ID != 0]
    if shared := len(keys) - len(np.unique(keys)):
        log.warning(
            "%d examples (the same id and text) were learned by more than one of these models, "
            "and count once for each. Divide the input by id to avoid that.", shared,
        )  # fmt: skip
    merged = Learner(first.model, progress, entries)
    folder.write(merged.snapshot(folder.next_generation()))
    return merged


def _add_positions(ours: Positions, theirs: Positions, name: str) -> None:
    for key, position in theirs.items():
        if "offsets" not in position:
            if key in ours or any(p.get("head") == position["head"] for p in ours.values()):
                raise CommandError(f"{name} overlaps another model: both have read {key}.")
            continue
        known = ours.setdefault(key, {**position, "offsets": {}})
        if known["topic_id"] != position["topic_id"]:
            raise CommandError(f"{name} read another {key}: the topic was recreated in between.")
        if both := sorted(known["offsets"].keys() & position["offsets"].keys()):
            raise CommandError(
                f"{name} overlaps another model: both have read {key}, partition {', '.join(both)}."
            )
        known["offsets"].update(position["offsets"])
    ours.update({key: position for key, position in theirs.items() if "offsets" not in position})
