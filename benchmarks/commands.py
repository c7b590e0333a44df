"""What field names, formats and options cost the commands: python benchmarks/commands.py [PYTHON]

PYTHON is an interpreter that has the first release installed. Without it, that release is built
from git into a scratch folder. Times are CPU time on one core. Those of `label` leave out its
start-up, so that the files can be small; those of `train` include start-up and the snapshot.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from common import ROOT, SCRATCH, Targets, medians, one_core, read, table, write_events
from stream_nb import TextClassifier

RELEASE = "fe19e69"
ROUNDS = 3
POSTS = 150_000
TWEETS = 20_000  # whole payloads, of 6 kB each
EXAMPLES = 1_000_000
PAYLOADS = ROOT.parent / "shared" / "data" / "payloads" / "twitter_v1.jsonl"

TEXTS, LABELS = read("streams/semeval")
Trial = Callable[[], Sequence[float]]


def cpu_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        return sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))

    before = used()
    work()
    return used() - before


class Build:
    """One version of the commands, with a model that it has trained itself."""

    def __init__(self, name: str, python: str, path: Path | None = None) -> None:
        self._command = [python, "-P", "-m", "stream_nb_consumers"]
        self._environment = os.environ | ({"PYTHONPATH": str(path)} if path else {})
        self._model = SCRATCH / name
        examples = write_events(SCRATCH / "small.jsonl", TEXTS, LABELS)
        self._run("train", examples, "--model", self._model)

    def label(self, posts: Path, *flags: str) -> Trial:
        output = SCRATCH / "out.jsonl"
        return lambda: [self._run("label", posts, "--model", self._model, "--to", output, *flags)]

    def train(self, examples: Path, *flags: str) -> Trial:
        def trial() -> Sequence[float]:
            shutil.rmtree(SCRATCH / "new", ignore_errors=True)
            return [self._run("train", examples, "--model", SCRATCH / "new", *flags)]

        return trial

    def _run(self, *arguments: object) -> float:
        command = [*self._command, *map(str, arguments)]

        def run() -> None:
            done = subprocess.run(command, capture_output=True, text=True, env=self._environment)
            if done.returncode or "rejected" in done.stderr:
                sys.exit(done.stderr)

        return cpu_seconds(run)


def start_building_release() -> Callable[[], Build]:
    """It compiles meanwhile. The function returned waits for that."""
    if sys.argv[1:]:
        return lambda: Build("release", sys.argv[1])
    source, installed = SCRATCH / "release.tar", SCRATCH / "installed"
    subprocess.run(["git", "archive", "--prefix=r/", "-o", source, RELEASE], cwd=ROOT, check=True)
    install = ["install", "--quiet", "--no-deps", "--target", str(installed), str(source)]
    pip = subprocess.Popen([sys.executable, "-m", "pip", *install])

    def finish() -> Build:
        if pip.wait():
            sys.exit(f"Could not build the release {RELEASE}.")
        return Build("release", sys.executable, installed)

    return finish


def write_lines(name: str, documents: Iterable[object]) -> Path:
    with (SCRATCH / name).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in documents)
    return SCRATCH / name


def labelling(ours: Build, release: Build) -> dict[str, float]:
    """Seconds for one post."""
    posts = list(enumerate(islice(cycle(TEXTS), POSTS)))
    plain = write_events(SCRATCH / "posts.jsonl", (text for _, text in posts))
    one = write_events(SCRATCH / "one.jsonl", TEXTS[:1])
    named = write_lines("named.jsonl", ({"tweet_id": n, "body": t, "by": "me"} for n, t in posts))
    nested = write_lines("nested.jsonl", ({"key": str(n), "post": {"said": t}} for n, t in posts))
    with (rows := SCRATCH / "posts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *posts])
    with (tweets := SCRATCH / "tweets.jsonl").open("wb") as payloads:
        payloads.writelines(islice(cycle(PAYLOADS.read_bytes().splitlines(True)), TWEETS))
    times = medians(
        ROUNDS,
        {
            "start": ours.label(one),
            "start, release": release.label(one),
            "plain events": ours.label(plain),
            "plain events, release": release.label(plain),
            "other field names": ours.label(named),
            "dotted paths": ours.label(nested, "--text-field", "post.said", "--id-field", "key"),
            "CSV": ours.label(rows),
            "`--explain`": ours.label(plain, "--explain"),
            "`--enrich`": ours.label(plain, "--enrich", "answer"),
            "whole tweets": ours.label(tweets),
            "whole tweets, release": release.label(tweets),
        },
    )
    starts = times.pop("start")[0], times.pop("start, release")[0]
    return {
        name: (time - starts[name.endswith("release")]) / (TWEETS if "tweets" in name else POSTS)
        for name, (time,) in times.items()
    }


def training(ours: Build) -> dict[str, float]:
    """Seconds for one example."""
    texts, labels = (list(islice(cycle(column), EXAMPLES)) for column in (TEXTS, LABELS))
    plain = write_events(SCRATCH / "examples.jsonl", texts, labels)
    events = (
        {"id": str(n), "text": text, "label": label, "ts": 1_700_000_000 + n}
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    )
    times = medians(
        ROUNDS,
        {
            "library": lambda: [cpu_seconds(partial(TextClassifier().learn_many, texts, labels))],
            "plain events": ours.train(plain),
            "`--half-life`": ours.train(write_lines("timed.jsonl", events), "--half-life", "7d"),
        },
    )
    return {name: time / EXAMPLES for name, (time,) in times.items()}


def main() -> None:
    release = start_building_release()
    one_core()
    ours = Build("ours", sys.executable)
    train = training(ours)
    label = labelling(ours, release())
    for title, times in (("`label`", label), ("`train`", train)):
        rates = ([name, f"{round(1 / time, -2):,.0f}"] for name, time in times.items())
        table([title, "messages a second"], rates)
    targets = Targets()
    most = {"other field names": 1.3, "dotted paths": 1.3, "CSV": 1.5}
    for name, target in (most | {"`--explain`": 5, "`--enrich`": 1.5}).items():
        targets.at_most(f"{name}, time against plain", label[name] / label["plain events"], target)
    for name, target in (("plain events", 1), ("whole tweets", 3)):
        ratio = label[f"{name}, release"] / label[name]
        targets.at_least(f"{name}, rate against the release", ratio, target)
    ratio = train["`--half-life`"] / train["plain events"]
    targets.at_most("`train --half-life`, time against plain", ratio, 1.5)
    ratio = train["library"] / train["plain events"]
    targets.at_least("`train`, rate against the library", ratio, 0.6)
    targets.finish()


if __name__ == "__main__":
    main()
