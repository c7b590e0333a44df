"""A model with its place in the training stream. Trainer and labellers apply events with this."""

import threading
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stream_nb import DamagedSnapshotError
from stream_nb.internals import ENTRY, Snapshot, StreamModel

from ..events.classes import Classes
from ..events.fields import read_label
from ..events.parser import Parser
from ..events.shapes import Events
from ..settings.groups import Reading
from ..streams.protocols import Positions
from .checkpoint import Checkpoint, ClassChange, FileMemory
from .id_history import IdHistory
from .updates import Applied, Update


class Learner:
    def __init__(
        self, model: StreamModel, checkpoint: Checkpoint, entries: NDArray[np.void] | None = None
    ) -> None:
        self.model, self.checkpoint = model, checkpoint
        self.classes = Classes(
            checkpoint.rules, checkpoint.classes or self._held(), provisional=True
        )
        for change in checkpoint.class_changes:
            self.classes.redirect(change.old, change.new)
        self.classes.keep_only(self._held())
        self.changes = 0  # messages since the snapshot
        self.updated = checkpoint.written or time.time()
        self._entries = np.zeros(0, ENTRY) if entries is None else entries
        self._history: IdHistory | None = None
        self._building = threading.Lock()

    @classmethod
    def restore(
        cls, snapshot: Snapshot, checkpoint: Checkpoint | None = None, **parameters: Any
    ) -> Self:
        if not snapshot.stream:
            _spell_labels_as_streams_do(snapshot)
        model = StreamModel.from_snapshot(snapshot, **parameters)
        return cls(model, checkpoint or Checkpoint.of(snapshot), snapshot.ledger)

    @property
    def name(self) -> str:
        """The generation, and the training messages applied on top of it: `12` or `12+340`."""
        return f"{self.checkpoint.generation}" + (f"+{self.changes}" if self.changes else "")

    @property
    def history(self) -> IdHistory:
        """Built on first use, since most labellers never need it."""
        with self._building:
            if self._history is None:
                capacity, start = self.checkpoint.rules.history, self.checkpoint.history_start
                self._history = IdHistory(capacity, self._entries, start, self.classes)
                self._entries = np.zeros(0, ENTRY)
            return self._history

    def parser(self, forget: bool = False, reading: Reading | None = None) -> Parser:
        timed = self.model.half_life is not None
        return Parser(reading or self.checkpoint.reading, self.classes, forget=forget, timed=timed)

    def apply(
        self,
        events: Events,
        applied: Applied | None = None,
        source: str = "",
        file: FileMemory | None = None,
    ) -> Applied:
        """Apply events in order. `file` is the memory of the file that they come from."""
        applied = applied or Applied()
        if events.texts:
            erased = self.checkpoint.has_erasures
            Update(self.model, self.history, self.classes, events, source, file, erased).apply(
                applied
            )
            self.updated = time.time()
        self.classes.keep_only(self._held())
        return applied

    def advance(self, events: Events, positions: Positions) -> None:
        """Note that a batch has been applied."""
        self.checkpoint.positions.update(positions)
        self.checkpoint.messages += len(events.batch.records)
        self.changes += len(events.batch.records)

    def change_class(self, change: ClassChange) -> None:
        """Rename, merge or drop a class, in the counts and in all later events."""
        if change.old != change.new and change.old in self._held():
            if change.new is None:
                self.model.drop_class(change.old)
            else:
                self.model.rename_class(change.old, change.new)
        self.classes.relabel(change.old, change.new)
        self.classes.redirect(change.old, change.new)
        self.classes.keep_only(self._held())
        self.checkpoint.class_changes.append(change)
        self.checkpoint.rollbacks += 1

    def label_of(self, identity: str | None, text: str) -> tuple[str, bool] | None:
        """The class that this example is counted in, and whether only weakly. For any thread."""
        history = self.history
        if true := history.counted(identity, text, None):
            return true.label, False
        weak = history.get(history.weak_key(identity, text))
        return (weak.label, True) if weak and weak.counted else None

    def copies_without_id(self, text: str) -> Counter[str]:
        """How often this text is counted with no id, by class. For any thread."""
        entries = self.history.matches(None, text, None)
        return sum((Counter({entry.label: entry.copies}) for entry in entries), Counter())

    def snapshot(self, generation: int, written: float | None = None) -> Snapshot:
        """Copy the state as this generation."""
        checkpoint, self.changes = self.checkpoint, 0
        checkpoint.generation, checkpoint.written = generation, written or time.time()
        checkpoint.classes = list(self.classes.labels)
        snapshot = self.model.to_snapshot()
        snapshot.ledger = self._entries
        if self._history:
            snapshot.ledger = self._history.ledger.entries()
            checkpoint.history_start = self._history.start
        snapshot.stream = checkpoint.as_json()
        return snapshot

    def _held(self) -> list[str]:
        return list(dict.fromkeys([*self.model.class_counts, *self.model.weak_counts]))


@dataclass
class CurrentModel:
    """The model that a process answers with. A follower replaces it with each newer one."""

    learner: Learner | None = None
    caught_up: bool = False  # with the training stream, at least once


def _spell_labels_as_streams_do(snapshot: Snapshot) -> None:
    """A model saved by the library keeps its labels as given, such as `1` or `Spam`."""
    state = snapshot.state
    names = {label: read_label(label) or str(label) for label in state.labels}
    if len(set(names.values())) < len(names):
        raise DamagedSnapshotError(f"in a stream, some of the classes {state.labels} are one class")
    state.labels = list(names.values())
    state.sample = [(text, names[label], *rest) for text, label, *rest in state.sample]  # type: ignore[misc]
    if isinstance(priors := snapshot.parameters.get("priors"), dict):
        snapshot.parameters["priors"] = {read_label(label): p for label, p in priors.items()}
