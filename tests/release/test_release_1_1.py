"""What release 1.1 added to the stored files opens whole, and work goes on from it."""

import json
import shutil
from pathlib import Path

import pytest
from test_release_files import includes, inspected, replace_in_manifests

from platforms import Bluesky
from stream_nb import TextClassifier
from support import read_lines, sample_events, until, write_lines

STORED = Path(__file__).with_name("stored-1.1")
MODEL = json.loads((STORED / "model.json").read_text())


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_the_folder_opens_with_its_counts_and_gives_the_same_answers(cli, folder):
    now = inspected(cli, "model", "--top", 2)
    assert [key for key in MODEL if key != "snapshots" and not includes(now[key], MODEL[key])] == []
    model, answers = TextClassifier.load(folder / "model"), read_lines(folder / "labels.jsonl")
    for post, answer in zip(read_lines(folder / "posts.jsonl"), answers[:10], strict=True):
        odds = model.predict_proba_one(post["text"])
        assert odds == pytest.approx(answer["probabilities"], abs=1e-4)


def test_its_class_change_weak_labels_tombstones_and_erasure_still_hold(cli, folder):
    replace_in_manifests(folder / "model", {"/tmp/release": str(folder)})
    new = {"id": "new", "text": "what are your hours", "label": "neutral"}
    write_lines(
        folder / "events.jsonl", [new, *read_lines(STORED / "events.jsonl"), sample_events()[40]]
    )
    assert "Learned 2, repeated" in cli("train", "events.jsonl", "--model", "model").stderr
    now = inspected(cli)
    assert (now["events"], set(now["classes"])) == (MODEL["events"] + 2, set(MODEL["classes"]))
    assert sum(now["weak_classes"].values()) == sum(MODEL["weak_classes"].values()) - 1


def test_a_labeller_goes_on_from_its_stored_line_and_cursor(spawn, folder):
    position = folder / "labels.jsonl.position"
    (address,) = (key for key in json.loads(position.read_text()) if key.startswith("bluesky:"))
    with Bluesky() as server:
        stored = position.read_text().replace("/tmp/release", str(folder))
        position.write_text(stored.replace(address.split("/")[2], server.address.split("/")[2]))
        server.post("late again")  # the one that it had, which the server sends again
        missed = server.post("posted while the labeller was down")
        sources = "posts.jsonl", server.address, "--follow"
        labeller = spawn("label", *sources, "--model", "model", "--to", "labels.jsonl")
        until(lambda: len(read_lines(folder / "labels.jsonl")) > 11)
        labeller.stop()
    assert [answer["id"] for answer in read_lines(folder / "labels.jsonl")[11:]] == [missed]
