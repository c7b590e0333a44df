"""Runs a command's work with a progress bar, if standard error is a terminal, and sums it up."""

import gc
import sys
import time
from collections.abc import Callable

from ..configuration import Configuration
from ..daemon import supervise
from ..logs import printable
from ..programs import Program
from ..settings import Logging
from ..status import Status

_FEWEST_SCORED = 100  # training events that make an accuracy worth reporting


def execute(config: Configuration, work: Callable[[Program], object], bar: bool = True) -> str:
    """Returns what was done, as in "Learned 14,485, rejected 2 in 0.4 s"."""
    status, started = Status(), time.monotonic()

    def run() -> None:
        with Program(config, status) as program:
            work(program)

    # A batch makes thousands of short-lived objects, and none of them in a cycle.
    gc.freeze()
    gc.set_threshold(50_000)
    if bar and sys.stderr.isatty() and config.get(Logging).log_format == "text":
        _with_bar(run, status)
    else:
        supervise(run, status, lambda: None)
    summary = f"{tally(status)} in {time.monotonic() - started:.1f} s"
    recent = status.recent_report()
    # At the end of a file that is sorted by label, any model looks perfect.
    mixed = recent["majority_baseline"] < 1 and not recent["sorted_by_label"]
    if recent["examples"] >= _FEWEST_SCORED and mixed:
        summary += f"; accuracy {recent['accuracy']:.1%} on the last {recent['examples']:,}"
    return summary


def _with_bar(run: Callable[[], None], status: Status) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Starting", total=None)

        def tick() -> None:
            source = status.sources.get("posts") or status.sources.get("training")
            backlog = source.backlog if source else None
            total = sum(backlog) if backlog and source and not source.endless else None
            done = backlog[0] if backlog else 0
            progress.update(task, description=tally(status), total=total or None, completed=done)

        supervise(run, status, tick)


def tally(status: Status) -> str:
    reasons = {reason: 0 for _, reason in status.rejected.copy()}
    for (_, reason), count in status.rejected.copy().items():
        reasons[reason] += count
    parts = [
        _part("labelled", status.labelled.copy()),
        _part("abstained on", status.abstained.copy()),
        *(f"{name.replace('_', ' ')} {n:,}" for name, n in status.outcomes.copy().items() if n),
        f"skipped {status.skipped.copy().total():,}" if status.skipped else "",
        _part("rejected", reasons),
    ]
    text = ", ".join(filter(None, parts)) or "nothing new"
    return printable(text[0].upper() + text[1:])


def _part(verb: str, counts: dict[str, int]) -> str:
    largest = sorted(counts.items(), key=lambda item: -item[1])
    details = [f"{name[:30]}: {count:,}" for name, count in largest[:5]]
    details += ["..."] if len(counts) > 5 else []
    return f"{verb} {sum(counts.values()):,} ({', '.join(details)})" if counts else ""
