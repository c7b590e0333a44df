"""The trainer on a topic: each event counts exactly once, whatever happens to the trainer."""

import csv
import json
import random
import signal
import time

import pytest

from support import digest, digest_of, learned, read_lines, sample_events, until, write_lines
from topics import CLIENTS, Topic, both_clients, mirrored


@both_clients
def test_airline_tweets_go_through_a_topic_as_through_a_file(
    cli, spawn, broker, data, tmp_path, client
):
    file, using = data / "airline" / "Tweets.csv", ("--client", client)
    training, posts, output = Topic(broker), Topic(broker), Topic(broker)
    labeller = spawn("label", posts, "--to", output, "--model", "model", "--until-end", *using)
    cli("feed", file, "--to", training, *using)
    cli("feed", file, "--to", posts, "--no-labels", *using)
    labeller.says("Waiting for a model")
    trainer = spawn("train", training, "--model", "model", "--until-end", *using)
    cli("train", file, "--model", "from-file")
    trainer.wait()
    labeller.wait()

    with file.open(newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    answers, truth = output.read(), {row["tweet_id"]: row["airline_sentiment"] for row in rows}
    assert min(training.ends()) > 4000
    assert digest(tmp_path / "model") == digest(tmp_path / "from-file")
    assert sorted(answer["id"] for answer in answers) == sorted(row["tweet_id"] for row in rows)
    assert all(answer["label"] for answer in answers)
    assert sum(answer["label"] == truth[answer["id"]] for answer in answers) > 0.85 * len(rows)


@both_clients
def test_twenty_kills_lose_nothing_and_count_nothing_twice(cli, spawn, broker, tmp_path, client):
    # Without ids, so that only the stored offsets keep an event from counting twice.
    events = [{"text": e["text"], "label": e["label"]} for e in sample_events(30_000)]
    training, model, chance = Topic(broker), tmp_path / "model", random.Random(1)
    train = "train", training, "--model", model, "--client", client, "--snapshot-events", 200
    torn = 0
    for kill in range(20):
        before = set(model.glob("*snapshot-*"))
        training.send(events[1500 * kill : 1500 * (kill + 1)])
        trainer, deadline = spawn(*train), time.monotonic() + 60
        pattern = ".snapshot-*" if kill % 2 else "snapshot-*"  # being written, or complete
        while not set(model.glob(pattern)) - before:
            assert time.monotonic() < deadline, trainer.log
            time.sleep(0.001)
        if not kill % 2:
            time.sleep(chance.uniform(0, 0.1))
        trainer.kill()
        torn += bool(set(model.glob(".snapshot-*")) - before)
    cli(*train[:-2], "--until-end")
    assert torn >= 3
    assert digest(model) == digest_of(events)


@pytest.mark.parametrize("clients", [CLIENTS, CLIENTS[::-1]], ids=" to ".join)
def test_a_signal_saves_and_the_other_client_takes_over(cli, spawn, broker, tmp_path, clients):
    events = [{"text": e["text"], "label": e["label"]} for e in sample_events(40_000)]
    training, model = Topic(broker), tmp_path / "model"
    train = "train", training, "--model", model, "--client"
    with training.traffic(events) as sent:
        for client, number in zip(clients, (signal.SIGTERM, signal.SIGINT), strict=True):
            trainer, goal = spawn(*train, client), len(sent) + 500
            until(lambda n=goal: sum(training.committed(f"stream-nb-train.{training.name}")) > n)
            trainer.stop(number)
            assert learned(model) > goal
    idle = spawn(*train, clients[0])
    mirrored(training.send(events[-1:]))
    idle.stop()
    assert digest(model) == digest_of(sent + events[-1:])


@both_clients
def test_lag_tools_see_how_far_the_trainer_is(cli, broker, client):
    events, training = sample_events(400), Topic(broker)
    read = training.send(events[:300]).ends()
    cli("train", training, "--model", "model", "--until-end", "--group", training.name,
        "--client", client)  # fmt: skip
    training.send(events[300:])
    assert training.committed(training.name) == read
    assert sum(training.ends()) - sum(read) == 100


@both_clients
def test_corrections_and_forgetting_work_through_a_topic(cli, broker, tmp_path, client):
    events, training, using = sample_events(300), Topic(broker), ("--client", client)
    corrected = [event | {"label": "other"} for event in events[:50]]
    nameless = [{"text": f"no id here {n}", "label": "other"} for n in range(20)]
    first = write_lines(tmp_path / "first.jsonl", [*events, *nameless, *corrected, *events[200:]])
    gone = write_lines(tmp_path / "gone.jsonl", events[50:100] + nameless[:10])
    cli("feed", first, "--to", training, *using)
    cli("feed", gone, "--to", training, "--forget", *using)
    done = cli("train", training, "--model", "model", "--until-end", *using)
    for outcome in ("Learned 320", "corrected 50", "repeated 100", "forgotten 60"):
        assert outcome in done.stderr
    assert digest(tmp_path / "model") == digest_of(corrected + events[100:] + nameless[10:])


@both_clients
def test_bad_messages_go_to_a_dead_letter_topic_with_their_position(cli, broker, tmp_path, client):
    bad = [
        (None, "tombstone"),
        (b'{"text": "caf\xe9", "label": "positive"}', "invalid_encoding"),
        (b'{"text": "cut sho', "broken_json"),
        (b'{"text": ' + b"[" * 100_000, "broken_json"),
        (b'{"text": 7, "label": "positive"}', "wrong_type"),
        (b'{"text": "hello", "label": null}', "no_label"),
        (b'{"text": "hello", "label": NaN}', "no_label"),
        (b"plain text", "no_label"),
        (b"\0\xff" * 1_500_000, "too_large"),  # more than the dead-letter topic would take
    ]
    events, dead = sample_events(90), Topic(broker)
    training = Topic(broker, config={"max.message.bytes": "5000000"})
    mixed = [m for n, (value, _) in enumerate(bad) for m in (*events[10 * n : 10 * n + 10], value)]
    training.send(mixed, 1, training.producer(**{"message.max.bytes": 5_000_000}))
    train = "train", training, "--model", "model", "--until-end", "--dead-letter", dead
    assert "rejected 9" in cli(*train, "--client", client).stderr
    assert "Nothing new" in cli(*train, "--client", client).stderr

    letters = sorted(dead.read(), key=lambda letter: letter["position"]["offset"])
    assert digest(tmp_path / "model") == digest_of(events)
    assert [(letter["source"], letter["position"], letter["reason"]) for letter in letters] == [
        (str(training), {"partition": 1, "offset": 11 * n + 10}, reason)
        for n, (_, reason) in enumerate(bad)
    ]
    assert letters[2]["message"] == '{"text": "cut sho'
    assert letters[-1]["size"] == 3_000_000


@both_clients
def test_trainers_on_separate_partitions_merge_into_one_that_goes_on(cli, broker, tmp_path, client):
    events = [{"text": e["text"], "label": e["label"]} for e in sample_events(1200)]
    training = Topic(broker)
    train = "train", training, "--until-end", "--client", client, "--model"
    for partition in range(3):
        training.send(events[300 * partition : 300 * partition + 300], partition)
    cli(*train, "a", "--partitions", "0")
    cli(*train, "b", "--partitions", "1,2")
    cli(*train, "c", "--partitions", "2")
    assert "no partition 3" in cli(*train, "d", "--partitions", "3", code=1).stderr
    assert "partition 2" in cli("merge", "b", "c", "--model", "twice", code=1).stderr
    assert learned(tmp_path / "twice") == 0

    cli("merge", "a", "b", "--model", "all")
    assert digest(tmp_path / "all") == digest_of(events[:900])
    training.send(events[900:])
    cli(*train, "all")
    assert digest(tmp_path / "all") == digest_of(events)


@both_clients
def test_topics_are_created_with_the_settings_of_their_role(cli, broker, client):
    taken = Topic(broker, 2)
    prefix, using = f"{taken.name}.", ("--client", client)
    made = cli("topics", f"kafka://{broker}", taken, "--prefix", prefix, "--partitions", 4, *using)
    names = "training", "tweets", "labelled", "review", "dead-letters", "snapshots"
    settings = {name: Topic(broker, name=prefix + name).settings() for name in names}
    assert [each["partitions"] for each in settings.values()] == [4, 4, 4, 4, 4, 1]
    assert {each["cleanup.policy"] for each in settings.values()} == {"delete"}
    assert [n for n in names if settings[n]["retention.ms"] == "-1"] == ["training", "snapshots"]
    assert f"{taken}: exists, with 2 partitions" in made.stdout
    refused = cli("topics", f"{taken}-copies", "--replicas", 99, *using, code=1)
    assert "replication factor" in refused.stderr.lower()


@both_clients
def test_evaluate_reads_a_topic_to_its_end(cli, broker, client):
    training = Topic(broker).send(sample_events(500))
    report = json.loads(cli("evaluate", training, "--json", "--client", client).stdout)
    assert 0.4 < report["accuracy"] < 1
    assert len(read_lines(cli("feed", training, "--client", client).stdout)) == 500
