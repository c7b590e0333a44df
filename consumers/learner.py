"""A model with its place in the training stream. Trainer and labellers apply events with this."""

import logging
import time
from collections import Counter
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct, field

from stream_nb import DamagedSnapshotError, TextClassifier
from stream_nb._counts import Guess
from stream_nb._kernel import ENTRY, Ledger
from stream_nb._snapshot import Snapshot

from .fields import read_label
from .messages import Events
from .parser import Classes, Parser
from .settings import Reading, Rules
from .streams import Positions

log = logging.getLogger("stream_nb")

Trial = tuple[str, Guess]  # an example's label, and what was predicted just before it was learned


class Progress(Struct):
    """A snapshot's `stream` section."""

    generation: int = 0
    written: float = 0.0
    rollbacks: int = 0
    messages: int = 0  # read from all sources; with `rollbacks` it says which snapshot is ahead
    positions: Positions = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)  # as the ledger numbers them
    # The trainer's, so that labellers read the training stream as it does.
    reading: Reading = field(default_factory=Reading)
    rules: Rules = field(default_factory=Rules)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        try:
            return msgspec.convert(snapshot.stream, cls)
        except msgspec.ValidationError as error:
            raise DamagedSnapshotError(f"the snapshot's positions are damaged: {error}") from None

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.rollbacks, self.messages, self.generation


class Learner:
    def __init__(self, model: TextClassifier, progress: Progress, entries: Any = None) -> None:
        self.model, self.progress = model, progress
        self.classes = Classes(progress.rules, progress.classes or list(map(str, model.classes_)))
        self.changes = 0  # messages since the snapshot
        self.updated = progress.written or time.time()
        self._entries = np.zeros(0, ENTRY) if entries is None else entries
        self._ledger: Ledger | None = None  # built on first use: most labellers never need it

    @classmethod
    def restore(
        cls, snapshot: Snapshot, progress: Progress | None = None, **parameters: Any
    ) -> Self:
        if not snapshot.stream:
            _spell_labels_as_streams_do(snapshot)
        model = TextClassifier._from_snapshot(snapshot, **parameters)
        return cls(model, progress or Progress.of(snapshot), snapshot.ledger)

    @property
    def name(self) -> str:
        """The generation, and the training messages applied on top of it: `12` or `12+340`."""
        return f"{self.progress.generation}" + (f"+{self.changes}" if self.changes else "")

    def parser(self, forget: bool = False) -> Parser:
        timed = self.model.half_life is not None
        return Parser(self.progress.reading, self.classes, forget=forget, timed=timed)

    def snapshot(self, generation: int) -> Snapshot:
        """Copy the state as the next generation."""
        progress = self.progress
        progress.generation, progress.written = generation, time.time()
        progress.classes, self.changes = list(self.classes.labels), 0
        snapshot = self.model._snapshot()
        snapshot.stream = msgspec.json.decode(msgspec.json.encode(progress))
        snapshot.ledger = self._ledger.entries() if self._ledger else self._entries
        return snapshot

    def advance(self, events: Events, positions: Positions) -> None:
        """Note that a batch has been applied."""
        self.progress.positions.update(positions)
        self.progress.messages += len(events.batch.records)
        self.changes += len(events.batch.records)

    def holds(self, text: str, label: str) -> bool:
        """Whether an example without an id has been learned."""
        return self.ledger.get(None, text, label) is not None

    @property
    def ledger(self) -> Ledger:
        if self._ledger is None:
            self._ledger = Ledger(self.progress.rules.history, self._entries)
            self._entries = np.zeros(0, ENTRY)
        return self._ledger

    def apply(self, events: Events, trials: list[Trial] | None = None) -> Counter[str]:
        """Apply events in order, and count what became of them."""
        outcomes: Counter[str] = Counter()
        if not events.texts:
            return outcomes
        clock, forgets = self.model._counts.clock, [*events.forgets, True]
        done, boundary = 0, -1
        while done < len(events.texts):
            if boundary < done:
                boundary = forgets.index(True, done)
            # New examples are learned in runs; with a half-life each has its own time.
            stop, moment = boundary, 0.0
            if clock and done < boundary:
                stop = done + 1
                if not (events.ids[done] and self._recall(events, done)):
                    moment = clock.admit(events.times[done])
            if (stop := self._learn(events, done, stop, moment, trials)) > done:
                outcomes["learned"] += stop - done
                done = stop
            else:
                outcomes[self._revise(events, done)] += 1
                done += 1
        self.updated = time.time()
        return outcomes

    def _learn(
        self, events: Events, start: int, stop: int, moment: float, trials: list[Trial] | None
    ) -> int:
        """Learn up to the first example that is known already, and return where that is."""
        stop = self.ledger.admit(
            events.ids, events.texts, events.labels, self.classes.numbers, moment, start, stop
        )
        if stop > start:
            labels = events.labels[start:stop]
            guesses: list[Guess] | None = None if trials is None else []
            self.model._counts.learn_many(events.texts[start:stop], labels, [moment], guesses)
            if trials is not None and guesses:
                trials.extend(zip(labels, guesses, strict=True))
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
        with self.model._counts.lock:  # a labeller must not find the example in neither class
            self.ledger.remove(events.ids[index], events.texts[index], label)
            self.model._counts.unlearn(events.texts[index], label, moment)
            if events.forgets[index]:
                return "forgotten"
            self._learn(events, index, index + 1, moment, None)
        return "corrected"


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
