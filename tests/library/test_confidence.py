"""Confidence that comes true, on real tweets."""

import csv
import random

import pytest

from stream_nb import TextClassifier
from stream_nb.internals import Evaluation


def rows(path, text, label):
    with path.open(encoding="utf-8", newline="") as file:
        found = [(row[text], row[label]) for row in csv.DictReader(file)]
    random.Random(0).shuffle(found)
    return found


@pytest.fixture(scope="module")
def airline(data):
    return rows(data / "airline" / "Tweets.csv", "text", "airline_sentiment")


def trained(examples):
    model = TextClassifier()
    model.learn_many(*zip(*examples, strict=True))
    return model


def guesses(model, examples):
    odds = model.predict_proba_many([text for text, _ in examples])
    return [max(each.items(), key=lambda item: item[1]) for each in odds]


def report(model, examples):
    evaluation = Evaluation()
    evaluation.add([label for _, label in examples], guesses(model, examples))
    return evaluation.report()


def test_nine_in_ten_tweets_labelled_at_nine_tenths_are_right(airline):
    right = []
    for fold in range(5):  # every tweet is scored once, by a model that has not seen it
        model = trained([example for n, example in enumerate(airline) if n % 5 != fold])
        pairs = zip(airline[fold::5], guesses(model, airline[fold::5]), strict=True)
        right += [truth == label for (_, truth), (label, sure) in pairs if 0.85 < sure < 0.95]
    assert len(right) > 2000
    assert sum(right) / len(right) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_file_sorted_by_label_gives_as_good_a_model(data, reverse):
    reviews = rows(data / "waimai" / "waimai_10k.csv", "review", "label")
    train, test = reviews[:9000], reviews[9000:]
    ordered = report(trained(sorted(train, key=lambda row: row[1], reverse=reverse)), test)
    assert ordered["accuracy"] == pytest.approx(report(trained(train), test)["accuracy"], abs=0.01)
    assert ordered["ece"] < 0.03


@pytest.mark.parametrize("count", [1, 5, 30])
def test_a_late_rare_class_wins_on_its_own_words_and_leaves_the_others_be(airline, count):
    model, test = trained(airline[:10_000]), airline[10_000:]
    before = report(model, test)["accuracy"]
    for n in range(count):
        ending = ["today", "now!", "for you", "at the link", "and win"][n % 5]
        model.learn_one(f"@user I have free bitcoin, join the crypto giveaway {ending} {n}", "spam")
    assert model.predict_one("crypto giveaway with bitcoin") == "spam"
    assert report(model, test)["accuracy"] > before - 0.01


def test_random_labels_give_no_confidence(airline):
    coin = random.Random(1)
    model = trained([(text, coin.choice("ab")) for text, _ in airline[:4000]])
    assert max(confidence for _, confidence in guesses(model, airline[4000:6000])) < 0.7


def test_the_figures_of_a_known_case():
    evaluation = Evaluation()
    evaluation.add(["a", "a"], [("a", 0.95), ("a", 0.95)])
    evaluation.add(["a", "b"], [("b", 0.55), ("b", 0.55)])
    figures = evaluation.report()
    assert (figures["accuracy"], figures["majority_baseline"]) == (0.75, 0.75)
    assert figures["macro_f1"] == pytest.approx((0.8 + 2 / 3) / 2)
    assert figures["macro_recall"] == pytest.approx((2 / 3 + 1) / 2)
    assert figures["ece"] == pytest.approx(0.05)
    assert figures["confusion"] == {"a": {"a": 2, "b": 1}, "b": {"a": 0, "b": 1}}
    assert figures["coverage"][-1] == {"min_confidence": 0.9, "coverage": 0.5, "accuracy": 1.0}
