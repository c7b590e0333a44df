"""Answers that abstain, explanations that add up, short texts, and thresholds by class."""

import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_nb import Assessment, MultinomialNB, TextClassifier
from stream_nb.internals import Evaluation, StreamModel, describe
from support import sample_events

EVENTS = sample_events(5000)


def trained(events, **options):
    model = StreamModel(**options)
    model.learn_many([e["text"] for e in events], [e["label"] for e in events])
    return model


def test_each_reason_for_abstaining():
    assert TextClassifier().assess_one("hi") == Assessment(None, 0.0, {}, "warming_up")
    model, text = trained(EVENTS[:100]), EVENTS[0]["text"]
    odds, label = model.predict_proba_one(text), model.predict_one(text)
    assert model.assess_one({"text": text}) == Assessment(label, odds[label], odds, None)
    assert model.assess_one(text, min_examples=101).reason == "warming_up"
    assert model.assess_one(text, 1) == Assessment(None, odds[label], odds, "low_confidence")
    assert [a.reason for a in model.assess_many(["qqqq !", text], odds[label])] == [
        "no_known_words",
        None,
    ]
    assert model.assess_one(text, {None: 1, label: 0}).label == label
    assert model.assess_one(text, {"other": 1}).label == label
    assert model.assess_one(text, {None: 0, label: 1}).label is None
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.assess_one(text, 60)


@pytest.mark.parametrize(
    ("have", "needs"),
    [
        ({}, {None: 20}),
        ({"a": 5}, {"a": 5, None: 10}),
        ({"a": 50}, {None: 1}),
        ({"a": 15, "b": 1}, {"b": 4}),
        ({"a": 6, "b": 2, "c": 9}, {"c": 0, "b": 3}),
        ({"a": 19, "b": 1}, {}),
    ],
)
def test_warm_up_asks_for_the_classes_that_are_behind(have, needs):
    model = trained([{"text": "x", "label": label} for label in Counter(have).elements()])
    assert model.warm_up_needs(20) == +Counter(needs)


@given(st.lists(st.integers(1, 12), min_size=2, max_size=5))
def test_warm_up_asks_for_just_enough(sizes):
    model = trained([{"text": "x", "label": c} for c, n in enumerate(sizes) for _ in range(n)])
    assert sum(model.warm_up_needs(20).values()) == max(20 - sum(sizes), 0)


@pytest.mark.parametrize("options", [{}, {"preset": "textbook"}, {"priors": "uniform"}])
@pytest.mark.parametrize("examples", [0, 1, 500])
def test_the_kernels_explanations_are_the_librarys_and_add_up(options, examples):
    model = trained(EVENTS[:examples], **options)
    texts = ["", "late", "Late!", "not LATE &amp; qqq Qqq 😀", *(e["text"] for e in EVENTS[:30])]
    assert model.describe_many(texts) == [describe(model.explain(text)) for text in texts]
    for why in map(model.explain, texts if examples > 1 else []):
        odds = math.log(why.probabilities[why.label] / why.probabilities[why.runner_up])
        assert sum(word.weight for word in why.words) + why.baseline == pytest.approx(odds)


def test_the_baseline_of_plain_naive_bayes_and_of_a_lone_word_is_the_priors():
    counts = MultinomialNB()
    counts.learn_many([{"a": 1}, {"a": 1}, {"b": 1}], ["x", "x", "y"])
    assert counts.explain({"a": 2}).baseline == pytest.approx(math.log(2))
    model = trained(EVENTS[:500])
    why, sizes = model.explain("late"), model.class_counts
    assert why.baseline == pytest.approx(math.log(sizes[why.label] / sizes[why.runner_up]))


def test_a_word_alone_gets_the_classes_of_the_examples_that_had_it():
    model = trained([*EVENTS[:500], *[{"text": "a zebra came by", "label": "positive"}] * 3])
    share = model.class_counts["positive"] / 503
    assert model.predict_proba_one("Zebra")["positive"] == pytest.approx((3 + share) / (3 + 1))
    assert model.predict_one("zebra!") == "positive"


def test_once_finished_the_order_and_corrections_leave_no_mark():
    plain = trained(EVENTS)
    other = trained([{**e, "label": "typo"} for e in EVENTS[:50]])
    for event in random.Random(0).sample(EVENTS, len(EVENTS)):
        other.learn_one(event["text"], event["label"])
    for event in EVENTS[:50]:
        other.unlearn_one(event["text"], "typo")
    for model in (plain, other):
        model.finish_calibration()
    for text in (e["text"] for e in EVENTS[:50]):
        assert other.predict_proba_one(text) == pytest.approx(
            plain.predict_proba_one(text), abs=1e-4
        )


def test_the_threshold_that_reaches_a_precision_and_the_recall_left():
    evaluation = Evaluation()
    evaluation.add(["a", "b", "a"], [("a", 0.5), ("a", 0.625), ("a", 0.75)])
    evaluation.add(["a", "a", "c"], [("a", 1.0), ("b", 0.9), (None, 0.0)])
    assert evaluation.thresholds(0.9) == {
        "a": {"min_confidence": 0.75, "precision": 1.0, "recall": 0.5},
        "b": None,
        "c": None,
    }
    assert evaluation.thresholds(0.75)["a"] == {
        "min_confidence": 0.5,
        "precision": 0.75,
        "recall": 0.75,
    }
