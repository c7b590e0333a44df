"""What events do to the counts: in any order of partitions, when weak, and at the class limit."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_nb.internals import StreamModel
from stream_nb_consumers.model.checkpoint import Checkpoint
from stream_nb_consumers.model.learner import Learner
from stream_nb_consumers.streams.records import Batch
from support import digest, digest_of, read_lines, sample_events, train, write_lines


def new_learner(**options):
    return Learner(StreamModel(**options), Checkpoint())


def apply(learner, events, partition=None):
    """On a topic, each event's `sent` is its Kafka timestamp."""
    values = [json.dumps({k: v for k, v in event.items() if k != "sent"}) for event in events]
    batch = Batch(values, stamp=lambda index: events[index].get("sent"))
    batch.partitions = None if partition is None else [partition] * len(events)
    return learner.apply(learner.parser().parse(batch).events, source="kafka://here/t").outcomes


EVENT = st.fixed_dictionaries(
    {
        "id": st.sampled_from("12"),
        "text": st.just("same text"),
        "label": st.sampled_from("abc"),
        "forget": st.sampled_from([False, False, True]),
    }
)


@settings(max_examples=200)
@given(st.lists(st.tuples(EVENT, st.integers(0, 2)), max_size=8), st.randoms(), st.booleans())
def test_the_event_sent_last_wins_in_any_order_of_reading(sent, chance, restarts):
    partitions, last = {}, {}
    for moment, (event, partition) in enumerate(sent):
        partitions.setdefault(partition, []).append(event | {"sent": 1.7e9 + moment / 1000})
        last[event["id"]] = event
    learner = new_learner()
    while unread := [partition for partition, events in partitions.items() if events]:
        partition = chance.choice(unread)
        apply(learner, [partitions[partition].pop(0)], partition)
        learner = Learner.restore(learner.snapshot(1)) if restarts else learner
    assert digest(learner.model) == digest_of([e for e in last.values() if not e["forget"]])


def test_within_a_partition_the_offsets_decide_whatever_the_timestamps_say():
    learner, event = new_learner(), {"id": "1", "text": "hi"}
    apply(learner, [event | {"label": "a", "sent": 9.0}, event | {"label": "b", "sent": 5.0}], 0)
    assert learner.model.class_counts == {"b": 1}


@pytest.mark.parametrize(("forgotten_at", "left"), [(2.0, 0), (0.5, 1)])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_example_without_an_id_is_forgotten_only_by_a_later_event(order, forgotten_at, left):
    example = {"text": "hi", "label": "a", "sent": 1.0}
    events, learner = [example, example | {"forget": True, "sent": forgotten_at}], new_learner()
    for partition in order:
        apply(learner, [events[partition]], partition)
    assert learner.model.class_counts.total() == left


@pytest.mark.parametrize(
    ("forgotten", "left"), [([{}, {}], 0), ([{}], 0.5), ([{"ts": 1.6e9}], 1)], ids=str
)
def test_each_copy_without_an_id_is_forgotten_at_its_own_weight(forgotten, left):
    learner, copy = new_learner(half_life=100, preset="textbook"), {"text": "word", "label": "a"}
    other = {"id": "1", "text": "word", "label": "a", "ts": 1.6e9 + 100}
    apply(learner, [copy | {"ts": 1.6e9}, copy | {"ts": 1.6e9 + 100}, other])
    learner = Learner.restore(learner.snapshot(1))
    apply(learner, [copy | {"forget": True} | more for more in forgotten])
    assert learner.model.to_snapshot().state.present_counts().sum() == pytest.approx(1 + left)


def test_corrections_use_up_no_history_and_its_size_is_kept(tmp_path):
    events, model = sample_events(10), tmp_path / "model"
    wavering = [events[9] | {"label": "xy"[n % 2]} for n in range(50)]
    train(write_lines(tmp_path / "a.jsonl", events + wavering), model=model, history=10)
    more = write_lines(tmp_path / "b.jsonl", [events[0], *sample_events(12)[10:], events[1]])
    assert train(more, model=model) == {"repeated": 1, "learned": 3}


@pytest.mark.parametrize("identity", [{"id": "1"}, {}], ids=["id", "no id"])
@pytest.mark.parametrize("order", [1, -1], ids=["weak first", "true first"])
def test_a_true_label_replaces_the_weak_one_and_is_never_replaced(identity, order):
    post, learner = identity | {"text": "some post"}, new_learner()
    apply(learner, [post | {"label": "guess", "weak": True}, post | {"label": "truth"}][::order])
    assert digest(learner.model) == digest_of([post | {"label": "truth"}])
    assert apply(learner, [post | {"forget": True, "weak": True}]) == {"not_learned": 1}


def test_weak_events_repeat_are_corrected_and_forgotten_and_are_never_scored(cli, tmp_path):
    weak = [event | {"weak": True} for event in sample_events(60)]
    steady, mended = new_learner(), new_learner()
    apply(steady, weak[1:])
    apply(mended, [event | {"label": "wrong"} for event in weak[:9]] + weak[9:])
    mended = Learner.restore(mended.snapshot(1))
    outcomes = apply(mended, [*weak, weak[0] | {"forget": True}])
    assert outcomes == {"corrected": 9, "repeated": 51, "forgotten": 1}
    assert digest(mended.model) == digest(steady.model) != digest_of([])
    both = write_lines(tmp_path / "both.jsonl", weak + sample_events(100)[60:])
    assert json.loads(cli("evaluate", both, "--json").stdout)["examples"] == 40


@pytest.mark.parametrize("batch", [1, 2000])
def test_a_corrected_typo_frees_its_slot_at_once(tmp_path, batch):
    labels = [("1", "a"), ("2", "typo"), ("3", "early"), ("2", "a"), ("4", "b"), ("5", "late")]
    events = [{"id": n, "text": f"post {n}", "label": label} for n, label in labels]
    path, model = write_lines(tmp_path / "in.jsonl", events), tmp_path / "model"
    train(path, model=model, max_classes=2, snapshot_events=batch)
    assert digest(model) == digest_of([events[0], *events[3:5]])
    letters = read_lines(model / "rejected.jsonl")
    assert [(each["position"]["line"], each["reason"]) for each in letters] == [
        (3, "too_many_classes"),
        (6, "too_many_classes"),
    ]
