"""What the first release stored opens whole, and work goes on from it."""

import json
import shutil
import uuid
import zipfile
from pathlib import Path

import pytest
from kafka import KafkaAdminClient

from stream_nb import TextClassifier
from support import read_lines, sample_events, until, write_lines
from topics import Topic, both_clients

STORED = Path(__file__).with_name("stored")
MODEL = json.loads((STORED / "model.json").read_text())
NEW_EVENTS = sample_events()[200:206]


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    return tmp_path


def inspected(cli, model="model", *options):
    return json.loads(cli("inspect", "--model", model, "--json", *options).stdout)


def includes(now, then):
    """Whether a JSON value is as it was, apart from keys that were added."""
    if not (isinstance(now, dict) and isinstance(then, dict)):
        return now == then
    return all(key in now and includes(now[key], value) for key, value in then.items())


def replace_in_manifests(model, replacements):
    """Point a copy of the folder at this test's file or topic, leaving its format as it is."""
    for path in model.glob("*.zip"):
        with zipfile.ZipFile(path) as snapshot:
            members = {name: snapshot.read(name) for name in snapshot.namelist()}
        for old, new in replacements.items():
            members["manifest.json"] = members["manifest.json"].replace(old.encode(), new.encode())
        with zipfile.ZipFile(path, "w") as snapshot:
            for name, content in members.items():
                snapshot.writestr(name, content)


def test_the_folder_opens_with_its_counts_settings_and_positions(cli, folder):
    now = inspected(cli, "model", "--top", 2)
    assert [key for key in MODEL if key != "snapshots" and not includes(now[key], MODEL[key])] == []
    assert len(now["snapshots"]) == 2
    assert all(map(includes, now["snapshots"], MODEL["snapshots"]))


def test_the_library_gives_the_answers_that_the_release_gave():
    model = TextClassifier.load(STORED / "model")
    assert model.class_counts == MODEL["classes"]
    posts, answers = read_lines(STORED / "posts.jsonl"), read_lines(STORED / "labels.jsonl")
    for post, answer in zip(posts, answers, strict=True):
        expected = pytest.approx(answer["probabilities"], abs=1e-4)
        assert model.predict_proba_one(post["text"]) == expected


@pytest.mark.parametrize("moved", [False, True])
def test_training_goes_on_after_the_stored_line(cli, folder, moved):
    if not moved:
        replace_in_manifests(folder / "model", {"/tmp/release": str(folder.resolve())})
    write_lines(folder / "events.jsonl", [*NEW_EVENTS, {"text": "no label either"}], "a")
    cli("train", "events.jsonl", "--model", "model")
    assert TextClassifier.load(folder / "model").class_counts.total() == 90 + len(NEW_EVENTS)

    # Line 31 would be set aside again if the file had been read from its start.
    *earlier, letter = read_lines(folder / "model" / "rejected.jsonl")
    assert earlier == read_lines(STORED / "model" / "rejected.jsonl")
    assert letter.keys() >= earlier[0].keys()
    assert includes(letter, {"position": {"line": 68}, "reason": "no_label"})


def test_stored_examples_can_be_corrected_and_forgotten(cli, folder):
    first, second, third = read_lines(folder / "events.jsonl")[:3]
    changes = [first | {"label": "positive"}, second | {"forget": True}, third]
    cli("train", write_lines(folder / "changes.jsonl", changes), "--model", "model")
    expected = {"negative": 39, "neutral": 21, "positive": 29}
    assert TextClassifier.load(folder / "model").class_counts == expected


def test_a_stored_generation_can_be_rolled_back_to(cli, folder):
    cli("rollback", "--model", "model")
    assert TextClassifier.load(folder / "model").class_counts.total() == 60


@both_clients
def test_training_goes_on_after_the_stored_offsets(cli, folder, broker, client):
    training = Topic(broker)
    admin = KafkaAdminClient(bootstrap_servers=broker)
    topic_id = uuid.UUID(str(admin.describe_topics([training.name])[0]["topic_id"])).hex
    admin.close()
    stored_id = MODEL["positions"]["topic:release-training"]["topic_id"]
    replace_in_manifests(folder / "model", {"release-training": training.name, stored_id: topic_id})
    for partition in range(3):
        training.send(read_lines(folder / "topic.jsonl")[partition::3], partition)
    training.send([b"{broken"], 0).send([*NEW_EVENTS]).send([b"{broken too"], 1)

    cli("train", training, "--model", "model", "--until-end", "--client", client)
    assert TextClassifier.load(folder / "model").class_counts.total() == 90 + len(NEW_EVENTS)
    _, earlier, letter = read_lines(folder / "model" / "rejected.jsonl")
    assert letter.keys() >= earlier.keys()
    assert includes(letter["position"], {"partition": 1, "offset": training.ends()[1] - 1})


@both_clients
def test_a_trainer_goes_on_from_the_chunks_in_a_topic(cli, folder, broker, client):
    snapshots = Topic(broker, partitions=1)
    with zipfile.ZipFile(STORED / "snapshots-topic.zip") as stored:
        snapshots.send([(stored.read(f"{n}.key"), stored.read(f"{n}.value")) for n in range(3)])
        published = json.loads(stored.read("model.json"))
    assert includes(inspected(cli, snapshots, "--client", client), published)

    events = write_lines(folder / "new.jsonl", NEW_EVENTS)
    # A trainer of another file does not adopt a published model unasked, so it is copied first.
    cli("merge", snapshots, "--model", "copy", "--client", client)
    cli("train", events, "--model", "copy", "--publish", snapshots, "--client", client)
    now = inspected(cli, snapshots, "--client", client)
    assert now["events"] == published["events"] + len(NEW_EVENTS)


def test_a_labeller_goes_on_from_its_stored_position(spawn, folder):
    position = folder / "labels.jsonl.position"
    position.write_text(position.read_text().replace("/tmp/release", str(folder.resolve())))
    write_lines(folder / "posts.jsonl", [{"id": "new", "text": "great coffee"}], "a")
    labeller = spawn("label", "posts.jsonl", "--follow", "--model", "model", "--to", "labels.jsonl")
    until(lambda: read_lines(folder / "labels.jsonl")[-1]["id"] == "new")
    labeller.stop()
    assert read_lines(folder / "labels.jsonl")[:-1] == read_lines(STORED / "labels.jsonl")
