"""Accuracy and calibration, beside the peers: python benchmarks/accuracy.py"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import peers
from common import SCRATCH, Targets, path_of, read, stream_nb, table
from stream_nb import TextClassifier
from stream_nb.internals import Evaluation, StreamModel

STREAMS = ("airline", "semeval", "davidson", "sentiment140", "sms", "waimai", "offensive")

Examples = tuple[list[str], list[str]]  # texts and their labels
Report = dict[str, Any]
Guesses = Iterator[tuple[Any, float]]


def evaluate(name: str, *options: object) -> Report:
    report: Report = json.loads(stream_nb("evaluate", path_of(name), "--json", *options))
    return report


def scored(labels: list[str], guesses: Guesses) -> Report:
    evaluation = Evaluation()
    evaluation.add(labels, list(guesses))
    return dict(evaluation.report())


def likeliest(odds: dict[Any, float]) -> tuple[Any, float]:
    return max(odds.items(), key=lambda item: item[1], default=(None, 0.0))


def river(texts: list[str], labels: list[str]) -> Guesses:
    model = peers.river_model()
    for text, label in zip(texts, labels, strict=True):
        counts = Counter(peers.tokens(text))
        yield likeliest(model.predict_proba_one(counts))
        model.learn_one(counts, label)


def vowpal_wabbit(texts: list[str], labels: list[str]) -> Guesses:
    classes = sorted(set(labels))
    model = peers.vowpal(f"--oaa {len(classes)} --ngram 2 --loss_function logistic --probabilities")
    for text, label in zip(peers.tokenized(texts), labels, strict=True):
        line = peers.vowpal_line(text)
        yield likeliest(dict(zip(classes, model.predict(line), strict=True)))
        model.learn(f"{classes.index(label) + 1} {line}")


def means(reports: list[Report]) -> list[float]:
    return [fmean(report[key] for report in reports) for key in ("accuracy", "macro_f1", "ece")]


def show(title: str, results: dict[str, list[Report]]) -> None:
    rows = []
    for name, reports in results.items():
        accuracy, f1, ece = means(reports)
        pairs = [(r["accuracy"], r["macro_f1"]) for r in reports] + [(accuracy, f1)]
        rows.append([name, *(f"{100 * a:.1f}/{100 * f:.1f}" for a, f in pairs), f"{ece:.3f}"])
    table([f"{title}: accuracy/macro-F1", *STREAMS, "mean", "ECE"], rows)


def streams(targets: Targets) -> None:
    data = [read(f"streams/{name}") for name in STREAMS]
    results = {
        "stream-nb": [evaluate(f"streams/{name}") for name in STREAMS],
        "river": [scored(labels, river(texts, labels)) for texts, labels in data],
        "Vowpal Wabbit": [scored(labels, vowpal_wabbit(texts, labels)) for texts, labels in data],
    }
    show("predict, then learn", results)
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


def split(name: str) -> tuple[Examples, Examples]:
    """Of a stream's first 12,000 posts, four fifths to learn and the last fifth to test on."""
    texts, labels = (column[:12_000] for column in read(f"streams/{name}"))
    cut = len(texts) * 4 // 5
    return (texts[:cut], labels[:cut]), (texts[cut:], labels[cut:])


def tested(model: StreamModel, test: Examples) -> Report:
    """As a trainer would leave the model."""
    model.finish_calibration()
    return scored(test[1], map(likeliest, model.predict_proba_many(test[0])))


def held_out(targets: Targets) -> None:
    """Against batch learning, which sees each example many times."""
    ours, theirs = [], []
    for (texts, labels), test in map(split, STREAMS):
        model = StreamModel()
        model.learn_many(texts, labels)
        ours.append(tested(model, test))
        peer = peers.logistic_regression().fit(peers.tokenized(texts), labels)
        odds = peer.predict_proba(peers.tokenized(test[0]))
        guesses = zip(peer.classes_[odds.argmax(axis=1)].tolist(), odds.max(axis=1), strict=True)
        theirs.append(scored(test[1], guesses))
    show("held out", {"stream-nb": ours, "TF-IDF logistic regression": theirs})


def lone_word_accuracy(texts: list[str], labels: list[str]) -> float:
    """Of the words in 5 posts or more that are 85% one class, the share that get it when alone."""
    model = TextClassifier()
    model.learn_many(texts, labels)
    classes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, label in zip(texts, labels, strict=True):
        for word in filter(str.isalpha, set(peers.tokens(text))):
            classes[word][label] += 1
    return 100 * fmean(
        model.predict_one(word) == label
        for word, seen in classes.items()
        for label, count in seen.most_common(1)
        if seen.total() >= 5 and count >= 0.85 * seen.total()
    )


def lone_words(targets: Targets) -> None:
    data = [read(f"streams/{name}") for name in STREAMS]
    shares = {
        age: [lone_word_accuracy(texts[:size], labels[:size]) for texts, labels in data]
        for age, size in (("after 1,000 posts", 1000), ("after all", None))
    }
    rows = ([age, *(f"{share:.1f}" for share in row)] for age, row in shares.items())
    table(["words alone that get their class", *STREAMS], rows)
    targets.at_least("words alone, worst stream", min(map(min, shares.values())), 85, "%")


def relearned(texts: list[str], labels: list[str], way: str) -> StreamModel:
    """The same examples, learned another way."""
    draw, model = random.Random(0), StreamModel()
    examples = list(zip(texts, labels, strict=True))
    if way == "shuffled":
        draw.shuffle(examples)
    elif way == "sorted by label":
        examples.sort(key=lambda example: example[1])
    wrong = {n: draw.choice(labels) for n in range(0, len(texts), 4) if way == "with corrections"}
    for n, (text, label) in enumerate(examples):
        model.learn_one(text, wrong.get(n, label))
    for n, label in wrong.items():
        model.unlearn_one(texts[n], label)
        model.learn_one(*examples[n])
    return model


def order(targets: Targets) -> None:
    ways = ("in order", "shuffled", "sorted by label", "with corrections")
    spreads = []
    for learned, test in map(split, STREAMS):
        accuracies = [tested(relearned(*learned, way), test)["accuracy"] for way in ways]
        spreads.append(100 * (max(accuracies) - min(accuracies)))
    targets.at_most("most that order or corrections change accuracy", max(spreads), 0.5, " points")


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
    for part in (streams, held_out, lone_words, order, capped):
        part(targets)
    targets.finish()


if __name__ == "__main__":
    main()
