"""A model with its place in the training stream. Trainer and labellers apply events with this."""

import logging
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stream_nb import DamagedSnapshotError
from stream_nb.internals import ENTRY, Guess, Ledger, Snapshot, StreamModel

from ..events.classes import Classes
from ..events.fields import read_label
from ..events.parser import Parser
from ..events.shapes import Events
from ..streams.protocols import Positions
from .checkpoint import Checkpoint

log = logging.getLogger("stream_nb")

# An example's label, and what was predicted just before it was learned.
Prediction = tuple[str, Guess]


class Learner:
    def __init__(self, model: StreamModel, checkpoint: Checkpoint, entries: Any = None) -> None:
        self.model, self.checkpoint = model, checkpoint
        self.classes = Classes(
            checkpoint.rules, checkpoint.classes or list(map(str, model.classes_))
        )
        self.changes = 0  # messages since the snapshot
        self.updated = checkpoint.written or time.time()
        self._entries = np.zeros(0, ENTRY) if entries is None else entries
        self._ledger: Ledger | None = None  # built on first use: most labellers never need it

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

    def parser(self, forget: bool = False) -> Parser:
        timed = self.model.half_life is not None
        return Parser(self.checkpoint.reading, self.classes, forget=forget, timed=timed)

    def snapshot(self, generation: int) -> Snapshot:
        """Copy the state as the next generation."""
        checkpoint = self.checkpoint
        checkpoint.generation, checkpoint.written = generation, time.time()
        checkpoint.classes, self.changes = list(self.classes.labels), 0
        snapshot = self.model.to_snapshot()
        snapshot.stream = checkpoint.as_json()
        snapshot.ledger = self._ledger.entries() if self._ledger else self._entries
        return snapshot

    def advance(self, events: Events, positions: Positions) -> None:
        """Note that a batch has been applied."""
        self.checkpoint.positions.update(positions)
        self.checkpoint.messages += len(events.batch.records)
        self.changes += len(events.batch.records)

    def holds(self, text: str, label: str) -> bool:
        """Whether an example without an id has been learned."""
        return self.ledger.get(None, text, label) is not None

    @property
    def ledger(self) -> Ledger:
        if self._ledger is None:
            self._ledger = Ledger(self.checkpoint.rules.history, self._entries)
            self._entries = np.zeros(0, ENTRY)
        return self._ledger

    def apply(self, events: Events, predictions: list[Prediction] | None = None) -> Counter[str]:
        """Apply events in order, and count what became of them."""
        outcomes: Counter[str] = Counter()
        if not events.texts:
            return outcomes
        timed, forgets = self.model.half_life is not None, [*events.forgets, True]
        done, boundary = 0, -1
        while done < len(events.texts):
            if boundary < done:
                boundary = forgets.index(True, done)
            # New examples are learned in runs; with a half-life each has its own time.
            stop, moment = boundary, 0.0
            if timed and done < boundary:
                stop = done + 1
                if not (events.ids[done] and self._recall(events, done)):
                    moment = self.model.admit_time(events.times[done])
            if (stop := self._learn(events, done, stop, moment, predictions)) > done:
                outcomes["learned"] += stop - done
                done = stop
            else:
                outcomes[self._revise(events, done)] += 1
                done += 1
        self.updated = time.time()
        return outcomes

    def _learn(
        self,
        events: Events,
        start: int,
        stop: int,
        moment: float,
        predictions: list[Prediction] | None,
    ) -> int:
        """Learn up to the first example that is known already, and return where that is."""
        stop = self.ledger.admit(
            events.ids, events.texts, events.labels, self.classes.numbers, moment, start, stop
        )
        if stop > start:
            labels = events.labels[start:stop]
            guesses: list[Guess] | None = None if predictions is None else []
            self.model.learn_admitted(events.texts[start:stop], labels, [moment], guesses)
            if predictions is not None and guesses:
                predictions.extend(zip(labels, guesses, strict=True))
        return stop

    def _recall(self, events: Events, index: int) -> tuple[str, float] | None:
        """The label and time under which an event's example was learned."""
        identity, label = events.ids[index], events.labels[index]
        for candidate in [label] if identity or label else self.classes.labels:
            if entry := self.ledger.get(identity, events.texts[index], candidate):
                return self.classes.labels[entry[0]], entry[1]
        return None

    def _revise(self, events: Events, index: int) -> str:
        """Deal with an example that is known, or is to be forgotten."""
        earlier = self._recall(events, index)
        if earlier is None:
            log.warning(
                "Nothing to forget at %s: that example was never learned, or is older than "
                "--history.",
                events.batch.where(events.origins[index]),
            )
            return "not_learned"
        label, moment = earlier
        if label == events.labels[index] and not events.forgets[index]:
            return "repeated"
        with self.model.lock:  # a labeller must not find the example in neither class
            self.ledger.remove(events.ids[index], events.texts[index], label)
            self.model.unlearn_admitted(events.texts[index], label, moment)
            if events.forgets[index]:
                return "forgotten"
            self._learn(events, index, index + 1, moment, None)
        return "corrected"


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
