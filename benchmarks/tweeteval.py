"""TweetEval's test sets, beside the peers: python benchmarks/tweeteval.py"""

from collections import Counter
from statistics import fmean

import peers
from accuracy import Report, evaluate, likeliest, scored
from common import SCRATCH, Targets, path_of, read, stream_nb, table

TASKS = ("emoji", "emotion", "hate", "irony", "offensive", "sentiment")


def task_score(task: str, report: Report) -> float:
    if task == "irony":
        return float(100 * report["classes"]["irony"]["f1"])
    return float(100 * report["macro_recall" if task == "sentiment" else "macro_f1"])


def task_reports(task: str) -> dict[str, Report]:
    folder, test = SCRATCH / task, f"tweeteval/{task}.test"
    stream_nb("train", path_of(f"tweeteval/{task}.train"), "--model", folder)
    (texts, labels), (test_texts, test_labels) = read(f"tweeteval/{task}.train"), read(test)
    texts, test_texts = peers.tokenized(texts), peers.tokenized(test_texts)
    river, classes = peers.river_model(), sorted(set(labels))
    for text, label in zip(texts, labels, strict=True):
        river.learn_one(Counter(text.split()), label)
    model = peers.fasttext_model(peers.fasttext_file(texts, labels), epoch=25, lr=0.5, dim=20)
    tags, odds = model.predict(list(map(peers.fasttext_line, test_texts)))
    numbers = (int(tag.removeprefix("__label__")) for (tag,) in tags)
    return {
        "stream-nb": evaluate(test, "--model", folder),
        "stream-nb, `--priors softened`": evaluate(test, "--model", folder, "--priors", "softened"),
        "river": scored(
            test_labels,
            (likeliest(river.predict_proba_one(Counter(t.split()))) for t in test_texts),
        ),
        "fastText, 25 epochs, untuned": scored(
            test_labels, ((classes[n], min(p, 1)) for n, (p,) in zip(numbers, odds, strict=True))
        ),
    }


def main() -> None:
    targets = Targets()
    reports = {task: task_reports(task) for task in TASKS}
    scores = {
        name: [task_score(task, reports[task][name]) for task in TASKS]
        for name in reports[TASKS[0]]
    }
    rows = ([name, *(f"{s:.1f}" for s in [*row, fmean(row)])] for name, row in scores.items())
    table(["TweetEval", *TASKS, "mean"], rows)
    softened = fmean(scores["stream-nb, `--priors softened`"])
    targets.at_least("TweetEval mean, softened priors", softened, 55, "")
    targets.finish()


if __name__ == "__main__":
    main()
