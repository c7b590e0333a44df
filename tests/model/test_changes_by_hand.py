"""`rollback`, `classes`, `erase`, and resuming with other flags."""

import json
from contextlib import closing

import pytest

from stream_nb.internals import generations
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.model.erasure import erase_from_snapshots
from stream_nb_consumers.model.rollback import roll_back
from stream_nb_consumers.model.store import FolderWriter
from stream_nb_consumers.programs.classes import change_classes
from support import digest, digest_of, read_lines, sample_events, train, until, write_lines

EVENTS = sample_events(300)
BARE = [{"text": event["text"], "label": event["label"]} for event in EVENTS]


def renamed(events, **names):
    changed = [event | {"label": names.get(event["label"], event["label"])} for event in events]
    return [event for event in changed if event["label"]]


def rollback(model, to=None):
    with closing(FolderWriter(str(model))) as folder:
        roll_back(folder, to)
    return digest(model)


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def stream(tmp_path):
    return tmp_path / "in.jsonl"


def test_each_rollback_goes_further_back_prunes_nothing_and_can_be_undone(model, stream):
    train(write_lines(stream, EVENTS[:200]), model=model, snapshot_events=10, keep_latest=20)
    assert [rollback(model) for _ in "ab"] == [digest_of(EVENTS[:190]), digest_of(EVENTS[:180])]
    assert len(generations(model)) == 22
    assert rollback(model, 20) == digest_of(EVENTS[:200])
    assert rollback(model) == digest_of(EVENTS[:190])


def test_lifted_rules_are_pointed_out_and_forgetting_changes_no_setting(
    cli, model, stream, tmp_path
):
    write_lines(stream, [{"said": e["text"], "label": e["label"]} for e in EVENTS])
    train(stream, model=model, text_field="said", labels="positive,negative,neutral", max_classes=5)
    gone = write_lines(tmp_path / "gone.jsonl", BARE[:5])
    assert "warning" not in cli("train", gone, "--model", model, "--forget").stderr
    log = cli("train", write_lines(tmp_path / "more.jsonl", BARE[:5]), "--model", model).stderr
    assert "--labels positive,negative,neutral, which is not given" in log
    assert "--max-classes 5, which is not given" in log
    write_lines(stream, [{"said": "zorblat", "text": "decoy", "label": "alien"}] * 9, "a")
    done = cli("label", "-", "--model", model, "--training", stream, stdin="zorblat\n")
    assert read_lines(done.stdout)[0]["label"] == "alien"


@pytest.mark.parametrize("events", [EVENTS, BARE], ids=["ids", "no ids"])
@pytest.mark.parametrize("new", ["calm", "positive", None], ids=["rename", "merge", "drop"])
def test_a_class_change_holds_for_later_events_forgetting_and_replays(model, stream, events, new):
    train(write_lines(stream, events[:200]), model=model)
    change_classes(str(model), [f"Neutral={new}"] if new else [], [] if new else ["neutral"])
    assert digest(model) == digest_of(renamed(events[:200], neutral=new))
    forgotten = [event | {"forget": True} for event in events[:50]]
    train(write_lines(stream, events[200:] + forgotten, "a"), model=model)
    expected = digest_of(renamed(events[50:], neutral=new))
    assert digest(model) == expected
    for generation in generations(model):
        generation.path.unlink()
    train(stream, model=model)
    assert digest(model) == expected


def test_a_mistaken_change_is_refused_or_undone(model, stream):
    train(write_lines(stream, EVENTS[:200]), model=model)
    with pytest.raises(CommandError, match="Did you mean 'neutral'"):
        change_classes(str(model), ["positive=good", "nuetral=calm"], [])
    with pytest.raises(CommandError, match="'neutral' now stands for 'calm'"):
        change_classes(str(model), ["neutral=calm", "positive=neutral"], [])
    change_classes(str(model), ["neutral=calm"], [])
    change_classes(str(model), ["calm=neutral"], [])
    assert digest(model) == digest_of(EVENTS[:200])
    before, _ = change_classes(str(model), ["neutral=positive"], ["negative"])
    rollback(model, before)
    train(write_lines(stream, EVENTS[200:], "a"), model=model)
    assert digest(model) == digest_of(EVENTS)


