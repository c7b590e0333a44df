"""Snapshots through a topic, for machines that share no disk."""

import json
import random
import shutil
import uuid

import pytest

from serving import Site
from stream_nb import TextClassifier
from support import Daemon, digest, digest_of, learned, read_lines, sample_events, suspended, until
from topics import QUICK_FAILOVER, Topic, both_clients, drained, group_of, ids_of, mirrored

pytestmark = both_clients


@pytest.fixture
def training(broker):
    return Topic(broker)


@pytest.fixture
def snapshots(broker):
    return Topic(broker, 1)


@pytest.fixture
def train(cli, training, snapshots, client):
    """Trains the model in a folder to the end of the topic, and publishes it."""

    def run(folder, to=snapshots, **options):
        places = training, "--model", folder, "--publish", to
        return cli("train", *places, "--until-end", "--client", client, **options)

    return run


@pytest.fixture
def published(cli, snapshots, client):
    """The digest of the model that a reader of the topic gets."""
    inspect = "inspect", "--model", snapshots, "--json", "--client", client
    return lambda: json.loads(cli(*inspect).stdout)["digest"]


def wordy_events(count):
    """Each adds some two hundred features."""
    chance = random.Random(count)
    return [
        event | {"text": " ".join(chance.randbytes(5).hex() for _ in range(30))}
        for event in sample_events(count)
    ]


def test_a_large_model_outlives_its_training_events_and_its_disk(
    cli, tmp_path, training, snapshots, train, client
):
    events = wordy_events(2000) + [{"text": "zqxv", "label": "new"}] * 30
    training.send(events[:2000])
    train("model")
    assert sum(len(message.value()) for message in snapshots.messages()) > 5_000_000
    training.expire()
    training.send(events[2000:])
    shutil.rmtree(tmp_path / "model")

    label = "label", "-", "--model", snapshots, "--training", training, "--client", client
    done = cli(*label, stdin=f"zqxv\n{events[0]['text']}\n")
    assert [answer["label"] for answer in read_lines(done.stdout)] == ["new", events[0]["label"]]
    assert "warning" not in done.stderr
    assert "Recovering from" in train("model").stderr
    assert digest(tmp_path / "model") == digest_of(events)


def test_half_published_damaged_and_stale_snapshots_are_passed_over(
    broker, tmp_path, training, snapshots, train, published
):
    events, uploads = wordy_events(600), []
    for stop in (200, 400, 600):  # what trainers at three points of the stream would send
        aside = Topic(broker, 1)
        training.send(events[stop - 200 : stop])
        train(f"at-{stop}", aside)
        uploads.append([(message.key(), message.value()) for message in aside.messages()])
    stale, current, newest = uploads
    assert len(newest) > 2

    (key, value), foreign = newest[-1], (b"\xff", b"not a snapshot")
    damaged = [*newest[:-1], (key, value[::-1])]
    snapshots.send([*current, *damaged, *newest[:2], foreign, *stale])
    assert published() == digest_of(events[:400])
    train("at-600")  # the trainer that died halfway is started again
    assert published() == digest_of(events)
    train("at-200")
    assert digest(tmp_path / "at-200") == published() == digest_of(events)


def test_a_trainer_that_has_fallen_behind_does_not_publish(
    cli, spawn, training, snapshots, train, client
):
    events = sample_events(300)
    training.send(events[:50])
    stale = spawn("train", training, "--model", "stale", "--publish", snapshots, "--client", client,
                  "--snapshot-every", 0.1, "--group", snapshots.name)  # fmt: skip
    until(lambda: training.committed(snapshots.name) == training.ends() and snapshots.ends()[0])
    with suspended(stale.process):  # its successor rolls the model back meanwhile
        training.send(events[50:])
        train("model")
        cli("rollback", "--model", "model")
        train("model")
        ends = snapshots.ends()
    stale.says("Not publishing")
    stale.stop()
    assert snapshots.ends() == ends


def test_old_snapshots_are_trimmed_and_a_rollback_is_published(
    cli, training, snapshots, train, published
):
    events = sample_events(300)
    for start in (0, 100, 200):
        training.send(events[start : start + 100])
        train("model")
    cli("rollback", "--model", "model", "--to", 1)
    train("model")
    assert published() == digest_of(events[:100])
    assert len({json.loads(message.key())["sha256"] for message in snapshots.messages()}) == 2


