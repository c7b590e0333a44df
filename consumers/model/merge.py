"""Adding up the models of trainers that read different input."""

import logging

import numpy as np
from msgspec import structs

from stream_nb import DamagedSnapshotError
from stream_nb.internals import HAS_ID, Snapshot

from ..errors import CommandError
from ..streams.files.position import FilePosition
from ..streams.kafka.position import TopicPosition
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
    checkpoint = structs.replace(first.checkpoint, positions={}, messages=0, classes=[])
    ledgers = []
    for name, learner in learners:
        others = dict(checkpoint.positions)
        for key, position in learner.checkpoint.positions.items():
            assert isinstance(position, FilePosition | TopicPosition)
            checkpoint.positions[key] = position.merged_with(others, key, name)
        checkpoint.messages += learner.checkpoint.messages
        checkpoint.rollbacks = max(checkpoint.rollbacks, learner.checkpoint.rollbacks)
        checkpoint.classes = list(dict.fromkeys(checkpoint.classes + learner.classes.labels))
        if differences := first.model.recipe.differences(learner.model.recipe):
            raise CommandError(f"{first_name} and {name} have different settings ({differences}).")
        entries = learner.ledger.entries()
        numbers = np.array([checkpoint.classes.index(c) for c in learner.classes.labels], np.uint32)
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
    merged = Learner(first.model, checkpoint, entries)
    folder.write(merged.snapshot(folder.next_generation()))
    return merged
