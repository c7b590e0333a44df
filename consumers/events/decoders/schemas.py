"""A schema as a registry gives it."""

from collections.abc import Iterator
from typing import NamedTuple


class Schema(NamedTuple):
    kind: str  # AVRO, PROTOBUF or JSON
    text: str
    references: dict[str, "Schema"]  # by the name under which this one knows them

    def dependencies(self) -> Iterator[tuple[str, "Schema"]]:
        """All that it refers to, directly or not, each once and after what it needs itself."""
        found: dict[str, Schema] = {}
        for name, referenced in self.references.items():
            found.update(referenced.dependencies())
            found[name] = referenced
        return iter(found.items())
