"""`--to` with {label}: one topic or file for each label."""

import hashlib
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import CommandError
from .addresses import Address, parse_address
from .files.address import FileAddress
from .kafka.address import TopicAddress
from .protocols import Sink
from .records import Origins

PLACEHOLDER = "{label}"
UNLABELLED = "unlabelled"

_LONGEST = 100  # bytes of a name: a file's may have 255 in all, and a topic's 249
_TOPIC_NAME = re.compile(r"[A-Za-z0-9_-][A-Za-z0-9_.-]*")
_NUMBER = re.compile(r"[+-]?\d+\.\d+")


@dataclass(frozen=True)
class Template:
    """An address with {label} in it."""

    text: str

    def __post_init__(self) -> None:
        one, another = self.address("a"), self.address("b")
        if isinstance(one, TopicAddress) and isinstance(another, TopicAddress):
            if one.servers != another.servers:
                raise CommandError(f"In {self.text}, {PLACEHOLDER} belongs in the topic's name.")
        elif isinstance(one, FileAddress) and not self.folder.is_dir():
            raise CommandError(f"Cannot write to {self.text}: its folder does not exist.")

    @property
    def sample(self) -> Address:
        """One of its addresses, to tell their kind by."""
        return self._filled(UNLABELLED)

    @property
    def folder(self) -> Path:
        """For files, the folder that holds them all."""
        return Path(self.text.partition(PLACEHOLDER)[0] + "x").parent

    def address(self, label: str | None) -> Address:
        if label is None:
            return self.sample
        is_safe = _fits_topic if isinstance(self.sample, TopicAddress) else _fits_file
        usable = is_safe(label) and len(label.encode()) <= _LONGEST
        if usable and label.casefold() != UNLABELLED:
            return self._filled(label)
        # The hash keeps apart the labels that differ only in what is left out.
        readable = "-".join(re.findall(r"[A-Za-z0-9]+", label))[:40] or "label"
        return self._filled(f"{readable}-{hashlib.sha256(label.encode()).hexdigest()[:8]}")

    def _filled(self, name: str) -> Address:
        return parse_address(self.text.replace(PLACEHOLDER, name))


def _fits_topic(label: str) -> bool:
    return bool(_TOPIC_NAME.fullmatch(label))


def _fits_file(label: str) -> bool:
    """Words of any script, or a number. Any other dot could be an extension, or lead upwards."""
    if _NUMBER.fullmatch(label):
        return True
    others = [char for char in label if unicodedata.category(char)[0] not in "LMN"]
    return len(others) < len(label) and set(others) <= set(" _+-") and label == label.strip()


class Router:
    """Opens each label's sink when the label first occurs. It may not be one of `in_use`."""

    def __init__(
        self, template: Template, open_sink: Callable[[Address], Sink], in_use: Iterable[Address]
    ) -> None:
        self._template, self._open_sink = template, open_sink
        self._in_use: set[Hashable] = {address.identity for address in in_use}
        self._sinks: dict[str | None, Sink] = {}
        self._labels: dict[str, str | None] = {}  # by address

    def write(
        self, labels: Iterable[str | None], records: Sequence[object], origins: Origins
    ) -> None:
        groups: dict[str | None, list[int]] = defaultdict(list)
        for index, label in enumerate(labels):
            groups[label].append(index)
        # All are opened first, so that a missing topic does not leave half a batch written.
        sinks = [self.sink(label) for label in groups]
        for sink, indexes in zip(sinks, groups.values(), strict=True):
            own = Origins(origins.batch, [origins.indexes[index] for index in indexes])
            sink.write([records[index] for index in indexes], own)

    def flush(self) -> None:
        for sink in self._sinks.values():
            sink.flush()

    def open_existing(self, labels: Iterable[str]) -> None:
        """Take up the files of an earlier run, lest one that gets no post now keep its old ones."""
        for label in (*labels, None):
            path = self._template.address(label).identity
            if isinstance(path, Path) and path.is_file() and path not in self._in_use:
                self.sink(label)

    def sink(self, label: str | None) -> Sink:
        if label not in self._sinks:
            address = self._template.address(label)
            if address.identity in self._in_use:
                raise CommandError(
                    f"Posts labelled {label or UNLABELLED!r} would be written to {address}, which "
                    "this command uses for something else. Choose another name for --to."
                )
            # On macOS, names that differ only in letter case are usually one file.
            one_case = sys.platform == "darwin" and isinstance(address, FileAddress)
            name = str(address.identity).casefold() if one_case else str(address.identity)
            if (other := self._labels.setdefault(name, label)) != label:
                raise CommandError(
                    f"The labels {other!r} and {label!r} would both be written to {address}. "
                    "Rename one with: stream-nb classes --rename OLD=NEW"
                )
            self._sinks[label] = self._open_sink(address)
        return self._sinks[label]
