"""What a snapshot holds, for `inspect` and `export`."""

import csv
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from stream_nb import SnapshotError
from stream_nb.internals import KINDS, Snapshot, State, StreamModel, generations

from ..streams.files.cells import spreadsheet_cell
from .checkpoint import Checkpoint


def overview(snapshot: Snapshot, folder: Path, top: int) -> dict[str, Any]:
    if snapshot.model != "TextClassifier":
        raise SnapshotError(f"the snapshot holds a {snapshot.model}, not a TextClassifier")
    state, checkpoint = snapshot.state, Checkpoint.of(snapshot)
    examples = dict(zip(state.labels, map(int, state.classes["examples"]), strict=True))
    return {
        "events": sum(examples.values()),
        "classes": dict(sorted(examples.items(), key=lambda item: str(item[0]))),
        "features": len(state.counts),
        "evicted": state.evicted,
        "digest": state.digest(),
        "generation": checkpoint.generation,
        "settings": asdict(StreamModel(**snapshot.parameters).recipe),
        "top_features": state.telling_words(top),
        "positions": checkpoint.as_json()["positions"],
        "snapshots": [
            {"generation": g.number, "written": g.written.isoformat(), "bytes": size}
            for g in generations(folder)
            if (size := _size(g.path))
        ],
    }


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # a running trainer has just pruned it
        return 0


def write_counts(state: State, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(["kind", "feature", *map(spreadsheet_cell, state.labels)])
    for name, row in zip(state.features(), state.present_counts(), strict=True):
        counts = [int(count) if count.is_integer() else count for count in row.tolist()]
        writer.writerow([KINDS[name[0]], spreadsheet_cell(name[1:]), *counts])
