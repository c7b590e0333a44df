"""Weka's ARFF: a line of the attributes' names, and then a line for each instance."""

import re
from collections.abc import Iterator

from ...errors import CommandError
from .cells import cell_lines
from .lines import Lines

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)", re.IGNORECASE)
_START = re.compile(r"(?:\s*+%.*+)*+\s*@relation\s.*+(?:\s*+%.*+)*+\s*@attribute\s", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def starts_arff(start: str) -> bool:
    return _START.match(start.replace("\r", "\n")) is not None


def arff_lines(source: Lines) -> Iterator[list[str]]:
    names: list[str] = []
    in_data = False
    while source.waiting or not source.ended:
        source.fill(1)
        rows = []
        for line in map(str.strip, source.take(len(source.waiting))):
            if not line or line.startswith("%"):
                continue
            if in_data and line.startswith("{"):
                raise CommandError(
                    f"{source.file.name} is sparse ARFF, which holds counts and not texts. Use "
                    "the file that it was made from, or Weka's SparseToNonSparse filter."
                )
            if in_data:
                rows.append(list(map(_unquoted, _VALUE.findall(line))))
            elif attribute := _ATTRIBUTE.match(line):
                names.append(_unquoted(attribute[1]).strip("@"))  # Weka's own name is @@class@@
            elif line.lower() == "@data":
                in_data = True
                rows.append(names)
        if rows:
            yield cell_lines(rows)


def _unquoted(value: str) -> str:
    if re.fullmatch(_QUOTED, value):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return "" if value.strip() == "?" else value
