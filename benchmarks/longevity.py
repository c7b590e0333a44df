"""Memory, snapshots and speed over ten million messages with ever-new words (Linux).

python benchmarks/longevity.py
"""

import json
import os
import random
import re
import statistics
import string
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from common import COMMAND, SCRATCH, Targets, read, seconds, table
from stream_nb import TextClassifier, _folder
from stream_nb_consumers.model.learner import Learner
from stream_nb_consumers.model.store import FolderReader, FolderWriter
from stream_nb_consumers.settings.groups import Training

MILLIONS = 10
FOLDER = SCRATCH / "model"
TEXTS, LABELS = read("streams/semeval")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert match
    return int(match[1]) * 1024 / 1e6


def train(targets: Targets) -> None:
    """Each tweet gets a word that no other has, and goes to a real trainer through a pipe."""
    letters, rows, spent = random.Random(0), [], [0.0]
    command = [*COMMAND, "train", "-", "--model", str(FOLDER)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as trainer:
        assert trainer.stdin
        for n in range(MILLIONS * 10**6):
            word, at = "".join(letters.choices(string.ascii_lowercase, k=9)), n % len(TEXTS)
            event = {"id": str(n), "text": f"{TEXTS[at]} {word}", "label": LABELS[at]}
            trainer.stdin.write(json.dumps(event) + "\n")
            if (n + 1) % 10**6 == 0:
                spent.append(cpu_seconds(trainer.pid))
                sizes = [g.path.stat().st_size / 1e6 for g in _folder.generations(FOLDER)[-1:]]
                rows.append(
                    [peak_megabytes(trainer.pid), max(sizes, default=0), spent[-1] - spent[-2]]
                )
    figures = ([n + 1, f"{a:.0f}", f"{b:.0f}", f"{c:.1f}"] for n, (a, b, c) in enumerate(rows))
    table(["million messages", "peak resident MB", "last snapshot MB", "CPU µs a message"], figures)
    targets.at_most("peak resident memory", rows[-1][0], 400, " MB")
    targets.at_most("time per message, tenth million against first", rows[-1][2] / rows[0][2], 1.5)


def longest_stall(model: TextClassifier, disturbance: Callable[[], object]) -> float:
    """The longest wait for an answer, in ms, while another thread does something."""
    thread, longest = threading.Thread(target=disturbance), 0.0
    last = time.perf_counter()
    thread.start()
    while thread.is_alive():
        model.predict_one(TEXTS[0])
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    return 1000 * longest


def stalls(targets: Targets) -> None:
    def load() -> Learner:
        snapshot = FolderReader(str(FOLDER)).newer()
        assert snapshot
        learner = Learner.restore(snapshot)
        assert learner.history  # as a labeller with --training needs
        return learner

    learner, letters = load(), random.Random(1)
    while learner.model.n_terms < 995_000:  # evictions leave the table anywhere above 850,000
        learner.model.learn_one("".join(letters.choices(string.ascii_lowercase, k=9)), LABELS[0])
    with closing(FolderWriter(str(FOLDER), Training())) as folder:

        def snapshot() -> float:
            """The trainer waits for the copy, and then shares the interpreter with the writer."""
            started = time.perf_counter()
            copy = learner.snapshot(folder.next_generation())
            copying = 1000 * (time.perf_counter() - started)
            return max(copying, longest_stall(learner.model, lambda: folder.write(copy)))

        stall = statistics.median(snapshot() for _ in range(5))
    targets.at_most(f"stall of a snapshot, {learner.model.n_terms:,} features", stall, 100, " ms")
    stall = statistics.median(longest_stall(learner.model, load) for _ in range(5))
    targets.at_most("stall of a reload", stall, 100, " ms")
    targets.at_most("loading", statistics.median(seconds(load) for _ in range(5)), 1, " s")


def main() -> None:
    targets = Targets()
    train(targets)
    stalls(targets)
    targets.finish()


if __name__ == "__main__":
    main()
