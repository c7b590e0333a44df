"""Stray timestamps, batches of timed examples, and unlearning when the counts cannot tell."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_nb import TextClassifier
from stream_nb.internals import StreamModel
from support import digest, sample_events

EVENTS = sample_events(1500)
TEXTS, LABELS = [e["text"] for e in EVENTS], [e["label"] for e in EVENTS]
DAY, IN_2015, IN_2023 = 86_400, 1.42e9, 1.68e9


def taught(stamps, size=10_000, half_life=7 * DAY):
    model, times, guesses = StreamModel(half_life=half_life), [], []
    for start in range(0, len(stamps), size):
        part = slice(start, min(start + size, len(stamps)))
        times += model.admit_times(stamps[part])
        model.learn_admitted(TEXTS[part], LABELS[part], times[part], guesses)
    return model, times, guesses


def accuracy(model):
    return sum(map(str.__eq__, model.predict_many(TEXTS[1000:]), LABELS[1000:])) / 500


@pytest.mark.parametrize("order", [sorted, list, lambda stamps: sorted(stamps, reverse=True)])
@pytest.mark.parametrize(
    "start",
    [[None], [IN_2023], [None] * 40, [IN_2023] * 12, [IN_2023, None, 0], [IN_2015 + 99 * DAY]],
)
def test_a_wrong_start_does_no_harm_and_can_be_unlearned(start, order):
    draw = random.Random(0)
    stamps = order([IN_2015 + draw.randrange(9 * DAY) for _ in range(1000)])
    model, times, _ = taught(start + stamps[len(start) :])
    assert accuracy(model) > accuracy(taught(stamps)[0]) - 0.02
    model = StreamModel.from_snapshot(model.to_snapshot())
    for text, label, time in zip(TEXTS[:100], LABELS, times, strict=False):
        model.unlearn_admitted(text, label, time)
    rest = StreamModel(half_life=7 * DAY)
    rest.learn_many(TEXTS[100:1000], LABELS[100:1000], stamps[100:])
    assert model.n_terms == rest.n_terms


def test_a_sparse_file_with_the_newest_first_is_no_wrong_start():
    for gap in (0.5, 1, 3, 10):
        model, _, _ = taught([IN_2023 - n * gap * DAY for n in range(80)], half_life=DAY)
        assert model.to_snapshot().state.clock.now == IN_2023


steps = st.sampled_from([1, 1, 1, 60, -60, DAY, 40 * DAY, -400 * DAY, None])


@given(st.lists(st.tuples(steps, st.integers(1, 120)), max_size=6), st.integers(2, 400))
def test_how_timed_examples_are_batched_changes_nothing(runs, size):
    stamps = [IN_2015]
    latest = IN_2015
    for step, count in runs:
        for _ in range(count if step in (1, 60, -60) else count % 7):
            latest += step or 0
            stamps.append(step and latest)
    single, batched = taught(stamps, 1, DAY), taught(stamps, size, DAY)
    assert (digest(single[0]), *single[1:]) == (digest(batched[0]), *batched[1:])


@pytest.mark.parametrize("later", [0.5, 5, 25, 30, 45, 600, 1e5])
@pytest.mark.parametrize("settled", [False, True])
def test_examples_far_apart_in_time_can_be_unlearned_in_either_order(later, settled, tmp_path):
    examples = [("old news", IN_2015), ("fresh news", IN_2015 + later * DAY)]
    for order in (examples, examples[::-1]):
        model = TextClassifier(half_life=DAY)
        model.learn_one("kept", "a", IN_2015)
        model.learn_one(examples[0][0], "a", examples[0][1])
        model.learn_many(
            ["kept"] * 9 * settled, ["a"] * 9 * settled, [examples[1][1]] * 9 * settled
        )
        model.learn_one(examples[1][0], "a", examples[1][1])
        model.save(tmp_path / "model.zip")
        model = TextClassifier.load(tmp_path / "model.zip")
        for text, ts in order:
            model.unlearn_one(text, "a", ts)
            with pytest.raises(ValueError, match="not learned"):
                model.unlearn_one(text, "a", ts)
        assert model._counts.export().features() == [
            "wkept",
            "p<s> kept",
            "pkept </s>",
            "c kep",
            "ckept",
            "cept ",
        ]


def test_after_evictions_only_what_was_learned_can_be_unlearned(tmp_path):
    model = TextClassifier(max_features=300)
    rare = [f"rare{n} thing{n}" for n in range(10)] + ["rare0 thing0"]
    model.learn_many(rare + TEXTS, [7] * 11 + LABELS)
    model.save(tmp_path / "model.zip")
    model = TextClassifier.load(tmp_path / "model.zip")
    for text, label in (("never learned", 7), (TEXTS[0], 7), (rare[1], LABELS[0])):
        with pytest.raises(ValueError, match="not learned"):
            model.unlearn_one(text, label)
    for text in rare[:-2]:
        model.unlearn_one(text, 7)
    model.unlearn_one(rare[0], 7)
    with pytest.raises(ValueError, match="not learned"):
        model.unlearn_one(rare[0], 7)
    assert model.class_counts[7] == 1


def test_receipts_are_bounded_and_keep_the_newest(monkeypatch):
    monkeypatch.setattr("stream_nb._counts._RECEIPTS", 50)
    model = TextClassifier(max_features=20)
    for start in (0, 100):
        texts = [f"text{n}" for n in range(start, start + 100)]
        model.learn_many(texts, ["a"] * 100)
        model.unlearn_one(texts[50], "a")
        with pytest.raises(ValueError, match="too old"):
            model.unlearn_one(texts[49], "a")
    assert len(model._counts.export().receipts) == 50
