"""Which labels become classes, and under which names."""

import copy
from collections.abc import Iterable
from typing import Self

from ..errors import Rejection
from ..settings.groups import Rules
from . import fields

# A batch is parsed before it is learned, and a correction in it may free a class's slot for a later
# event. So parsing lets this many more classes through, and learning applies the limit exactly.
_PROVISIONAL = 8
_MOST_LABELS = 2**16 - 1  # in a model's life: the id history numbers them in 16 bits
_MOST_SPELLINGS = 10_000

DROPPED = ""  # stands in `Classes.labels` where the class was dropped


class Classes:
    """The labels that a stream has used, numbered by first sight, and the rules for new ones."""

    def __init__(self, rules: Rules, labels: Iterable[str] = (), provisional: bool = False) -> None:
        self.labels = list(labels)  # the class of each number; after a merge, two share one
        self.numbers: dict[str, int] = {}
        self.renamed: dict[str, str | None] = {}  # former names, and None for a dropped class
        self.spellings: dict[object, str] = {}  # how labels that passed were written
        self.limit = rules.max_classes
        self._spare = _PROVISIONAL if provisional else 0
        self._allowed = {fields.read_label(label) for label in rules.labels or ()}
        self._renumber()
        self._in_use = set(self.numbers)

    def admit(self, value: object) -> str:
        """The class of an event's label. A dropped class passes: the learner deals with it."""
        spelled = fields.read_label(value)
        if spelled is None:
            raise Rejection("no_label", "the label is missing or empty")
        label = self.renamed.get(spelled) or spelled
        if not self.is_dropped(label):
            if self._allowed and label not in self._allowed:
                raise Rejection("label_not_allowed", f"the label {label!r} is not among --labels")
            if label not in self._in_use and len(self._in_use) >= self.limit + self._spare:
                raise self.too_many(label)
            if label not in self.numbers and len(self.labels) >= _MOST_LABELS:
                raise Rejection("too_many_classes", f"{_MOST_LABELS:,} labels have been used")
            self.use(label)
        cacheable = type(value) in (str, int) and len(str(value)) < 200
        if cacheable and len(self.spellings) < _MOST_SPELLINGS:
            self.spellings[value] = label
        return label

    def check(self, value: object) -> str:
        """The class that this label would be learned as, or a Rejection. Changes nothing."""
        trial = self.copy()
        label = trial.admit(value)
        if self.is_dropped(label):
            raise Rejection("label_not_allowed", f"the class {label!r} was dropped")
        return label

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.labels, twin.numbers, twin.spellings = list(self.labels), dict(self.numbers), {}
        twin._in_use, twin._spare = set(self._in_use), 0
        return twin

    def use(self, label: str) -> None:
        self._in_use.add(label)
        if label not in self.numbers:
            self.numbers[label] = len(self.labels)
            self.labels.append(label)

    def keep_only(self, held: Iterable[str]) -> None:
        """Free the slots of classes that hold no example."""
        before, self._in_use = self._in_use, set(held)
        if not before <= self._in_use:
            self.spellings.clear()

    def too_many(self, label: str) -> Rejection:
        return Rejection("too_many_classes", f"{label!r} would be class {self.limit + 1}")

    def is_dropped(self, label: str | None) -> bool:
        return label is not None and self.renamed.get(label, label) is None

    def redirect(self, old: str, new: str | None) -> None:
        """Take later events of `old` as `new`; with None, pass them over."""
        self.renamed = {name: new if to == old else to for name, to in self.renamed.items()}
        self.renamed[old] = new
        if new is not None:
            self.renamed[new] = new  # its own name again, if it had been renamed or dropped
        if old in self._allowed and new:
            self._allowed.add(new)
        self.spellings.clear()

    def relabel(self, old: str, new: str | None) -> None:
        """Give the examples numbered as `old` another class."""
        self.labels = [(new or DROPPED) if label == old else label for label in self.labels]
        self._renumber()

    def _renumber(self) -> None:
        numbered = reversed(list(enumerate(self.labels)))
        self.numbers = {label: number for number, label in numbered if label != DROPPED}
