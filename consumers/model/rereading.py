"""A file that no longer fits its stored position is read from its start. Is that safe?

If it has new content, as after a rotation, it is. If it is an edit of what was learned, each old
row must be recognised as a repeat. That takes an id in the row, and an entry in the id history.
"""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise

from ..errors import CommandError
from ..events.parser import Parser
from ..events.shapes import Events
from ..settings.groups import Reading, Streaming
from ..streams.files.position import FilePosition
from ..streams.files.source import FileSource
from ..streams.options import ReadOptions
from ..streams.protocols import Positions
from .checkpoint import FileMemory
from .learner import Learner

_LARGEST_SAMPLE = 64  # pairs of neighbouring texts, for each file


class RecountError(CommandError):
    """A file was edited, and reading it again would count some of its rows twice."""


@dataclass
class _Survey:
    """How a file's present rows compare with what was learned."""

    events: int = 0
    known: int = 0  # in the id history
    known_without_id: int = 0
    # Of the texts and pairs in the files' samples:
    texts: Counter[int] = field(default_factory=Counter)  # how often it holds each
    pairs: set[tuple[int, int]] = field(default_factory=set)
    strangers: set[int] = field(default_factory=set)  # those in rows that are not known

    @property
    def distinctive(self) -> set[int]:
        """A text that the file holds more than once, such as a retweet, may be in any file."""
        return {text for text, count in self.texts.items() if count == 1}

    def resembles(self, file: FileMemory) -> bool:
        """A text can recur by chance, but not beside the same neighbour, nor nearly all of them."""
        sampled, found = {text for pair in file.sample for text in pair}, self.distinctive
        same_neighbours = sum(map(found.issuperset, self.pairs.intersection(file.sample)))
        return same_neighbours >= 2 or len(sampled & found) > max(0.8 * len(sampled), 2)


def memory_of(
    learner: Learner, events: Events, positions: Positions, reading: Reading, accept_gaps: bool
) -> FileMemory | None:
    """The memory of the file that these events come from; None for any other source."""
    files = learner.checkpoint.files
    path = next((key for key, at in positions.items() if isinstance(at, FilePosition)), None)
    if path is None or not events.batch.records:
        return None
    if events.batch.rewritten:
        files[path] = _start_again(learner, path, reading, accept_gaps)
    elif path not in files:
        files[path] = _first_memory(learner, path)
    return files[path]


def _first_memory(learner: Learner, path: str) -> FileMemory:
    """A format 1 snapshot has positions but no memories. Those may be as old as the model."""
    stored = learner.checkpoint.positions.get(path)
    if isinstance(stored, FilePosition):
        return FileMemory(0, unsampled=stored.lines)
    return FileMemory(learner.history.recorded)


def remember(file: FileMemory, texts: list[str]) -> None:
    """Note that these events of the file have been applied."""
    while (file.events + len(texts)) // file.stride > _LARGEST_SAMPLE:
        file.stride, file.sample = 2 * file.stride, file.sample[::2]
    for index in range(-file.events % file.stride, len(texts), file.stride):
        pair = _checksum(texts[index - 1]) if index else file.last, _checksum(texts[index])
        if file.events + index and pair[0] != pair[1]:
            file.sample.append(pair)
    file.last = _checksum(texts[-1]) if texts else file.last
    file.events += len(texts)
    file.rereading = max(file.rereading - len(texts), 0)
    if not file.rereading:
        file.forgotten_again.clear()
        file.passed_over.clear()


def _start_again(learner: Learner, path: str, reading: Reading, accept_gaps: bool) -> FileMemory:
    history, files = learner.history, learner.checkpoint.files
    own, capacity = files.get(path) or _first_memory(learner, path), history.ledger.capacity
    survey = _survey(learner, path, reading, by_text=bool(own.unsampled))
    originals = [file for file in files.values() if survey.resembles(file)]
    comparable = min(survey.events, own.unsampled, capacity) if own.unsampled else survey.events
    if not originals and survey.known <= comparable / 2:
        return FileMemory(history.recorded, rereading=survey.events)
    first_entry = min(file.first_entry for file in originals or [own])
    needed = history.recorded - first_entry + survey.events - survey.known
    if survey.known_without_id:
        problem = "without ids its rows"
    elif first_entry < history.start or needed > capacity:
        problem = f"it reaches back past --history ({capacity:,}), so its rows"
    elif len(survey.strangers & survey.distinctive) > len(survey.distinctive) / 2:
        problem = "its ids were added, removed or renumbered, so its rows"
    else:
        return FileMemory(first_entry, rereading=survey.events)
    if accept_gaps:
        return FileMemory(history.recorded, rereading=survey.events)
    raise RecountError(
        f"{path} was edited since it was trained on, and {problem} would count twice. Undo the "
        "edit and add changes at its end, train a new --model on it, or pass --accept-gaps to "
        "count it all again."
    )


def _survey(learner: Learner, path: str, reading: Reading, by_text: bool) -> _Survey:
    """With no sample to go by, only a look `by_text` shows that rows were given ids since."""
    history, survey = learner.history, _Survey()
    pairs = {pair for file in learner.checkpoint.files.values() for pair in file.sample}
    texts = {text for pair in pairs for text in pair}
    for events in _batches(learner, path, reading):
        checksums = list(map(_checksum, events.texts))
        survey.events += len(checksums)
        survey.texts.update(filter(texts.__contains__, checksums))
        survey.pairs |= pairs.intersection(pairwise(checksums))
        for identity, text, checksum in zip(events.ids, events.texts, checksums, strict=True):
            bare = (by_text or not identity) and any(history.matches(None, text, None))
            true = bool(identity) and any(history.matches(identity, text, None))
            known = true or bare or history.get(history.weak_key(identity, text)) is not None
            survey.known += known
            if checksum in texts and not known:
                survey.strangers.add(checksum)
            survey.known_without_id += bare and not true
    return survey


def _batches(learner: Learner, path: str, reading: Reading) -> Iterator[Events]:
    parser = Parser(reading, learner.classes.copy())
    with closing(FileSource(path, ReadOptions(reading, Streaming(), labelled=True))) as source:
        while not source.caught_up:
            yield parser.parse(source.read(0)).events


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
