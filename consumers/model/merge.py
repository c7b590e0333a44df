"""Adding up the models of trainers that read different input."""

import logging

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from stream_nb import DamagedSnapshotError
from stream_nb.internals import HAS_ID, Snapshot

from ..errors import CommandError
from ..streams.files.position import FilePosition
from ..streams.kafka.position import TopicPosition
from .checkpoint import Checkpoint
from .learner import Learner
from .store import FolderWriter

log = logging.getLogger("stream_nb")


def merge_models(parts: list[tuple[str, Snapshot]], folder: FolderWriter) -> Learner:
    """Write the sum of models that read different input, with all their positions."""
    try:
        occupied = folder.newest() is not None
    except DamagedSnapshotError:
        occupied = True
    if occupied:
        raise CommandError(f"{folder.path} already holds a model; merge into a new folder.")
    learners = [(name, Learner.restore(snapshot)) for name, snapshot in parts]
    first_name, first = learners[0]
    checkpoint = _merged_checkpoint(learners)
    histories = [_renumbered(learner, checkpoint.classes) for _, learner in learners]
    for name, learner in learners[1:]:
        if differences := first.model.recipe.differences(learner.model.recipe):
            raise CommandError(f"{first_name} and {name} have different settings ({differences}).")
        first.model.merge(learner.model)
    merged = Learner(first.model, checkpoint, _combined(np.concatenate(histories)))
    folder.write(merged.snapshot(folder.next_generation()))
    return merged


def _merged_checkpoint(learners: list[tuple[str, Learner]]) -> Checkpoint:
    (first_name, first), *rest = learners
    ours = first.checkpoint
    merged = Checkpoint(
        identity=None if rest else ours.identity,  # a sum is a new model; its trainer names it
        class_changes=ours.class_changes,
        reading=ours.reading,
        rules=ours.rules,
    )
    for name, learner in learners:
        theirs, others = learner.checkpoint, dict(merged.positions)
        if theirs.class_changes != ours.class_changes:
            raise CommandError(
                f"The classes of {first_name} and {name} were changed in different ways. Make "
                "the same changes in both with: stream-nb classes"
            )
        for key, position in theirs.positions.items():
            assert isinstance(position, FilePosition | TopicPosition)
            merged.positions[key] = position.merged_with(others, key, name)
        # The merged id history starts anew, so a file that had left one is before its start.
        for key, file in theirs.files.items():
            lost = file.first_entry < theirs.history_start
            merged.files[key] = structs.replace(file, first_entry=-1 if lost else 0)
        merged.has_erasures |= theirs.has_erasures
        merged.readings |= theirs.readings
        merged.messages += theirs.messages
        merged.rollbacks = max(merged.rollbacks, theirs.rollbacks)
        merged.classes = list(dict.fromkeys(merged.classes + learner.classes.labels))
        merged.rules = structs.replace(
            merged.rules, history=max(merged.rules.history, theirs.rules.history)
        )
    return merged


def _renumbered(learner: Learner, classes: list[str]) -> NDArray[np.void]:
    """A model's id history, with its labels numbered as in `classes`."""
    ring = learner.history.ledger.entries()
    entries: NDArray[np.void] = ring[ring["key"] != 0]
    numbers = np.array([classes.index(label) for label in learner.classes.labels] or [0], np.uint32)
    entries["label"] = numbers[entries["label"]]
    entries["overruled"] = np.append(0, numbers + 1)[entries["overruled"]]
    return entries


def _combined(entries: NDArray[np.void]) -> NDArray[np.void]:
    """Without the tombstones of examples that another model counts, which would hide them."""
    counted, keys = entries["copies"] > 0, entries["key"]
    with_id = keys[keys & HAS_ID != 0]
    if shared := len(with_id) - len(np.unique(with_id)):
        log.warning(
            "%d examples (the same id and text) have events in more than one of these models. They "
            "count once for each, whatever the others corrected or forgot. Divide the input by id "
            "to avoid that.", shared,
        )  # fmt: skip
    kept: NDArray[np.void] = entries[counted | ~np.isin(keys, keys[counted])]
    return kept
