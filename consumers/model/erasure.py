"""Takes posts out of every snapshot in a folder."""

from dataclasses import dataclass

from stream_nb import DamagedSnapshotError
from stream_nb.internals import generations, remove_unfinished_snapshots

from ..errors import CommandError
from ..events.classes import DROPPED
from .id_history import BARRED, ERASED, Entry
from .learner import Learner
from .store import FolderWriter

Post = tuple[str | None, str]  # its id and text


@dataclass(frozen=True)
class Erased:
    found: int  # posts that some snapshot knew
    snapshots: int
    sources: list[str]
    out_of_reach: bool  # some were not found, and may have left the id history


def erase_from_snapshots(folder: FolderWriter, posts: list[Post]) -> Erased:
    """Rewrites each generation, and adds one, so that running labellers load the result."""
    newest = folder.newest()
    if newest is None:
        raise CommandError(f"There is no snapshot in {folder.path}.")
    learner = Learner.restore(newest)
    classes = [*learner.classes.numbers, *learner.classes.renamed]
    found = _remove(learner, posts)
    _bar(learner, posts, found, classes)
    learner.checkpoint.rollbacks += 1
    learner.model.finish_calibration()
    older = generations(folder.path)
    folder.write(learner.snapshot(folder.next_generation()))
    for generation in older:
        try:
            earlier = Learner.restore(generation.read())
        except DamagedSnapshotError:  # of no use to anyone, yet it may hold the texts
            generation.path.unlink()
            continue
        found |= _remove(earlier, posts)
        _bar(earlier, posts, found, classes)
        folder.replace(generation, earlier.snapshot(generation.number, earlier.checkpoint.written))
    remove_unfinished_snapshots(folder.path)
    out_of_reach = len(found) < len(posts) and learner.history.start > 0
    kept, sources = len(generations(folder.path)), list(learner.checkpoint.positions)
    return Erased(len(found), kept, sources, out_of_reach)


def _remove(learner: Learner, posts: list[Post]) -> set[Post]:
    """Unlearn every copy of each, true or weak, with its id or without. Returns those it knew."""
    history, known = learner.history, set()
    for post in posts:
        identity, text = post
        for each in {identity, None}:
            weak = history.get(history.weak_key(each, text))
            for entry in [*history.matches(each, text, None), *filter(None, [weak])]:
                if entry.copies != BARRED:
                    known.add(post)
                for _ in range(entry.copies):
                    time = history.ledger.remove_copy(entry.key, None)
                    learner.model.unlearn_admitted(text, entry.label, time, weak=entry is weak)
    return known


def _bar(learner: Learner, posts: list[Post], found: set[Post], classes: list[str]) -> None:
    """The training stream still holds the posts, and a replay must not bring them back."""
    history = learner.history
    for identity, text in posts:
        keys = {history.weak_key(identity, text), history.weak_key(None, text)}
        keys |= {history.key(each, text, label) for each in (identity, None) for label in classes}
        mark = ERASED if (identity, text) in found else BARRED
        for key in keys:
            history.put(Entry(key, 0, 0, DROPPED, mark))
