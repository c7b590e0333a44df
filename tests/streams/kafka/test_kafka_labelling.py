"""Labellers as a consumer group: every post is labelled, by a model that keeps up."""

import itertools
import json
import os
import signal
from pathlib import Path

import pytest

from support import digest, digest_of, learned, sample_events, suspended, train, until, write_lines
from topics import QUICK_FAILOVER, Topic, both_clients, drained, group_of, ids_of, mirrored

pytestmark = both_clients


@pytest.fixture
def posts(broker):
    return Topic(broker)


@pytest.fixture
def output(broker):
    return Topic(broker)


@pytest.fixture
def label(tmp_path, posts, output, client):
    """The arguments of a labeller whose model knows the sample."""
    train(write_lines(tmp_path / "events.jsonl", sample_events()), model=tmp_path / "model")
    return "label", posts, "--to", output, "--model", "model", "--client", client


def grows(topic):
    before = sum(topic.ends())
    until(lambda: sum(topic.ends()) > before + 300)


def test_killed_and_added_labellers_label_every_post(spawn, label, posts, output):
    with posts.traffic(sample_events(50_000)) as sent:
        first = spawn(*label, env=QUICK_FAILOVER)
        grows(output)
        second = spawn(*label, env=QUICK_FAILOVER)
        until(lambda: posts.members(group_of(posts, output)) == 2)
        grows(output)
        first.kill()
        grows(output)
    drained(posts, output)
    second.stop()
    assert sorted(set(output.ids())) == ids_of(sent)


def test_exactly_once_survives_added_killed_and_frozen_labellers(spawn, label, posts, output):
    def join(members):
        labeller = spawn(*label, "--exactly-once", env=QUICK_FAILOVER)
        until(lambda: posts.members(group_of(posts, output)) == members)
        grows(output)
        return labeller

    with posts.traffic(sample_events(50_000)) as sent:
        killed, frozen, steady = join(1), join(2), join(3)
        killed.kill()
        with suspended(frozen.process):  # it wakes still holding posts that were given away
            until(lambda: posts.members(group_of(posts, output)) == 1)
            grows(output)
        until(lambda: posts.members(group_of(posts, output)) == 2)
        grows(output)
        steady.stop(signal.SIGINT)
        grows(output)
    drained(posts, output)
    frozen.stop()
    assert output.settled().ids() == ids_of(sent)


def test_a_stopped_labeller_repeats_nothing_and_keeps_each_partition_in_order(
    cli, spawn, label, posts, output
):
    with posts.traffic(sample_events(50_000)):
        for number in (signal.SIGTERM, signal.SIGINT):
            labeller = spawn(*label)
            grows(output)
            labeller.stop(number)
    cli(*label, "--until-end")

    def order(topic):
        return sorted(((m.partition(), m.key()) for m in topic.messages()), key=lambda m: m[0])

    assert order(output) == order(posts)


def test_a_labeller_that_waits_for_a_model_holds_no_partitions(
    cli, spawn, label, posts, output, client
):
    waiting = spawn("label", posts, "--to", output, "--model", "missing", "--client", client)
    waiting.says("Waiting for a model")
    posts.send(sample_events(100))
    cli(*label, "--until-end", timeout=30)
    waiting.stop()
    assert output.ids() == ids_of(sample_events(100))


def test_plain_text_is_labelled_and_doubts_and_rubbish_are_set_aside(
    cli, broker, label, posts, output
):
    review, dead = Topic(broker, 1), Topic(broker, 1)
    posts.send([b"I love it, thank you!", b"\xff\xfe", b"qzxj", None, b'"so awful"'], 2)
    cli(*label, "--until-end", "--review", review, "--dead-letter", dead)
    assert [(answer["id"], answer["label"]) for answer in output.read()] == [
        ("2:0", "positive"),
        ("2:2", None),
        ("2:4", "negative"),
    ]
    assert [(each["text"], each["reason"]) for each in review.read()] == [
        ("qzxj", "no_known_words")
    ]
    assert [(letter["position"], letter["reason"]) for letter in dead.read()] == [
        ({"partition": 2, "offset": 1}, "invalid_encoding"),
        ({"partition": 2, "offset": 3}, "tombstone"),
    ]


