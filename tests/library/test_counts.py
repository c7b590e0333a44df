"""Counts add: order, batches, unlearning, merging, the cap, decay and threads."""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_nb import MultinomialNB, TextClassifier
from support import digest, digest_of, sample_events

EVENTS = sample_events(6000)
DAY = 86_400


def trained(events, **options):
    model = TextClassifier(**options)
    model.learn_many([event["text"] for event in events], [event["label"] for event in events])
    return model


def answers(model):
    return model.predict_proba_many([event["text"] for event in EVENTS[:200]])


@pytest.mark.parametrize("options", [{}, {"max_features": 3000}, {"preset": "textbook"}])
def test_a_batch_equals_single_calls_to_the_last_bit(options):
    single = TextClassifier(**options)
    for event in EVENTS:
        single.predict_one(event["text"])
        single.learn_one(event["text"], event["label"])
    batch = trained(EVENTS, **options)
    assert digest(batch) == digest(single)
    assert answers(batch) == [single.predict_proba_one(event["text"]) for event in EVENTS[:200]]


def test_the_digest_ignores_order_but_not_content():
    assert digest_of(random.Random(0).sample(EVENTS, len(EVENTS))) == digest_of(EVENTS)
    assert digest_of([{**EVENTS[0], "label": "other"}, *EVENTS[1:]]) != digest_of(EVENTS)
    assert digest_of([*EVENTS, {"text": "", "label": "neutral"}]) != digest_of(EVENTS)


def test_predicting_and_explaining_change_nothing():
    model = trained(EVENTS[:500])
    before = digest(model), answers(model)
    model.predict_many(["wholly new words"])
    model.explain("yet more of them")
    assert (digest(model), answers(model)) == before


@given(st.lists(st.tuples(st.integers(0, 719), st.booleans()), max_size=40))
def test_unlearning_leaves_the_model_of_the_rest(choices):
    model = trained([EVENTS[n] for n, _ in choices])
    for n, undone in choices:
        if undone:
            model.unlearn_one(EVENTS[n]["text"], EVENTS[n]["label"])
    rest = trained([EVENTS[n] for n, undone in choices if not undone])
    assert (digest(model), model.n_terms) == (digest(rest), rest.n_terms)
    assert model.joint_log_likelihood("late food") == pytest.approx(
        rest.joint_log_likelihood("late food")
    )


def test_unlearning_most_of_a_large_model_keeps_the_rest_findable():
    model = trained(EVENTS)
    for event in EVENTS[100:]:
        model.unlearn_one(event["text"], event["label"])
    for event in EVENTS[:100]:
        expected = trained(EVENTS[:100]).joint_log_likelihood(event["text"])
        assert model.joint_log_likelihood(event["text"]) == pytest.approx(expected)


@pytest.mark.parametrize(("text", "label"), [("good grief", "+"), ("good", "-"), ("good", "?")])
def test_unlearning_what_was_never_learned_is_refused(text, label):
    model = trained([{"text": "good", "label": "+"}, {"text": "bad", "label": "-"}])
    before = digest(model)
    with pytest.raises(ValueError, match="not learned"):
        model.unlearn_one(text, label)
    assert digest(model) == before


def test_fractional_counts_unlearn_to_nothing():
    model = MultinomialNB()
    for count in (0.1, 0.2, 0.7):
        model.learn_one({"a": count}, "x")
    for count in (0.7, 0.1, 0.2):
        model.unlearn_one({"a": count}, "x")
    assert (model.n_terms, model.classes_) == (0, [])


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["a", None], "xy"),
        (["a", "b"], ["x", None]),
        (["a", "b"], ["x", math.nan]),
        (["a"], ["x", "y"]),
    ],
)
def test_a_batch_with_one_bad_row_teaches_nothing(texts, labels):
    model = TextClassifier()
    with pytest.raises((TypeError, ValueError)):
        model.learn_many(texts, list(labels))
    assert (model.n_terms, model.classes_) == (0, [])