def test_a_snapshot_that_cannot_be_published_is_an_error_but_is_on_disk(
    broker, tmp_path, training, train
):
    training.send(sample_events())
    narrow = Topic(broker, 1, {"max.message.bytes": "1000"})
    assert "on disk, but not published" in train("model", narrow, code=1).stderr
    assert digest(tmp_path / "model") == digest_of(sample_events())


def test_three_labellers_with_no_shared_disk_agree_with_the_trainer(
    request, cli, spawn, broker, tmp_path, training, snapshots, client
):
    events, posts, output = sample_events(4000), Topic(broker), Topic(broker)
    label = "label", posts, "--to", output, "--model", snapshots, "--training", training

    def start(machine):
        (tmp_path / machine).mkdir()
        labeller = Daemon([*label, "--client", client], tmp_path / machine, QUICK_FAILOVER)
        request.addfinalizer(labeller.kill)
        return labeller

    first, *others = map(start, "abc")
    first.says("Waiting for a model")
    trainer = spawn("train", training, "--model", "model", "--publish", snapshots,
                    "--snapshot-every", 1, "--client", client)  # fmt: skip
    with training.traffic(events[:1900]) as taught, posts.traffic(sample_events(50_000)) as sent:
        until(lambda: posts.members(group_of(posts, output)) == 3 and len(taught) == 1900)
        first.kill()
        others.append(start("d"))
        mirrored(training)
        trainer.stop()
    drained(posts, output)
    assert sorted(set(output.ids())) == ids_of(sent)

    def odds():
        model = TextClassifier.load(tmp_path / "model")
        return pytest.approx(model.predict_proba_one("what a flight"), abs=1e-6)

    def all_give(expected):
        name = uuid.uuid4().hex
        for partition in range(3):
            posts.send([{"id": name, "text": "what a flight"}], partition)
        drained(posts, output)
        return [a["probabilities"] for a in output.read() if a["id"] == name] == [expected] * 3

    until(lambda: posts.members(group_of(posts, output)) == 3)
    # One partition has one order, so these agree through the training topic alone.
    # A trainer that has finished fits its calibration again, so this asks one that is running.
    before, train = odds(), ("train", training, "--model", "model", "--until-end")
    training.send(events[1900:2000], 0)
    running = Site(spawn("train", training, "--model", "model", "--http", 0)).ready()
    trainers = running.json("/api/predict", {"text": "what a flight"})["probabilities"]
    running.daemon.kill()
    assert trainers != before
    until(lambda: all_give(pytest.approx(trainers, abs=1e-6)))
    # Each reader interleaves partitions in its own way, and a refit of the calibration then falls
    # at another event. The next snapshot evens that out.
    training.send(events[2000:])
    cli(*train, "--publish", snapshots)
    until(lambda: all_give(odds()))
    for labeller in others:
        labeller.stop()
        assert "Labelled" in labeller.log


def test_chunks_are_cut_to_fit_a_narrow_topic(cli, broker, training, train, client):
    training.send(sample_events(100))
    narrow = Topic(broker, 1, {"max.message.bytes": "10000"})
    train("model", narrow)
    report = cli("inspect", "--model", narrow, "--json", "--client", client).stdout
    assert json.loads(report)["digest"] == digest_of(sample_events(100))


def test_another_models_topic_is_refused_at_the_start_and_later(
    cli, spawn, broker, tmp_path, training, snapshots, train, published, client
):
    events, other, aside = sample_events(800), Topic(broker), Topic(broker, 1)
    ours = "train", other, "--model", "ours", "--client", client, "--publish", snapshots
    trainer = spawn(*ours, "--snapshot-every", 0.1, "--http", 0)
    Site(trainer).ready()  # it has found the topic empty
    training.send(events[:500])
    train("theirs")
    other.send(events[500:])
    trainer.wait(1)
    assert "another model" in trainer.log
    assert "another model" in cli(*ours, "--until-end", code=1).stderr
    assert learned(tmp_path / "ours") <= 300

    # Had both published at the same moment, the first would keep the topic.
    other.send(sample_events(1200)[800:])
    cli(*ours[:-1], aside, "--until-end")
    snapshots.send([(message.key(), message.value()) for message in aside.messages()])
    assert published() == digest_of(events[:500])
