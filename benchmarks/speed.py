"""Messages a second, beside the peers: python benchmarks/speed.py [CHART.svg]"""

import os
import shutil
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import peers
from common import (
    SCRATCH,
    Targets,
    medians,
    one_core,
    read,
    seconds,
    stream_nb,
    table,
    write_events,
)
from stream_nb import TextClassifier

ROUNDS = 7
COPIES = 20  # of the stream in the large file

TEXTS, LABELS = read("streams/semeval")
Rates = tuple[float, float]


def rates(learn: Callable[[], object], predict: Callable[[], object]) -> Rates:
    return len(TEXTS) / seconds(learn), len(TEXTS) / seconds(predict)


def in_batches(**options: Any) -> Rates:
    model = TextClassifier(**options)
    return rates(lambda: model.learn_many(TEXTS, LABELS), lambda: model.predict_many(TEXTS))


def one_by_one(model: Any, every: int = 1) -> Rates:
    """A model that is slow to predict is asked about only one text in `every`."""
    learn, predict = rates(
        lambda: list(map(model.learn_one, TEXTS, LABELS)),
        lambda: list(map(model.predict_one, TEXTS[::every])),
    )
    return learn, predict / every


def scikit_learn() -> Rates:
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    hashed = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None).transform
    model, classes = MultinomialNB(), sorted(set(LABELS))
    parts = [slice(start, start + 5000) for start in range(0, len(TEXTS), 5000)]
    return rates(
        lambda: [model.partial_fit(hashed(TEXTS[part]), LABELS[part], classes) for part in parts],
        lambda: [model.predict(hashed(TEXTS[part])) for part in parts],
    )


def fasttext() -> Rates:
    """Ten dimensions, as in its paper: the default 100 spends most of a pass clearing memory."""
    path, models = peers.fasttext_file(TEXTS, LABELS), []
    lines = list(map(peers.fasttext_line, TEXTS))
    return rates(
        lambda: models.append(peers.fasttext_model(path, epoch=1, dim=10)),
        lambda: models[0].predict(lines),
    )


def vowpal_wabbit() -> Rates:
    """From its own file, already lower-cased. Saving the model is not timed."""
    path, model = peers.vowpal_file(TEXTS, LABELS), SCRATCH / "vowpal.model"
    training = f"-d {path} --oaa {len(set(LABELS))} --ngram 2 --loss_function logistic"
    peers.vowpal(f"{training} -f {model}").finish()
    return rates(
        lambda: peers.vowpal(training).finish(),
        lambda: peers.vowpal(f"-d {path} -t -i {model}").finish(),
    )


def predict_on_threads(model: TextClassifier, threads: int) -> list[float]:
    """The rate at which this many threads together get through four batches of the whole stream."""
    with ThreadPoolExecutor(threads) as pool:
        return [4 * len(TEXTS) / seconds(lambda: list(pool.map(model.predict_many, [TEXTS] * 4)))]


