"""`classes --rename` and `--drop`."""

import time
from contextlib import closing
from pathlib import Path

import filelock

from stream_nb.internals import newest_snapshot

from ..errors import CommandError, Rejection
from ..events.fields import read_label
from ..model.checkpoint import ClassChange
from ..model.class_changes import ClassChanges
from ..model.learner import Learner
from ..model.store import FolderInUseError, FolderReader, FolderWriter
from ..settings.loading import suggest

_SNAPSHOT_TIMEOUT = 60  # seconds for a running trainer to write the snapshot that has the change


def change_classes(model: str, renames: list[str], drops: list[str]) -> tuple[int, Learner]:
    """Returns the generation before the change, and the model after it."""
    folder = Path(model)
    if not (folder.is_dir() and (snapshot := newest_snapshot(folder))):
        raise CommandError(f"{model} is not a trainer's folder, or has no snapshot yet.")
    log = ClassChanges(folder)
    with filelock.FileLock(folder / "class-changes.lock"):
        trial = Learner.restore(snapshot)
        before = trial.checkpoint.generation
        for change in log.pending(trial.checkpoint):
            trial.change_class(change)
        for typed in renames:
            trial.change_class(_rename(typed, trial))
        for typed in drops:
            trial.change_class(ClassChange(_existing(typed, trial), None))
        wanted = trial.checkpoint.class_changes
        log.write(wanted)
    return before, _once_applied(model, log, len(wanted))


def _once_applied(model: str, log: ClassChanges, count: int) -> Learner:
    """Apply the changes here, or wait for the trainer that holds the folder to do it."""
    deadline, reader = time.monotonic() + _SNAPSHOT_TIMEOUT, FolderReader(model)
    while time.monotonic() < deadline:
        try:
            with closing(FolderWriter(model)) as folder:
                return _apply(folder, log)
        except FolderInUseError:
            if snapshot := reader.newer():
                learner = Learner.restore(snapshot)
                if len(learner.checkpoint.class_changes) >= count:
                    return learner
            time.sleep(0.1)
    raise CommandError(
        f"The change is noted in {model}, but the trainer there has not applied it yet. "
        "It does so when it is next free, or restarted."
    )


def _apply(folder: FolderWriter, log: ClassChanges) -> Learner:
    snapshot = folder.newest()
    assert snapshot
    learner = Learner.restore(snapshot)
    if pending := log.pending(learner.checkpoint):
        for change in pending:
            learner.change_class(change)
        learner.model.finish_calibration()
        folder.write(learner.snapshot(folder.next_generation()))
    return learner


def _rename(typed: str, learner: Learner) -> ClassChange:
    # A name may hold an = itself, so take the first place that leaves a known class on the left.
    splits = [(typed[:at], typed[at + 1 :]) for at, sign in enumerate(typed) if sign == "="]
    if not splits:
        raise CommandError(f"--rename takes OLD=NEW, not {typed!r}.")
    known = (split for split in splits if _name(split[0]) in learner.model.classes_)
    old, new = map(_name, next(known, splits[0]))
    if not new:
        raise CommandError(
            f"--rename {typed}: the new name is empty. To remove a class, --drop it."
        )
    former = learner.classes.renamed.get(new, new)
    if old == new and former != new:  # lets a dropped or merged name be a class again
        return ClassChange(old, new)
    old = _existing(old, learner)
    if former not in (new, old):
        meaning = "was dropped" if former is None else f"now stands for {former!r}"
        raise CommandError(
            f"{new!r} {meaning}, and a replay could not tell its events from those of {old!r}. "
            f"Choose another name, or first free this one with: --rename {new}={new}"
        )
    return ClassChange(old, new)


def _existing(typed: str, learner: Learner) -> str:
    name, classes = _name(typed), sorted(learner.model.classes_)
    if name not in classes:
        hint = suggest(name, classes) or f"Its classes are {', '.join(classes) or 'none'}."
        raise CommandError(f"The model has no class {name!r}, so nothing was changed. {hint}")
    return name


def _name(typed: str) -> str:
    try:
        return read_label(typed) or ""
    except Rejection as rejection:
        raise CommandError(f"{typed[:120]!r} cannot name a class: {rejection.detail}.") from None
