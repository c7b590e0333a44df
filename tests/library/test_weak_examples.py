"""Weak examples have a table of their own, whose say shrinks as true labels come."""

import copy
import math
import random

import pytest

from stream_nb import TextClassifier
from stream_nb.internals import StreamModel
from support import digest, sample_events

EVENTS = sample_events(3000)
TEXTS, LABELS = [e["text"] for e in EVENTS], [e["label"] for e in EVENTS]
DAY = 86_400


def taught(true=slice(0), weak=slice(0), weak_labels=LABELS, **options):
    model = StreamModel(**options)
    for part, labels, is_weak in ((weak, weak_labels, True), (true, LABELS, False)):
        times = model.admit_times([1.6e9 + n for n in range(len(TEXTS))[part]])
        model.learn_admitted(TEXTS[part], labels[part], times, weak=is_weak)
    return model


def accuracy(model):
    return sum(map(str.__eq__, model.predict_many(TEXTS[-500:]), LABELS[-500:])) / 500


@pytest.mark.parametrize("preset", ["tweets", "textbook"])
def test_weak_examples_alone_label_but_do_not_count_as_examples(preset, tmp_path):
    model = taught(weak=slice(600), preset=preset)
    assert (model.class_counts, model.weak_counts.total()) == ({}, 600)
    assert (model.confidences_checked, model.warm_up_needs(1000)) == (False, {})
    assert accuracy(model) > 0.7
    model.save(tmp_path / "weak.zip")
    loaded = TextClassifier.load(tmp_path / "weak.zip")
    assert loaded.assess_one(TEXTS[0]).reason is None
    assert set(loaded.classes_) == set(model.to_snapshot().state.top_words(3)) == set(LABELS)


def test_wrong_weak_labels_lose_their_say_and_right_ones_keep_it():
    shuffled = random.Random(0).sample(LABELS, len(LABELS))
    wrong = taught(slice(600), slice(600, 2500), shuffled)
    assert wrong.confidences_checked
    assert accuracy(wrong) > accuracy(taught(slice(600))) - 0.02
    right = taught(slice(600), slice(600, 2500))
    assert right._counts.blend.weak_weight > wrong._counts.blend.weak_weight


def test_one_true_label_does_not_take_over():
    assert accuracy(taught(slice(1), slice(1, 600))) > accuracy(taught(weak=slice(1, 600))) - 0.03


def test_forgetting_every_weak_example_leaves_the_model_of_the_true_ones():
    model, plain = taught(slice(100), slice(100, 200)), taught(slice(100))
    assert len({digest(model), digest(plain), digest(taught(slice(200)))}) == 3
    for text, label in zip(TEXTS[100:200], LABELS[100:200], strict=True):
        model.unlearn_admitted(text, label, 0, weak=True)
    for each in (model, plain):
        each.finish_calibration()
    assert digest(model) == digest(plain)
    assert model.predict_proba_many(TEXTS[:50]) == plain.predict_proba_many(TEXTS[:50])
    with pytest.raises(ValueError, match="nothing was changed"):
        model.unlearn_admitted(TEXTS[0], LABELS[0], 0, weak=True)


@pytest.mark.parametrize("options", [{}, {"max_features": 1500}, {"half_life": 20}])
def test_a_saved_model_goes_on_exactly_as_the_original(options, tmp_path):
    model = taught(slice(800, 1000), slice(800), **options)
    model.save(tmp_path / "model.zip")
    twins = [model, StreamModel.load(tmp_path / "model.zip"), copy.deepcopy(model)]
    for twin in twins:
        for part, weak in ((slice(1000, 1900), True), (slice(1900, 2200), False)):
            times = twin.admit_times([1.6e9 + n for n in range(part.start, part.stop)])
            twin.learn_admitted(TEXTS[part], LABELS[part], times, weak=weak)
    results = [(digest(twin), twin.predict_proba_many(TEXTS[:50])) for twin in twins]
    assert results[0] == results[1] == results[2]
    assert (model.evicted > 0) == ("max_features" in options)


def test_shards_merge_table_by_table():
    merged = taught(slice(100))
    merged.merge(taught(weak=slice(200, 400)))
    merged.merge(taught(slice(100, 200), slice(400, 500)))
    assert digest(merged) == digest(taught(slice(200), slice(200, 500)))


def test_guesses_are_those_of_both_tables_and_weak_examples_give_none():
    batch, single, guesses, expected = taught(weak=slice(500)), taught(weak=slice(500)), [], []
    batch.learn_admitted(TEXTS[500:600], LABELS[500:600], (), guesses)
    for text, label in zip(TEXTS[500:600], LABELS[500:600], strict=True):
        answer = single.assess_one(text)
        expected.append((answer.label, answer.confidence))
        single.learn_one(text, label)
    batch.learn_admitted(TEXTS[:5], LABELS[:5], (), guesses, weak=True)
    assert guesses == expected


def test_weak_examples_fade_with_the_half_life():
    model = StreamModel(half_life=DAY)
    model.learn_admitted(["up", "down"], ["a", "b"], model.admit_times([1.6e9] * 2), weak=True)
    before = model.predict_proba_one("up")["a"]
    times = model.admit_times([1.6e9 + day * DAY for day in range(60) for _ in "ab"])
    model.learn_admitted(["x", "y"] * 60, ["a", "b"] * 60, times)
    assert before > 0.6
    assert model.predict_proba_one("up")["a"] == pytest.approx(0.5, abs=1e-3)


def test_an_explanation_credits_words_of_both_tables():
    model = taught(slice(60), slice(60, 600))
    model.learn_admitted(["zebra crossing"] * 3, ["animal"] * 3, (), weak=True)
    why = model.explain("zebra crossing qqq")
    odds = math.log(why.probabilities[why.label] / why.probabilities[why.runner_up])
    assert (why.label, why.unknown) == ("animal", ["qqq"])
    assert sum(word.weight for word in why.words) + why.baseline == pytest.approx(odds)
    assert why.words[0].weight > abs(why.baseline)


@pytest.mark.parametrize("options", [{}, {"half_life": 1}])
def test_a_text_is_noticed_in_either_table_however_faded(options):
    model = taught(slice(10), slice(10, 20), **options)
    texts = [TEXTS[0], TEXTS[10], TEXTS[20], f"{TEXTS[0]} {TEXTS[1]}", ""]
    assert list(map(model.has_counts_of, texts)) == [True, True, False, False, False]
