"""Checks the values of a batch's rows, a column at a time."""

from collections.abc import Callable
from typing import Any

from ..errors import Rejection
from . import fields, times
from .rows import Rows

_NOTHING = type(None)


class Columns:
    """Each method gives one column in its final form. A row with a bad value goes to `faults`, and
    its other values no longer matter. A column that is in that form already is only glanced at.
    """

    def __init__(self, rows: Rows) -> None:
        self._columns, self._documents = rows.columns, rows.documents
        self.faults: dict[int, Rejection | str] = {}  # by row: its rejection, or why it is skipped
        self.rounded_ids = 0

    def read(self, values: list[Any], read: Callable[[Any], Any]) -> list[Any]:
        faults, column = self.faults, []
        for row, value in enumerate(values):
            try:
                if isinstance(value, Rejection):
                    raise value
                column.append(None if row in faults else read(value))
            except Rejection as rejection:
                faults.setdefault(row, rejection.with_traceback(None))
                column.append(None)
        return column

    def texts(self, optional: bool) -> list[str]:
        texts = self._columns["text"]
        if _types(texts) <= {str}:
            return texts
        if optional:
            texts = ["" if text is None else text for text in texts]
        self._require("text", [row for row, text in enumerate(texts) if text is None])
        return self.read(texts, fields.read_text)

    def ids(self) -> list[str | None]:
        ids = self._columns["id"]
        kinds = _types(ids)
        if kinds <= {_NOTHING}:
            return ids
        if kinds == {int}:
            ids = list(map(str, ids))
        if kinds in ({str}, {int}) and fields.are_plain_ids(ids):
            return ids
        self.rounded_ids = sum(map(fields.is_rounded_id, ids))
        return self.read(ids, fields.read_id)

    def flags(self, role: str) -> list[bool]:
        values = self._columns[role]
        if _is_absent(values) or not any(values):
            return [False] * len(values)
        return self.read(values, lambda value: fields.read_flag(value, role))

    def times(self) -> list[float | None]:
        values = self._columns["time"]
        return values if _is_absent(values) else self.read(values, times.read_time)

    def readable_times(self) -> list[float | None]:
        """None for a time that cannot be read."""
        values = self._columns["time"]
        return values if _is_absent(values) else list(map(times.time_or_none, values))

    def times_as_written(self) -> list[Any]:
        values = self._columns["time"]
        if _is_absent(values) or _types(values) <= {_NOTHING, str, int, float}:
            return values
        return [value if isinstance(value, str | int | float) else None for value in values]

    def labels(
        self, admit: Callable[[Any], str], admitted: dict[Any, str], optional: list[bool]
    ) -> list[str | None]:
        """Call it last, so that a rejected example never opens a class. `admitted` holds the labels
        that passed before, as they were written. An `optional` label is only spelled.
        """
        values = self._columns["label"]
        # To a dict `true` and `1.0` are the key `1`, so only strings and integers are looked up.
        can_look_up = _types(values) <= {str, int}
        labels: list[str | None] = (
            list(map(admitted.get, values)) if can_look_up else [None] * len(values)
        )
        for row in [] if all(labels) and not any(optional) else range(len(values)):
            value = values[row]
            if row in self.faults:
                continue
            try:
                if isinstance(value, Rejection):
                    raise value
                if optional[row]:
                    labels[row] = fields.read_label(value)
                elif value is None:
                    self._require("label", [row])
                else:
                    known = admitted.get(value) if type(value) in (str, int) else None
                    labels[row] = known or admit(value)
            except Rejection as rejection:
                self.faults[row] = rejection.with_traceback(None)
        return labels

    def _require(self, role: str, missing: list[int]) -> None:
        for row in missing:
            document = self._documents[row]
            if isinstance(document, dict):
                names = ", ".join(name[:40] for name in list(document)[:20]) or "none"
                detail = f"it has no {role}; its fields are {names}"
            elif isinstance(document, str):
                detail = f"it is plain text, with no {role}"
            else:
                detail = f"the {role} is missing or empty"
            self.faults.setdefault(row, Rejection(f"no_{role}", detail))


def _is_absent(values: list[Any]) -> bool:
    return values == [None] * len(values)


def _types(values: list[Any]) -> set[type]:
    return set(map(type, values))
