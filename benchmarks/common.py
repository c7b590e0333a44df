"""The data, the clock and the table that every benchmark uses."""

import functools
import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "stream_nb_consumers"]

_scratch = tempfile.TemporaryDirectory(prefix="stream-nb-benchmark-")
SCRATCH = Path(_scratch.name)


@functools.cache
def _streams() -> Path:
    script = ROOT.parent / "shared" / "make_streams.py"
    if not script.exists():
        sys.exit(f"The benchmarks read the public data sets through {script}, which is missing.")
    subprocess.run([sys.executable, script, SCRATCH], check=True)
    return SCRATCH


def path_of(name: str) -> Path:
    """`streams/semeval`, or `tweeteval/irony.test`."""
    return _streams() / f"{name}.jsonl"


def read(name: str) -> tuple[list[str], list[str]]:
    with path_of(name).open(encoding="utf-8") as file:
        events = [json.loads(line) for line in file]
    return [event["text"] for event in events], [event["label"] for event in events]


def write_events(path: Path, texts: Iterable[str], labels: Iterable[str] | None = None) -> Path:
    tags = iter(labels or ())
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            event = {"id": str(number), "text": text} | ({"label": next(tags)} if labels else {})
            print(json.dumps(event, ensure_ascii=False), file=file)
    return path


def stream_nb(*arguments: object, **options: Any) -> str:
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return str(done.stdout)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(
    rounds: int, trials: dict[str, Callable[[], Sequence[float]]]
) -> dict[str, list[float]]:
    """Take turns, so that a slow spell of the machine falls on every trial alike."""

    def run(trial: Callable[[], Sequence[float]]) -> Sequence[float]:
        gc.collect()  # so that none pays for the garbage of the one before
        return trial()

    results = [{name: run(trial) for name, trial in trials.items()} for _ in range(rounds)]
    return {
        name: [statistics.median(c) for c in zip(*(each[name] for each in results), strict=True)]
        for name in trials
    }


def one_core() -> None:
    """Pin this process and its children, so that no contender gains from a second thread."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [headers, ["---"] * len(headers), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


class Targets:
    """Prints each figure beside its target; the exit status says whether all were met."""

    def __init__(self) -> None:
        self._rows: list[tuple[str, str, str, str]] = []

    def at_least(self, name: str, value: float, target: float, unit: str = "×") -> None:
        self._add(name, value, f"≥ {target:g}{unit}", value >= target, unit)

    def at_most(self, name: str, value: float, target: float, unit: str = "×") -> None:
        self._add(name, value, f"≤ {target:g}{unit}", value <= target, unit)

    def _add(self, name: str, value: float, target: str, met: bool, unit: str) -> None:
        self._rows.append((name, f"{value:.3g}{unit}", target, "met" if met else "missed"))

    def finish(self) -> None:
        table(["", "measured", "target", ""], self._rows)
        sys.exit(any(row[-1] == "missed" for row in self._rows))
