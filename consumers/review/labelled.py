"""What has a label already: in the model, or on its way there through the training stream."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..events.shapes import Example
from ..model.learner import CurrentModel, Learner
from .copies import NearCopies

REMEMBERED = 10_000  # the newest true examples, and as many weak ones, are known by their text

# Seconds for which a written label counts as on its way to the model. A model that agrees at once
# may not have had the change before this one yet. One that never agrees has lost the event.
_LEAST_PENDING, _LONGEST_PENDING = 1, 600


class Label(NamedTuple):
    name: str
    weak: bool


class _Written(NamedTuple):
    label: Label | None
    time: float


class Labelled:
    """The model knows an example only by its id and text together, and only once it has read it.

    This adds the examples that were just written, and finds the newest ones by text alone.
    `read_new` gives the training stream's events since it was last called, if that can be done.
    In a `replay` every post is learned with a label of its own, so only those given here are found.
    Not for several threads at once.
    """

    def __init__(
        self,
        model: CurrentModel,
        read_new: Callable[[Learner], Iterable[Example]] = lambda learner: (),
        clock: Callable[[], float] = time.monotonic,
        replay: bool = False,
    ) -> None:
        self._replay = replay
        self._model, self._read_new, self._clock = model, read_new, clock
        self._written: dict[tuple[str | None, str], _Written] = {}
        self._true = OrderedDict[str, str | None]()  # the id of each text, the oldest first
        self._weak = OrderedDict[str, str | None]()
        self._copies: NearCopies | None = None  # of the true ones; None until it is needed
        self._filed = 0  # texts in `_copies`

    @property
    def learner(self) -> Learner:
        assert self._model.learner
        return self._model.learner

    def catch_up(self) -> None:
        for example in self._read_new(self.learner):
            self.remember(example)
            if self._written and (_id_of(example), example.text) in self._written:
                self._overrule(example)

    def note(self, examples: Iterable[Example]) -> None:
        """These have been written to the training stream."""
        for example in examples:
            self._expect(example)
            self.remember(example)

    def remember(self, example: Example) -> None:
        """From now on, know this example by its text."""
        ids, text = self._weak if example.weak else self._true, example.text
        if example.forget:
            if text in ids and ids[text] == _id_of(example):
                del ids[text]
                self._copies = self._copies if example.weak else None
            return
        if self._copies and not example.weak and text not in ids:
            self._copies.add(text)
            self._filed += 1
            if self._filed > 2 * REMEMBERED:
                self._copies = None
        ids[text] = _id_of(example)
        if len(ids) > REMEMBERED:
            ids.popitem(last=False)

    def drop_arrived(self) -> None:
        """Leave it to the model to know the written events that it has read by now."""
        now = self._clock()
        self._written = {
            key: written
            for key, written in self._written.items()
            if now - written.time
            < (_LEAST_PENDING if self._learned(*key) == written.label else _LONGEST_PENDING)
        }

    def label_of(self, identity: str | None, text: str) -> Label | None:
        written = self._written.get((identity, text))
        return written.label if written else self._learned(identity, text)

    def true_label(self, identity: str | None, text: str) -> str | None:
        label = self.label_of(identity, text)
        return label.name if label and not label.weak else None

    def copies_without_id(self, text: str) -> Counter[str]:
        """The true examples of this text that have no id, by label. Each of them counts."""
        if (label := self.true_label(None, text)) is None:
            return Counter()
        learned = self.learner.copies_without_id(text)
        return learned if label in learned else Counter([label])

    def find(self, identity: str | None, text: str) -> tuple[str | None, str] | None:
        """The id and label of a true example with this text, by preference with this id."""
        if self._replay and text not in self._true:
            return None
        for candidate in (identity, self._true.get(text), None):
            if (label := self.true_label(candidate, text)) is not None:
                return candidate, label
        return None

    def has_text(self, text: str) -> bool:
        return text in self._true

    def has_post(self, identity: str | None, text: str) -> bool:
        """Quicker than `find`, and misses only old examples that have no id."""
        if text in self._true:
            return True
        return not self._replay and identity is not None and bool(self.true_label(identity, text))

    def has_near_copy(self, text: str) -> bool:
        if self._copies is None:
            self._copies, self._filed = NearCopies(), len(self._true)
            for each in self._true:
                self._copies.add(each)
        return text in self._copies

    def texts(self) -> list[str]:
        return list(self._true)

    def examples(self, *, weak: bool) -> list[tuple[str, str]]:
        """The remembered texts with their present labels, the oldest first."""
        ids = self._weak if weak else self._true
        labels = ((text, self.label_of(identity, text)) for text, identity in ids.items())
        return [(text, label.name) for text, label in labels if label and label.weak == weak]

    def _learned(self, identity: str | None, text: str) -> Label | None:
        found = self.learner.label_of(identity, text)
        return Label(*found) if found else None

    def _overrule(self, example: Example) -> None:
        """Another writer may have had the last word, but not with a weak event."""
        if not example.weak:
            self._expect(example)

    def _expect(self, example: Example) -> None:
        label = None if example.forget else Label(str(example.label), example.weak)
        self._written[_id_of(example), example.text] = _Written(label, self._clock())


def _id_of(example: Example) -> str | None:
    return None if example.id is None else str(example.id)
