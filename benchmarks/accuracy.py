"""Accuracy and calibration, beside the peers: python benchmarks/accuracy.py"""

import json
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import peers
from common import SCRATCH, Targets, path_of, read, stream_nb, table
from stream_nb._evaluation import Evaluation

STREAMS = ("airline", "semeval", "davidson", "sentiment140", "sms", "waimai", "offensive")
TASKS = ("emoji", "emotion", "hate", "irony", "offensive", "sentiment")

Report = dict[str, Any]
Guesses = Iterator[tuple[Any, float]]


def evaluate(name: str, *options: object) -> Report:
    report: Report = json.loads(stream_nb("evaluate", path_of(name), "--json", *options))
    return report


def scored(labels: list[str], guesses: Guesses) -> Report:
    evaluation = Evaluation()
    evaluation.add(labels, list(guesses))
    return evaluation.report()


def likeliest(odds: dict[Any, float]) -> tuple[Any, float]:
    return max(odds.items(), key=lambda item: item[1], default=(None, 0.0))


def river(texts: list[str], labels: list[str]) -> Guesses:
    model = peers.river_pipeline()
    for text, label in zip(texts, labels, strict=True):
        yield likeliest(model.predict_proba_one(text))
        model.learn_one(text, label)


def vowpal_wabbit(texts: list[str], labels: list[str]) -> Guesses:
    classes = sorted(set(labels))
    model = peers.vowpal(f"--oaa {len(classes)} --ngram 2 --loss_function logistic --probabilities")
    for text, label in zip(texts, labels, strict=True):
        line = peers.vowpal_line(text)
        yield likeliest(dict(zip(classes, model.predict(line), strict=True)))
        model.learn(f"{classes.index(label) + 1} {line}")


def means(reports: list[Report]) -> list[float]:
    return [fmean(report[key] for report in reports) for key in ("accuracy", "macro_f1", "ece")]


def streams(targets: Targets) -> None:
    data = [read(f"streams/{name}") for name in STREAMS]
    results = {
        "stream-nb": [evaluate(f"streams/{name}") for name in STREAMS],
        "river": [scored(labels, river(texts, labels)) for texts, labels in data],
        "Vowpal Wabbit": [scored(labels, vowpal_wabbit(texts, labels)) for texts, labels in data],
    }
    rows = []
    for name, reports in results.items():
        accuracy, f1, ece = means(reports)
        pairs = [(r["accuracy"], r["macro_f1"]) for r in reports] + [(accuracy, f1)]
        rows.append([name, *(f"{100 * a:.1f}/{100 * f:.1f}" for a, f in pairs), f"{ece:.3f}"])
    table(["accuracy/macro-F1", *STREAMS, "mean", "ECE"], rows)
    accuracy, f1, ece = means(results["stream-nb"])
    targets.at_least("mean accuracy", 100 * accuracy, 81, "%")
    targets.at_least("mean macro-F1", 100 * f1, 74.7, "%")
    targets.at_most("mean calibration error", ece, 0.02, "")
    both = list(zip(results["stream-nb"], results["river"], strict=True))
    lead = min(ours[key] - theirs[key] for ours, theirs in both for key in ("accuracy", "macro_f1"))
    targets.at_least("smallest lead over river", 100 * lead, 0, " points")
    bins = [b for r in results["stream-nb"] for b in r["reliability"] if b["confidence"] >= 0.8]
    weights = [b["examples"] for b in bins]
    said, right = (fmean([b[key] for b in bins], weights) for key in ("confidence", "accuracy"))
    print(f"Guesses at 0.8 and above claim {said:.1%} on average, and {right:.1%} are right.\n")


def tweeteval_score(task: str, report: Report) -> float:
    if task == "irony":
        return float(100 * report["classes"]["irony"]["f1"])
    return float(100 * report["macro_recall" if task == "sentiment" else "macro_f1"])


def tweeteval_reports(task: str) -> dict[str, Report]:
    folder, test = SCRATCH / task, f"tweeteval/{task}.test"
    stream_nb("train", path_of(f"tweeteval/{task}.train"), "--model", folder)
    (texts, labels), (test_texts, test_labels) = read(f"tweeteval/{task}.train"), read(test)
    pipeline, classes = peers.river_pipeline(), sorted(set(labels))
    for text, label in zip(texts, labels, strict=True):
        pipeline.learn_one(text, label)
    model = peers.fasttext_model(peers.fasttext_file(texts, labels), epoch=25, lr=0.5, dim=20)
    tags, odds = model.predict(list(map(peers.fasttext_line, test_texts)))
    numbers = (int(tag.removeprefix("__label__")) for (tag,) in tags)
    return {
        "stream-nb": evaluate(test, "--model", folder),
        "stream-nb, `--priors softened`": evaluate(test, "--model", folder, "--priors", "softened"),
        "river": scored(
            test_labels, (likeliest(pipeline.predict_proba_one(t)) for t in test_texts)
        ),
        "fastText, 25 epochs, untuned": scored(
            test_labels, ((classes[n], min(p, 1)) for n, (p,) in zip(numbers, odds, strict=True))
        ),
    }


def tweeteval(targets: Targets) -> None:
    reports = {task: tweeteval_reports(task) for task in TASKS}
    scores = {
        name: [tweeteval_score(task, reports[task][name]) for task in TASKS]
        for name in reports[TASKS[0]]
    }
    rows = ([name, *(f"{s:.1f}" for s in [*row, fmean(row)])] for name, row in scores.items())
    table(["TweetEval", *TASKS, "mean"], rows)
    softened = fmean(scores["stream-nb, `--priors softened`"])
    targets.at_least("TweetEval mean, softened priors", softened, 55, "")


def capped(targets: Targets) -> None:
    stream_nb("train", path_of("streams/semeval"), "--model", SCRATCH / "whole")
    features = json.loads(stream_nb("inspect", "--model", SCRATCH / "whole", "--json"))["features"]
    whole = evaluate("streams/semeval")
    quarter = evaluate("streams/semeval", "--max-features", features // 4)
    cost = max(whole[key] - quarter[key] for key in ("accuracy", "macro_f1"))
    targets.at_most(
        f"semeval capped at a quarter of {features:,} features", 100 * cost, 1, " points"
    )


def main() -> None:
    targets = Targets()
    for part in (streams, tweeteval, capped):
        part(targets)
    targets.finish()


if __name__ == "__main__":
    main()
