"""Which labels become classes."""

from typing import Any

from ..errors import Rejection
from ..settings.groups import Rules
from . import fields


class Classes:
    """The labels that a stream has used, numbered by first sight, and the rules for new ones."""

    def __init__(self, rules: Rules, labels: list[str] | None = None) -> None:
        self.labels = list(labels or [])
        self.numbers = {label: number for number, label in enumerate(self.labels)}
        self.spellings: dict[Any, str] = {}  # how labels that passed were written
        self._most = rules.max_classes
        self._allowed = rules.labels and {fields.read_label(label) for label in rules.labels}

    def admit(self, value: Any) -> str:
        label = fields.read_label(value)
        if label is None:
            raise Rejection("no_label", "the label is missing or empty")
        if self._allowed and label not in self._allowed:
            raise Rejection("label_not_allowed", f"the label {label!r} is not among --labels")
        if label not in self.numbers:
            if len(self.labels) >= self._most:
                raise Rejection("too_many_classes", f"{label!r} would be class {self._most + 1}")
            self.numbers[label] = len(self.labels)
            self.labels.append(label)
        if type(value) in (str, int) and len(str(value)) < 200 and len(self.spellings) < 10_000:
            self.spellings[value] = label
        return label