def on_two_cores(targets: Targets) -> None:
    """Vowpal Wabbit always parses on a second thread. stream-nb needs a second caller."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-2:])
    default, pairs = TextClassifier(), TextClassifier(pieces=False)
    for model in (default, pairs):
        model.learn_many(TEXTS, LABELS)
    results = medians(
        ROUNDS,
        {
            "stream-nb, default, one thread": lambda: predict_on_threads(default, 1),
            "stream-nb, default, two threads": lambda: predict_on_threads(default, 2),
            "stream-nb, words and pairs, one thread": lambda: predict_on_threads(pairs, 1),
            "stream-nb, words and pairs, two threads": lambda: predict_on_threads(pairs, 2),
            "Vowpal Wabbit, words and pairs": vowpal_wabbit,
        },
    )
    rows = ([name, *["", *map(rounded, row)][-2:]] for name, row in results.items())
    table(["on two cores", "learn", "predict"], rows)
    (one,), (two,), *_ = results.values()
    targets.at_least("`predict_many` on two threads against one", two / one, 1.6)


def rounded(rate: float) -> str:
    return f"{round(rate, -2):,.0f}"


def commands() -> dict[str, list[float]]:
    """The commands, start-up and snapshots included, against the library on the same texts."""
    texts, labels, folder = TEXTS * COPIES, LABELS * COPIES, SCRATCH / "model"
    events = write_events(SCRATCH / "events.jsonl", texts, labels)
    posts = write_events(SCRATCH / "posts.jsonl", texts)

    def library() -> Rates:
        model = TextClassifier()
        learn, predict = rates(
            lambda: model.learn_many(texts, labels), lambda: model.predict_proba_many(texts)
        )
        return learn * COPIES, predict * COPIES

    def programs() -> Rates:
        shutil.rmtree(folder, ignore_errors=True)
        learn, predict = rates(
            lambda: stream_nb("train", events, "--model", folder),
            lambda: stream_nb("label", posts, "--model", folder, "--to", SCRATCH / "out.jsonl"),
        )
        return learn * COPIES, predict * COPIES

    return medians(3, {"library, batch calls": library, "`stream-nb train` and `label`": programs})


def start_up() -> tuple[float, float]:
    small = write_events(SCRATCH / "small.jsonl", TEXTS[:1000], LABELS[:1000])
    stream_nb("train", small, "--model", SCRATCH / "small")

    def first_label() -> None:
        stream_nb("label", "-", "--model", SCRATCH / "small", input="what a day\n")

    return (
        statistics.median(seconds(lambda: stream_nb("--help")) for _ in range(ROUNDS)),
        statistics.median(seconds(first_label) for _ in range(ROUNDS)),
    )


def draw(results: dict[str, list[float]], path: str) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    names = sorted(results, key=lambda name: results[name][1])
    colours = ["#1f6feb" if name.startswith("stream-nb") else "#9aa4af" for name in names]
    for column, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        bars = axes.barh(names, [results[name][column] / 1000 for name in names], color=colours)
        axes.bar_label(bars, fmt="%.0f", padding=3)
        axes.set(title=("Learn", "Predict")[column], xlabel="thousand messages a second")
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    targets = Targets()
    on_two_cores(targets)
    one_core()
    results = medians(
        ROUNDS,
        {
            (pairs := "stream-nb, words and pairs, batches"): lambda: in_batches(pieces=False),
            f"{pairs}, uncalibrated": lambda: in_batches(pieces=False, calibrate=False),
            "stream-nb, default, batches": in_batches,
            (single := "stream-nb, default, single calls"): lambda: one_by_one(TextClassifier()),
            (vowpal := "Vowpal Wabbit, words and pairs"): vowpal_wabbit,
            "fastText, words and pairs": fasttext,
            "scikit-learn, words and pairs": scikit_learn,
            (river := "river, words"): lambda: one_by_one(peers.river_pipeline(), 10),
        },
    )
    results |= medians(
        1, {"river, words and pairs": lambda: one_by_one(peers.river_pipeline(True), 10)}
    )
    large = commands()
    for rows, title in ((results, f"{len(TEXTS):,} tweets"), (large, f"{COPIES} times as many")):
        figures = ([name, *map(rounded, row)] for name, row in rows.items())
        table([title, "learn", "predict"], figures)
    if sys.argv[1:]:
        draw(results, sys.argv[1])
    library, programs = large.values()
    for at, verb, goals in ((0, "learn", (2, 12, 0.6)), (1, "predict", (1.5, 40, 0.5))):
        ratio = results[pairs][at] / results[vowpal][at]
        targets.at_least(f"words and pairs against Vowpal Wabbit, {verb}", ratio, goals[0])
        ratio = results[single][at] / results[river][at]
        targets.at_least(f"default, single calls, against river, {verb}", ratio, goals[1])
        targets.at_least(f"command against library, {verb}", programs[at] / library[at], goals[2])
    help_time, first_label = start_up()
    targets.at_most("`stream-nb --help`", help_time, 0.3, " s")
    targets.at_most("first label from a small model", first_label, 1, " s")
    targets.finish()


if __name__ == "__main__":
    main()
