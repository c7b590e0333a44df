"""What a snapshot holds, for `inspect`, `classes` and `export`."""

import csv
from dataclasses import asdict
from pathlib import Path
from typing import TextIO, TypedDict

import numpy as np

from stream_nb import SnapshotError
from stream_nb.internals import KINDS, Snapshot, State, StreamModel, generations

from ..streams.files.cells import spreadsheet_cell
from .checkpoint import Checkpoint
from .learner import Learner


class SnapshotFile(TypedDict):
    generation: int
    written: str  # ISO 8601
    bytes: int


class SnapshotOverview(TypedDict):
    """What `inspect --json` prints."""

    events: int
    classes: dict[str, int]  # examples, by class
    weak_classes: dict[str, int]
    features: int
    evicted: int
    digest: str
    identity: str | None
    generation: int
    settings: dict[str, object]
    top_features: dict[str, list[str]]
    positions: dict[str, object]
    snapshots: list[SnapshotFile]


class ClassEntry(TypedDict):
    examples: int
    weak: int
    former_names: list[str]


class ClassList(TypedDict):
    """What `classes --json` prints."""

    classes: dict[str, ClassEntry]
    dropped: list[str]


def overview(snapshot: Snapshot, folder: Path, top: int) -> SnapshotOverview:
    if snapshot.model != "TextClassifier":
        raise SnapshotError(f"the snapshot holds a {snapshot.model}, not a TextClassifier")
    state, checkpoint = snapshot.state, Checkpoint.of(snapshot)
    examples, weak = _examples(state), _examples(state.weak) if state.weak else {}
    recipe = StreamModel(**snapshot.parameters).recipe
    return {
        "events": sum(examples.values()),
        "classes": examples,
        "weak_classes": weak,
        "features": len(state.counts),
        "evicted": state.evicted,
        "digest": state.digest(),
        "identity": checkpoint.identity,
        "generation": checkpoint.generation,
        "settings": asdict(recipe) | {"features_version": state.features_version},
        "top_features": (state.weak.top_words(top) if state.weak else {}) | state.top_words(top),
        "positions": checkpoint.as_json()["positions"],
        "snapshots": [
            {"generation": g.number, "written": g.written.isoformat(), "bytes": size}
            for g in generations(folder)
            if (size := _size(g.path))
        ],
    }


def class_list(learner: Learner) -> ClassList:
    true, weak, renamed = (
        learner.model.class_counts,
        learner.model.weak_counts,
        learner.classes.renamed,
    )
    return {
        "classes": {
            label: {
                "examples": true[label],
                "weak": weak[label],
                "former_names": [old for old, new in renamed.items() if new == label != old],
            }
            for label in sorted(true | weak)
        },
        "dropped": [old for old, new in renamed.items() if new is None],
    }


def _examples(table: State) -> dict[str, int]:
    examples = zip(table.labels, map(int, table.classes["examples"]), strict=True)
    return dict(sorted(examples, key=lambda item: str(item[0])))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # a running trainer has just pruned it
        return 0


def write_counts(state: State, file: TextIO) -> int:
    """The weak table's rows follow the others, with "weak" before their kind. Returns how many."""
    writer, labels, rows = csv.writer(file), state.all_labels(), 0
    writer.writerow(["kind", "feature", *map(spreadsheet_cell, labels)])
    for prefix, table in (("", state), ("weak ", state.weak)):
        if table is None:
            continue
        counts = np.zeros((len(table.counts), len(labels)))
        counts[:, [labels.index(label) for label in table.labels]] = table.present_counts()
        for name, row in zip(table.features(), counts, strict=True):
            cells = [int(count) if count.is_integer() else count for count in row.tolist()]
            writer.writerow([prefix + KINDS[name[0]], spreadsheet_cell(name[1:]), *cells])
        rows += len(counts)
    return rows