def test_a_change_reaches_a_running_trainer_and_labeller(cli, spawn, model, stream, tmp_path):
    train(write_lines(stream, EVENTS), model=model)
    posts = write_lines(tmp_path / "posts.jsonl", [])
    trainer = spawn("train", stream, "--model", model, "--follow", "--http", 0)
    labeller = spawn("label", posts, "--follow", "--model", model, "--training", stream)
    trainer.says("The page is at")
    listed = json.loads(
        cli("classes", "--model", model, "--rename", "neutral=calm", "--json").stdout
    )
    assert listed["classes"]["calm"]["former_names"] == ["neutral"]

    def classes():
        write_lines(posts, [{"text": "food"}], "a")
        return set(until(lambda: read_lines(labeller.output))[-1]["probabilities"])

    until(lambda: classes() == {"calm", "negative", "positive"})
    assert "neutral" in cli("classes", "--model", model).stdout


def test_erasure_leaves_no_trace_in_any_file_that_is_kept(cli, model, stream, tmp_path):
    theirs = [
        {"id": "p1", "text": 'I live in the "zanzibarweg", café side', "label": "neutral"},
        {"text": "call zanzibarweg 7", "label": "negative"},
        {"id": "p3", "text": "zanzibarweg again", "label": "negative", "weak": True},
        {"id": "p4", "text": "unlabelled zanzibarweg post"},
    ]
    write_lines(stream, [*EVENTS[:150], *theirs, theirs[1], {"text": "no label"}, *EVENTS[150:]])
    train(stream, model=model, snapshot_events=100)
    cli("label", stream, "--model", model, "--archive", "posts.db")
    person = write_lines(tmp_path / "person.jsonl", theirs)

    def traces():
        kept = [*model.iterdir(), *tmp_path.glob("posts.db*")]
        return {path.name for path in kept if b"zanz" in path.read_bytes()}

    assert {"posts.db", "rejected.jsonl"} < traces()
    for _ in "ab":
        log = cli("erase", person, "--model", model, "--archive", "posts.db").stderr
        assert "3 of the 4 posts had been learned" in log
        assert "remain in any topic" in log
        assert traces() == set()
    assert digest(model) == digest_of(EVENTS)
    assert len(read_lines(model / "rejected.jsonl")) == 1
    for generation in generations(model)[1:]:  # so that the trainer replays their events
        generation.path.unlink()
    train(stream, model=model)
    assert digest(model) == digest_of(EVENTS)


def test_erasure_says_so_when_a_post_may_be_out_of_its_reach(cli, model, stream, tmp_path):
    train(write_lines(stream, EVENTS), model=model, history=100)
    person = write_lines(tmp_path / "person.jsonl", [EVENTS[0], EVENTS[-1]])
    assert (
        "1 posts are not in the id history" in cli("erase", person, "--model", model, code=1).stderr
    )
    assert digest(model) == digest_of(EVENTS[:-1])


def test_a_freed_name_is_a_class_again_for_new_events_only(model, stream):
    train(write_lines(stream, EVENTS[:200]), model=model)
    change_classes(str(model), [], ["neutral"])
    change_classes(str(model), ["neutral=neutral"], [])
    train(write_lines(stream, EVENTS[200:], "a"), model=model)
    assert digest(model) == digest_of(renamed(EVENTS[:200], neutral=None) + EVENTS[200:])


def erase(model, *posts):
    with closing(FolderWriter(str(model))) as folder:
        return erase_from_snapshots(folder, [(post.get("id"), post["text"]) for post in posts])


def test_erasure_notices_a_post_that_was_learned_under_another_id(model, stream):
    train(write_lines(stream, EVENTS), model=model)
    assert erase(model, BARE[0], {"text": "never seen before"}).doubtful == 1


def test_erasure_points_out_the_same_text_under_another_id(model, stream):
    train(write_lines(stream, [*EVENTS, EVENTS[0] | {"id": "retweet"}]), model=model)
    assert erase(model, *EVENTS[:2]).shared == 1


def test_a_forgetting_that_was_rolled_back_stays_undone_after_an_edit(model, stream):
    forgets = [event | {"forget": True} for event in EVENTS[:10]]
    train(write_lines(stream, EVENTS[:30]), model=model)
    train(write_lines(stream, forgets, "a"), model=model)
    rollback(model)
    train(write_lines(stream, [EVENTS[30], *EVENTS[:30], *forgets]), model=model)
    assert digest(model) == digest_of(EVENTS[:31])


def test_erasure_finds_each_merged_copy_and_holds_under_any_label(cli, model, stream, tmp_path):
    for name, events in (("a", BARE[:50]), ("b", BARE[49:100])):
        train(write_lines(tmp_path / f"{name}.jsonl", events), model=tmp_path / name)
    cli("merge", "a", "b", "--model", model)
    erase(model, BARE[49])
    train(write_lines(stream, [BARE[49] | {"label": "brand new"}]), model=model)
    assert digest(model) == digest_of(BARE[:49] + BARE[50:100])
