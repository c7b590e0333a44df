"""Repeats, corrections and forgetting, through the stream and across restarts."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import support
from stream_nb import TextClassifier
from stream_nb.internals import StreamModel
from stream_nb_consumers.model.checkpoint import Checkpoint
from stream_nb_consumers.model.learner import Learner
from stream_nb_consumers.settings.groups import Rules
from stream_nb_consumers.streams.records import Batch
from support import digest, digest_of, sample_events, write_lines

EVENTS = sample_events()


@pytest.fixture
def train(cli, tmp_path):
    """Each call is a new process, which reads these events from a pipe."""

    def run(events, *options):
        lines = "".join(json.dumps(event) + "\n" for event in events)
        return cli("train", "-", "--model", "model", *options, stdin=lines).stderr

    return run


def apply(learner, events):
    batch = Batch([json.dumps(event) for event in events])
    return learner.apply(learner.parser().parse(batch).events).outcomes


def test_repeats_count_once_and_corrections_move_the_counts(train, tmp_path):
    train([{**event, "label": "typo"} for event in EVENTS[:10]] + EVENTS[10:])
    assert "Corrected 10, repeated 710" in train(EVENTS)
    assert digest(tmp_path / "model") == digest_of(EVENTS)
    assert "typo" not in TextClassifier.load(tmp_path / "model").classes_


def test_the_same_id_with_other_text_is_a_new_example(train, tmp_path):
    train(EVENTS[:100])
    train([{**event, "id": str(n)} for n, event in enumerate(EVENTS[100:200], 1)])
    assert digest(tmp_path / "model") == digest_of(EVENTS[:200])


def test_a_forgotten_example_leaves_no_trace_in_the_next_snapshot(train, tmp_path):
    secret = {"id": "s", "text": "my address is zanzibarweg", "label": "neutral"}
    train([secret, *EVENTS])
    report = train([{"id": "s", "text": secret["text"], "forget": True}] * 2)
    assert "Forgotten 1, not learned 1" in report
    assert "Nothing to forget at line 2" in report
    assert digest(tmp_path / "model") == digest_of(EVENTS)
    first, second = sorted((tmp_path / "model").glob("*.zip"))
    assert zipfile.is_zipfile(second)
    assert (b"zanz" in first.read_bytes(), b"zanz" in second.read_bytes()) == (True, False)


@pytest.mark.parametrize("fields", [("id", "text", "label"), ("text", "label")])
@pytest.mark.parametrize("through_feed", [False, True])
def test_a_whole_file_can_be_forgotten(cli, tmp_path, fields, through_feed):
    bad = write_lines(tmp_path / "bad.jsonl", [{k: e[k] for k in fields} for e in EVENTS[:200]])
    cli("train", bad, write_lines(tmp_path / "good.jsonl", EVENTS[200:]), "--model", "model")
    if through_feed:
        cli("train", "-", "--model", "model", stdin=cli("feed", bad, "--forget").stdout)
    else:
        cli("train", bad, "--model", "model", "--forget")
    assert digest(tmp_path / "model") == digest_of(EVENTS[200:])


def test_the_history_is_bounded_and_keeps_the_latest(train):
    train(EVENTS, "--history", 100)
    assert "Repeated 100" in train(EVENTS[-100:], "--history", 100)
    assert "Learned 1 " in train(EVENTS[-101:-100], "--history", 100)


event = st.fixed_dictionaries(
    {
        "id": st.sampled_from([None, "1", "2", "3"]),
        "text": st.sampled_from(["good one", "bad one", "not good", ""]),
        "label": st.sampled_from("abc"),
        "forget": st.sampled_from([False, False, True]),
    }
)


@given(st.lists(st.lists(event, max_size=12), max_size=5))
def test_any_stream_with_restarts_equals_training_on_what_remains(batches):
    learner, kept, anonymous = Learner(StreamModel(), Checkpoint()), {}, []
    for batch in batches:
        apply(learner, batch)
        learner = Learner.restore(learner.snapshot(1))
        for each in batch:
            example = {"text": each["text"], "label": each["label"]}
            if each["id"] and each["forget"]:
                kept.pop((each["id"], each["text"]), None)
            elif each["id"]:
                kept[each["id"], each["text"]] = example
            elif not each["forget"]:
                anonymous.append(example)
            elif example in anonymous:
                anonymous.remove(example)
    assert digest(learner.model) == digest_of([*kept.values(), *anonymous])


def test_a_full_history_gives_the_same_result_with_and_without_restarts():
    stream = [{**EVENTS[n * n % 97], "forget": n % 7 == 0} for n in range(600)]
    steady, restarted = (Learner(StreamModel(), Checkpoint(rules=Rules(history=30))) for _ in "ab")
    apply(steady, stream)
    for start in range(0, len(stream), 11):
        apply(restarted, stream[start : start + 11])
        restarted = Learner.restore(restarted.snapshot(1))
    assert digest(restarted.model) == digest(steady.model)


def test_with_a_half_life_a_correction_keeps_the_examples_time():
    timed = [{**event, "ts": 1.6e9 + 600 * n} for n, event in enumerate(EVENTS[:300])]
    right, corrected = (Learner(StreamModel(half_life=36_000), Checkpoint()) for _ in "ab")
    apply(right, timed)
    apply(corrected, [{**timed[0], "label": "typo"}, *timed[1:], {**timed[0], "ts": 1.7e9}])
    for event in timed[:20]:
        expected = right.model.joint_log_likelihood(event["text"])
        assert corrected.model.joint_log_likelihood(event["text"]) == pytest.approx(expected)


def test_a_table_without_ids_is_forgotten_by_text_and_label(cli, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nsame,a\nsame,b\n")
    (tmp_path / "gone.csv").write_text("text,label\nsame,b\n")
    cli("train", "a.csv", "--model", "model")
    cli("train", "gone.csv", "--model", "model", "--forget")
    assert TextClassifier.load(tmp_path / "model").class_counts == {"a": 1}


@pytest.mark.parametrize("snapshot_events", [360, 10**6])
def test_once_a_trainer_has_finished_the_order_and_corrections_leave_no_mark(
    tmp_path, snapshot_events
):
    mended = [event | {"label": "neutral"} for event in EVENTS[:360]] + EVENTS[::-1]
    odds = []
    for name, events in (("straight", EVENTS), ("mended", mended)):
        path = write_lines(tmp_path / f"{name}.jsonl", events)
        support.train(path, model=tmp_path / name, snapshot_events=snapshot_events)
        odds.append(TextClassifier.load(tmp_path / name).predict_proba_one("late but good food"))
    assert odds[0] == pytest.approx(odds[1], abs=1e-4)
