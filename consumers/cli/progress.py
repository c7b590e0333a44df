"""Runs a command's work with a progress bar, if standard error is a terminal, and sums it up."""

import gc
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from ..daemons.counters import Counters
from ..daemons.logs import printable
from ..daemons.process import Process
from ..daemons.threads import supervise
from ..daemons.trainer import Trainer
from ..settings.groups import Logging
from ..settings.loading import Configuration

_FEWEST_SCORED = 100  # training events that make an accuracy worth reporting


T = TypeVar("T")


def execute(
    config: Configuration, work: Callable[[Process], T], bar: bool = True
) -> tuple[str, T | None]:
    """Returns what was done, as in "Learned 14,485, rejected 2 in 0.4 s", and the work's result.

    There is no result if the work was stopped while it waited for the broker.
    """
    process, started = Process(), time.monotonic()
    results: list[T] = []
    # A batch makes thousands of short-lived objects, and none of them in a cycle.
    gc.freeze()
    gc.set_threshold(50_000)
    shown = bar and sys.stderr.isatty() and config.get(Logging).log_format == "text"
    with _progress_bar(process) if shown else nullcontext(lambda: None) as tick:
        supervise(
            lambda: results.append(work(process)),
            process.stop,
            process.health,
            tick,
            unsaved=lambda: process.counters.snapshots.unsaved_since is not None,
        )
    summary = f"{tally(process.counters)} in {time.monotonic() - started:.1f} s"
    recent = process.counters.training.recent_report(process.model.learner)
    # At the end of a file that is sorted by label, any model looks perfect.
    mixed = recent["majority_baseline"] < 1 and not recent["sorted_by_label"]
    if recent["examples"] >= _FEWEST_SCORED and mixed:
        summary += f"; accuracy {recent['accuracy']:.1%} on the last {recent['examples']:,}"
    return summary, results[0] if results else None


@contextmanager
def _progress_bar(process: Process) -> Iterator[Callable[[], None]]:
    """Yields the function that redraws it."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Starting", total=None)

        def tick() -> None:
            source = process.health.source("posts") or process.health.source("training")
            backlog = source.backlog if source and not source.endless else None
            read, waiting, _ = backlog or (0, 0, "")
            text = tally(process.counters)
            progress.update(task, description=text, total=read + waiting or None, completed=read)

        yield tick


def holdings(trainer: Trainer | None) -> str:
    """The end of a trainer's summary."""
    if trainer is None:
        return ""
    examples = trainer.learner.model.class_counts
    place = trainer.snapshots.last_path or trainer.snapshots.folder.path
    weak = trainer.learner.model.weak_counts
    beside = f" and {weak.total():,} weak ones" if weak else ""
    held = "1 example" if examples.total() == 1 else f"{examples.total():,} examples"
    classes = "1 class" if len(examples | weak) == 1 else f"{len(examples | weak)} classes"
    return f"; {place} holds {held}{beside} in {classes}"


def tally(counters: Counters) -> str:
    streams, outcomes = list(counters.reading.values()), counters.training.outcomes.copy()
    skipped = sum((Counter(stream.skipped) for stream in streams), Counter())
    unwritten = sum(stream.unwritten for stream in streams)
    parts = [
        _part("labelled", counters.labelling.labelled.copy()),
        _part("abstained on", counters.labelling.abstained.copy()),
        *(f"{name.replace('_', ' ')} {n:,}" for name, n in outcomes.items() if n),
        _part("skipped", skipped),
        _part("rejected", sum((stream.rejected.copy() for stream in streams), Counter())),
        f"could not keep {unwritten:,} dead letters" if unwritten else "",
    ]
    text = ", ".join(filter(None, parts)) or "nothing new"
    return printable(text[0].upper() + text[1:])


def _part(verb: str, counts: dict[str, int]) -> str:
    largest = sorted(counts.items(), key=lambda item: -item[1])
    details = [f"{name[:30]}: {count:,}" for name, count in largest[:5]]
    details += ["..."] if len(counts) > 5 else []
    return f"{verb} {sum(counts.values()):,} ({', '.join(details)})" if counts else ""