@pytest.mark.parametrize("mode", [(), ("--exactly-once",)], ids=["plain", "transactional"])
def test_a_wrong_field_keeps_the_place_but_later_rubbish_is_passed(cli, label, posts, output, mode):
    label = *label, "--until-end", *mode
    posts.send([{"id": str(n), "words": "I love it"} for n in range(30)])
    assert "--text-field" in cli(*label, code=1, timeout=30).stderr
    cli(*label, "--text-field", "words")
    posts.send([b'{"broken'] * 10)
    assert "Rejected 10" in cli(*label, timeout=30).stderr
    assert len(output.read()) == 30
    assert posts.committed(group_of(posts, output)) == posts.ends()


def test_a_post_too_large_to_be_kept_is_still_answered(cli, broker, label, output):
    large = Topic(broker, config={"max.message.bytes": "5000000"})
    producer = large.producer(**{"message.max.bytes": 5_000_000})
    large.send([{"id": "1", "text": "good " * 205_000}, {"id": "2", "text": "good"}], 0, producer)
    cli("label", large, *label[2:], "--until-end", "--keep-original")
    assert [(a["id"], "original" in a) for a in output.read()] == [("1", False), ("2", True)]


def asker(posts, output):
    """A function that posts a text and returns its answer."""
    numbers = itertools.count()

    def ask(text):
        name = f"question {next(numbers)}"
        posts.send([{"id": name, "text": text}])
        return until(lambda: [answer for answer in output.read() if answer["id"] == name])[0]

    return ask


def test_new_labels_apply_at_once_and_a_rollback_takes_them_back(
    cli, spawn, broker, tmp_path, posts, output, client
):
    events, ask = sample_events(720), asker(posts, output)
    poison = [{"id": f"bad {n}", "text": "zqxv", "label": "poison"} for n in range(30)]
    training, options = Topic(broker).send(events[:700]), ("--model", "model", "--client", client)
    cli("train", training, "--until-end", *options)
    good = json.loads(cli("inspect", "--model", "model", "--json").stdout)["generation"]
    labeller = spawn("label", posts, "--to", output, "--training", training, *options)
    assert ask("zqxv")["label"] is None

    training.send(poison)
    until(lambda: ask("zqxv")["model"] == f"{good}+30")  # with no trainer running
    assert ask("zqxv")["label"] == "poison"

    cli("train", training, "--until-end", *options)
    assert "30 messages" in cli("rollback", "--model", "model", "--to", good).stderr
    until(lambda: ask("zqxv")["label"] is None)
    training.send(events[700:])
    until(lambda: ask("zqxv")["model"].endswith("+20"))
    assert "poison" not in ask("zqxv")["probabilities"]
    labeller.stop()
    cli("train", training, "--until-end", *options)
    assert digest(tmp_path / "model") == digest_of(events)


def test_run_trains_and_labels_in_one_process(spawn, broker, tmp_path, posts, output, client):
    events, training = sample_events(300), Topic(broker)
    training.send(events[:200])
    posts.send(events)
    both = spawn("run", posts, "--to", output, "--training", training, "--model", "model",
                 "--client", client)  # fmt: skip
    drained(posts, output)
    mirrored(training.send(events[200:]))
    both.stop()
    assert {answer["reason"] for answer in output.read()} == {None}
    assert output.ids() == ids_of(events)
    assert learned(tmp_path / "model") == 300


def test_workers_share_the_partitions_and_stop_together(spawn, label, posts, output):
    parent = spawn(*label, "--workers", 2)
    until(lambda: posts.members(group_of(posts, output)) == 2)
    drained(posts.send(sample_events(900)), output)
    parent.stop()
    assert parent.log.count("Labelled") == 2
    assert sorted(set(output.ids())) == ids_of(sample_events(900))


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the workers in /proc")
def test_a_killed_worker_stops_the_others_with_an_error(spawn, label, posts, output):
    parent = spawn(*label, "--workers", 2)
    until(lambda: posts.members(group_of(posts, output)) == 2)
    pid = parent.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    os.kill(int(children[-1]), signal.SIGKILL)
    parent.wait(1, seconds=15)
    assert "so all workers were stopped" in parent.log


def test_workers_that_each_find_only_rubbish_do_not_wait_for_each_other(spawn, label, posts):
    posts.send([{"id": str(n), "words": "I love it"} for n in range(30)])
    parent = spawn(*label, "--workers", 2, "--until-end")
    parent.wait(1, seconds=45)
    assert "--text-field" in parent.log
