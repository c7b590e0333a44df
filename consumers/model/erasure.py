"""Takes posts out of every snapshot in a folder."""

from collections.abc import Iterator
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
    doubtful: int  # posts that were not found, and may still be counted
    shared: int  # posts that were removed, but whose text other examples seem to have too


def erase_from_snapshots(folder: FolderWriter, posts: list[Post]) -> Erased:
    """Rewrites each generation, and adds one, so that running labellers load the result."""
    newest = folder.newest()
    if newest is None:
        raise CommandError(f"There is no snapshot in {folder.path}.")
    learner = Learner.restore(newest)
    found = _remove(learner, posts)
    doubtful = _doubtful(learner, [post for post in posts if post not in found])
    shared = sum(learner.model.has_counts_of(text) for _, text in found)
    _bar(learner, posts, found)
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
        _bar(earlier, posts, found)
        folder.replace(generation, earlier.snapshot(generation.number, earlier.checkpoint.written))
    remove_unfinished_snapshots(folder.path)
    kept, sources = len(generations(folder.path)), list(learner.checkpoint.positions)
    return Erased(len(found), kept, sources, doubtful, shared)


def _remove(learner: Learner, posts: list[Post]) -> set[Post]:
    """Unlearn every copy of each, true or weak, with its id or without. Returns those it knew."""
    history = learner.history
    known = {post for post in posts if any(e.copies != BARRED for e, _ in _entries(learner, post))}
    for post in known:
        # Looked up anew each time, as a merge can leave one entry behind another.
        while counted := [
            (entry, weak) for entry, weak in _entries(learner, post) if entry.counted
        ]:
            entry, weak = counted[0]
            time = history.ledger.remove_copy(entry.key, None)
            learner.model.unlearn_admitted(post[1], entry.label, time, weak=weak)
    return known


def _entries(learner: Learner, post: Post) -> Iterator[tuple[Entry, bool]]:
    """Each with whether it is weak."""
    history, (identity, text) = learner.history, post
    for each in {identity, None}:
        yield from ((entry, False) for entry in history.matches(each, text, None))
        if weak := history.get(history.weak_key(each, text)):
            yield weak, True


def _bar(learner: Learner, posts: list[Post], found: set[Post]) -> None:
    """The training stream still holds the posts, and a replay must not bring them back."""
    history, learner.checkpoint.has_erasures = learner.history, True
    for identity, text in posts:
        mark = ERASED if (identity, text) in found else BARRED
        if identity:
            history.put(Entry(history.key(identity, text, None), 0, 0, DROPPED, mark))
        history.put(Entry(history.weak_key(None, text), 0, 0, DROPPED, mark))


def _doubtful(learner: Learner, missing: list[Post]) -> int:
    """How many posts that the id history lacks may be in the counts all the same.

    They may be older than the history, or have been learned under another id.
    """
    model = learner.model
    tracked = learner.history.ledger.entries()["copies"].clip(0).sum()
    if learner.history.start or tracked < (model.class_counts + model.weak_counts).total():
        return len(missing)
    return sum(model.has_counts_of(text) for _, text in missing)
