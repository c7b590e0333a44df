"""Which field of a JSON object plays which role: the one that a flag names, else a usual one."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, Generic, TypeVar

from ..settings.groups import Reading
from . import fields
from .decoders.keys import is_record_field
from .fields import Document

Shape = tuple[str, ...]  # an object's keys, in their order
T = TypeVar("T")

_MOST_KEPT = 500_000  # characters of keys


class ByShape(dict[Shape, T], Generic[T]):
    """Works a thing out once for each shape. A stream has few, but nothing bounds their number."""

    def __init__(self, work_out: Callable[[Shape], T]) -> None:
        self._work_out, self._size = work_out, 0

    def __missing__(self, shape: Shape) -> T:
        if self._size > _MOST_KEPT:
            self.clear()
            self._size = 0
        self._size += 100 + sum(map(len, shape)) + len(shape)
        self[shape] = result = self._work_out(shape)
        return result


class Picker:
    def __init__(self, reading: Reading, roles: tuple[str, ...]) -> None:
        self.roles = roles
        flags = {role: getattr(reading, f"{role}_field", None) for role in roles}
        self._flags: dict[str, str] = {role: path for role, path in flags.items() if path}
        self.record_fields = {r: path for r, path in self._flags.items() if is_record_field(path)}
        self._names = ByShape(self._choose)

    def flag(self, role: str) -> str | None:
        return self._flags.get(role)

    def has(self, role: str, document: Document) -> bool:
        """Whether it has a field for the role, even a null one."""
        if path := self.flag(role):
            last = fields.simplify(path.rpartition(".")[2])
            named = any(fields.simplify(key) == last for key in document)
            return named or fields.at_path(document, path) is not None
        if role in self.roles:
            return role in self._names[tuple(document)]
        return bool(fields.usual(role, document))

    def pick(self, role: str, *documents: Document) -> Any:
        """From the first of the documents that has a value for it."""
        path = self.flag(role)
        for document in documents:
            if name := self._names[tuple(document)].get(role):
                value = document[name]
            else:
                value = fields.at_path(document, path) if path else None
            if value is not None:
                return value
        return None

    def pick_all(self, *documents: Document) -> dict[str, Any]:
        return {role: self.pick(role, *documents) for role in self.roles}

    def complete(self, values: dict[str, Any], *documents: Document) -> list[Any]:
        """A value for each role: by its flag, else from `values`, else by its usual names."""
        row = [None if role in self._flags else values.get(role) for role in self.roles]
        for document in documents:
            names = self._names[tuple(document)]
            for at, role in enumerate(self.roles):
                if row[at] is None:
                    if role in names:
                        row[at] = document[names[role]]
                    elif role in self._flags:
                        row[at] = fields.at_path(document, self._flags[role])
        return row

    def columns(self, shape: Shape, documents: list[Document]) -> list[list[Any]]:
        """Each role's values in documents of one shape."""
        names, columns = self._names[shape], []
        for role in self.roles:
            if role in names:
                columns.append(list(map(itemgetter(names[role]), documents)))
            elif role in self._flags and role not in self.record_fields:
                columns.append(_at_path(documents, self._flags[role]))
            else:
                columns.append([None] * len(documents))
        return columns

    def describe(self, document: Document, decided: dict[str, Any]) -> list[str]:
        """The fields for text, label and id, unless a recogniser `decided` otherwise."""
        names, parts = self._names[tuple(document)], []
        for role in ("text", "label", "id"):
            if path := self.flag(role):
                parts.append(f"the {role} is {path!r}")
            elif role in names and decided.get(role) in (None, document[names[role]]):
                others = [repr(n[:40]) for n in fields.usual(role, document) if n != names[role]]
                choice = f" (or {', '.join(others)}, with --{role}-field)" if others else ""
                parts.append(f"the {role} is {names[role][:40]!r}{choice}")
        return parts

    def _choose(self, shape: Shape) -> dict[str, str]:
        """The key of each role that has one. A dotted path has none."""
        names = {}
        for role in self.roles:
            if path := self.flag(role):
                alike = [key for key in shape if fields.simplify(key) == fields.simplify(path)]
                found = [path] if path in shape else alike
            else:  # of `Text` and `text`, the second
                found = fields.usual(role, sorted(shape, key=lambda key: key != "text"))
            if found:
                names[role] = found[0]
        return names


def _at_path(documents: list[Document], path: str) -> list[Any]:
    values: list[Any] = documents
    try:
        for key in path.split("."):
            values = list(map(itemgetter(key), values))
    except (KeyError, TypeError):  # a list, another spelling, or a field that some lack
        return [fields.at_path(document, path) for document in documents]
    return values
