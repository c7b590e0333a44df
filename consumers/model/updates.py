"""What each training event does to the counts: learn, repeat, correct or forget."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from stream_nb.internals import Guess, StreamModel

from ..errors import Rejection
from ..events.classes import DROPPED, Classes
from ..events.shapes import Events
from .checkpoint import FileMemory
from .id_history import (
    AWAITED,
    BARRED,
    ERASED,
    FORGOTTEN,
    SKIPPED,
    Entry,
    IdHistory,
    is_later,
    orders_of,
)

log = logging.getLogger("stream_nb")

# An example's label, and what was predicted just before it was learned.
Prediction = tuple[str, Guess]


@dataclass
class Applied:
    outcomes: Counter[str] = field(default_factory=Counter)
    predictions: list[Prediction] | None = None  # of the new true examples, if a list is given
    rejections: list[tuple[int, Rejection]] = field(default_factory=list)  # by record


class Update:
    """Applies one batch of events, in order. `file` is the memory of a file that is read again."""

    def __init__(
        self,
        model: StreamModel,
        history: IdHistory,
        classes: Classes,
        events: Events,
        source: str,
        file: FileMemory | None,
        has_erasures: bool,
    ) -> None:
        self._has_erasures = has_erasures
        self._model, self._history, self._classes = model, history, classes
        self._events, self._orders, self._file = events, orders_of(events, source), file
        self._timed = model.half_life is not None

    def apply(self, applied: Applied) -> None:
        events, done, count = self._events, 0, len(self._events.texts)
        plain = self._plain_events()
        while done < count:
            # Most events are new examples, and those are learned a run at a time.
            stop = self._learn_run(done, plain.index(False, done), applied) if plain[done] else done
            if stop > done:
                applied.outcomes["learned"] += stop - done
                done = stop
                continue
            try:
                with self._model.lock:  # a labeller must not find an example in neither class
                    applied.outcomes[self._apply_one(done, applied)] += 1
            except Rejection as rejection:
                applied.rejections.append((events.origins[done], rejection))
            done += 1

    def _plain_events(self) -> list[bool]:
        """Which events can only be a new example or a known one. Ends with an added False."""
        events, labels = self._events, set(self._events.labels) - {None}
        if (
            events.weak
            or self._model.weak_counts
            or len(self._held() | labels) > self._classes.limit
        ):
            return [False] * (len(events.texts) + 1)
        if self._has_erasures and None in events.ids:
            return [False] * (len(events.texts) + 1)
        if any(events.forgets) or any(map(self._classes.is_dropped, labels)):
            pairs = zip(events.forgets, map(self._classes.is_dropped, events.labels), strict=True)
            return [*(not (forget or dropped) for forget, dropped in pairs), False]
        return [True] * len(events.texts) + [False]

    def _learn_run(self, start: int, stop: int, applied: Applied) -> int:
        """Learn up to the first example that is known already, and return where that is."""
        events, ledger = self._events, self._history.ledger
        columns = events.ids, events.texts, events.labels
        stop = ledger.admit(*columns, self._classes.numbers, self._orders, self._timed, start, stop)
        if stop > start:
            times = self._model.admit_times(events.times[start:stop]) if self._timed else []
            ledger.set_times(times)
            self._count(events.texts[start:stop], events.labels[start:stop], times, applied)
        return stop

    def _apply_one(self, index: int, applied: Applied) -> str:
        events = self._events
        weak = bool(events.weak) and events.weak[index]
        if events.forgets[index]:
            return self._forget(index, weak)
        if self._classes.is_dropped(events.labels[index]):
            if events.ids[index]:  # had it come before the drop, it would have taken its example
                self._forget(index, weak, quietly=True)
            return "dropped"
        return self._learn_weak(index) if weak else self._learn(index, applied)

    def _learn(self, index: int, applied: Applied) -> str:
        events, history, order = self._events, self._history, int(self._orders[index])
        identity, text, label = events.ids[index], events.texts[index], events.labels[index]
        key = history.key(identity, text, label)
        known = history.get(key)
        if (known and self._stays_forgotten(known, index)) or (
            not identity and history.is_erased(text)
        ):
            return "repeated"
        if known and known.copies == AWAITED and is_later(known.order, order):
            history.put(known._replace(copies=FORGOTTEN))
            return "repeated"
        if known and identity and (known.counted or is_later(known.order, order)):
            return self._revise(known, index, weak=False)
        self._require_slot(label)
        self._remove_weak(identity, text)
        if identity:
            self._remove_weak(None, text)
        time = self._admit_time(index)
        if known and known.counted and known.label == label:
            history.ledger.add_copy(key, time, self._timed)
        else:
            history.put(Entry(key, time, order, label, 1))
        self._count([text], [label], [time], applied)
        return "learned"

    def _learn_weak(self, index: int) -> str:
        events, history, order = self._events, self._history, int(self._orders[index])
        identity, text, label = events.ids[index], events.texts[index], events.labels[index]
        for true in history.matches(identity, text, None):
            if true.counted or is_later(true.order, order) or self._stays_forgotten(true, index):
                return "repeated"
        key = history.weak_key(identity, text)
        known = history.get(key)
        if known and self._stays_forgotten(known, index):
            return "repeated"
        if known and (known.counted or is_later(known.order, order)):
            return self._revise(known, index, weak=True)
        self._require_slot(label)
        time = self._admit_time(index)
        history.put(Entry(key, time, order, label, 1))
        self._model.learn_admitted([text], [label], [time], weak=True)
        return "learned_weak"

    def _revise(self, known: Entry, index: int, weak: bool) -> str:
        """Another event for an example with an id. The one that was sent last decides its label."""
        text, label = self._events.texts[index], self._events.labels[index]
        order = int(self._orders[index])
        reread, overruled = self._is_reread(index), known.overruled
        if is_later(known.order, order) or (
            reread and label != known.label and label == overruled and self._first_time(known)
        ):
            return "repeated"
        if label != known.label:
            overruled = None if reread else overruled or known.label
            overruled = None if overruled == label else overruled  # it was changed back
            self._require_slot(label, vacated=known.label)
            self._model.unlearn_admitted(text, known.label, known.time, weak=weak)
            self._model.learn_admitted([text], [label], [known.time], weak=weak)
        self._history.put(
            known._replace(label=label, order=max(order, known.order), overruled=overruled)
        )
        return "repeated" if label == known.label else "corrected"

    def _forget(self, index: int, only_weak: bool, quietly: bool = False) -> str:
        events, history, order = self._events, self._history, int(self._orders[index])
        identity, text, label = events.ids[index], events.texts[index], events.labels[index]
        label = self._classes.renamed.get(label) or label
        known = None if only_weak else history.counted(identity, text, label)
        weak = history.get(history.weak_key(identity, text))
        if known is None and weak and weak.counted:
            known = weak
        if known is None:
            if order and (
                identity or label or only_weak
            ):  # its example may be in another partition
                self._await(history.weak_key(identity, text) if only_weak else None, index)
            if not (quietly or only_weak or self._is_reread(index)):
                log.warning(
                    "Nothing to forget at %s: that example was never learned, or is older than "
                    "--history.",
                    events.batch.where(events.origins[index]),
                )
            return "not_learned"
        if known.copies == 1 and is_later(known.order, order):
            return "repeated"
        if self._is_reread(index) and known.overruled == known.label and self._first_time(known):
            return "repeated"
        history.put(known._replace(order=max(order, known.order)))
        time = history.ledger.remove_copy(known.key, events.times[index] if self._timed else None)
        self._model.unlearn_admitted(text, known.label, time, weak=known is weak)
        if self._file and self._is_reread(index):
            self._file.forgotten_again.add(known.key)
        return "forgotten"

    def _await(self, key: int | None, index: int) -> None:
        """Leave a tombstone, so that the example is not learned if it turns out to be older."""
        events, order = self._events, int(self._orders[index])
        by_id = key is not None or bool(events.ids[index])
        key = key or self._history.key(events.ids[index], events.texts[index], events.labels[index])
        known = self._history.get(key)
        if known is None or known.copies in (FORGOTTEN, AWAITED, SKIPPED):
            order = max(order, known.order if known else 0)
            self._history.put(Entry(key, 0, order, DROPPED, FORGOTTEN if by_id else AWAITED))

    def _remove_weak(self, identity: str | None, text: str) -> None:
        weak = self._history.get(self._history.weak_key(identity, text))
        if weak and weak.counted:
            time = self._history.ledger.remove_copy(weak.key, None)
            self._model.unlearn_admitted(text, weak.label, time, weak=True)

    def _stays_forgotten(self, known: Entry, index: int) -> bool:
        """A new event teaches a forgotten example again, but an old row that is reread must not."""
        if known.copies in (ERASED, BARRED):
            return True
        if known.counted or not (self._file and self._is_reread(index)):
            return False
        if known.key in self._file.forgotten_again:
            return False
        if known.copies == SKIPPED and known.label != self._events.labels[index]:
            return False  # the label that was rolled back or dropped has been put right
        log.info(
            "Rows that were forgotten or rolled back stay out, as at %s. To teach one again, add "
            "it at the end of the file.", self._events.batch.where(self._events.origins[index]),
        )  # fmt: skip
        return True

    def _first_time(self, known: Entry) -> bool:
        """Only one row was overruled. A second with that label is somebody changing it back."""
        assert self._file
        first = known.key not in self._file.passed_over
        self._file.passed_over.add(known.key)
        return first

    def _is_reread(self, index: int) -> bool:
        return self._file is not None and index < self._file.rereading

    def _require_slot(self, label: str, vacated: str | None = None) -> None:
        if len(self._classes.numbers) <= self._classes.limit:
            return
        examples = self._model.class_counts + self._model.weak_counts - Counter([vacated])
        if label not in examples and len(examples) >= self._classes.limit:
            raise self._classes.too_many(label)

    def _held(self) -> set[str]:
        return {*self._model.class_counts, *self._model.weak_counts}

    def _admit_time(self, index: int) -> float:
        return self._model.admit_times([self._events.times[index]])[0] if self._timed else 0.0

    def _count(
        self, texts: list[str], labels: list[str], times: list[float], applied: Applied
    ) -> None:
        guesses: list[Guess] | None = None if applied.predictions is None else []
        self._model.learn_admitted(texts, labels, times, guesses)
        if applied.predictions is not None and guesses:
            applied.predictions.extend(zip(labels, guesses, strict=True))