def test_merged_shards_equal_one_model():
    shards = [
        trained([e for e in EVENTS if e["label"] == label])
        for label in ("neutral", "positive", "negative")
    ]
    for shard in shards[1:]:
        shards[0].merge(shard)
    whole = trained(EVENTS)
    assert digest(shards[0]) == digest(whole)
    texts = [event["text"] for event in EVENTS[:200]]
    assert shards[0].predict_many(texts) == whole.predict_many(texts)


def test_models_with_other_settings_do_not_merge():
    with pytest.raises(ValueError, match="pieces: True against False"):
        TextClassifier().merge(TextClassifier(pieces=False))
    with pytest.raises(TypeError):
        TextClassifier("textbook").merge(MultinomialNB())


def test_threads_that_learn_predict_and_save_lose_nothing(tmp_path):
    model = TextClassifier()

    def work(part):
        for n, event in enumerate(EVENTS[part::4]):
            model.learn_one(event["text"] + " &lt;é", event["label"])
            assert sum(model.predict_proba_one(event["text"]).values()) == pytest.approx(1)
            if n % 500 == 0:
                model.save(tmp_path / "model.zip")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert digest(model) == digest_of([{**e, "text": e["text"] + " &lt;é"} for e in EVENTS])


def test_the_cap_evicts_rare_features_and_keeps_totals_consistent():
    model = trained(EVENTS, max_features=4000)
    state = model._counts.export()
    assert 3000 < model.n_terms <= 4000 < state.evicted
    assert state.classes["total"].tolist() == state.counts.sum(axis=0).tolist()
    assert model.explain("late cold tag17").unknown == ["tag17"]
    for event in EVENTS[:3000]:
        model.unlearn_one(event["text"], event["label"])
    state = model._counts.export()
    assert state.counts.min() >= 0
    assert state.classes["total"].tolist() == state.counts.sum(axis=0).tolist()


class TestHalfLife:
    def stream(self, model, days, label):
        for day in days:
            model.learn_one("sick", label, ts=1.6e9 + day * DAY)

    def test_an_example_counts_half_after_one_half_life(self):
        model = TextClassifier("textbook", half_life=DAY)
        model.learn_one("old", "a", ts=datetime(2020, 1, 1, tzinfo=UTC))
        model.learn_one("new", "b", ts=datetime(2020, 1, 2, tzinfo=UTC))
        assert model._counts.export().present_counts() == pytest.approx(
            np.array([[0.5, 0], [0, 1]])
        )
        assert model.predict_proba_one("") == pytest.approx({"a": 1 / 3, "b": 2 / 3})

    def test_a_changed_meaning_wins_after_thousands_of_half_lives(self):
        model = TextClassifier(half_life=DAY / 2)
        self.stream(model, range(1500), "bad")
        self.stream(model, range(1500, 1505), "good")
        assert model.predict_proba_one("sick")["good"] > 0.9

    @pytest.mark.parametrize("stamps", [[1.6e9 + 300 * DAY], [time.time() + 400 * DAY] * 20])
    def test_timestamps_from_the_future_do_not_wipe_the_model(self, stamps):
        model = TextClassifier(half_life=10 * DAY)
        self.stream(model, np.linspace(0, 1, 200), "bad")
        for stamp in stamps:
            model.learn_one("other", "good", ts=stamp)
        assert model.predict_proba_one("")["bad"] > 0.85

    def test_unlearning_and_merging_respect_each_examples_time(self):
        whole, early, late = (TextClassifier(half_life=DAY) for _ in range(3))
        self.stream(whole, np.arange(0, 40, 0.125), "a")
        self.stream(early, np.arange(0, 38, 0.125), "a")
        self.stream(late, np.arange(38, 40, 0.125), "a")
        late.learn_one("mistake", "a", ts=1.6e9 + 39 * DAY)
        early.merge(late)
        early.unlearn_one("mistake", "a", ts=1.6e9 + 39 * DAY)
        expected = whole._counts.export().present_counts()
        assert early._counts.export().present_counts() == pytest.approx(expected)
