"""Labels given over HTTP."""

import subprocess

import pytest

from serving import Site, run_on_files
from stream_nb import TextClassifier
from support import learned, read_lines, sample_events, until, write_lines

LABEL = {"id": "new", "text": "the zorbulator hums", "label": "neutral"}


def test_label_goes_through_the_file_and_survives_a_crash(spawn, tmp_path):
    site = run_on_files(spawn, tmp_path)
    receipt = site.json("/api/labels", LABEL | {"label": " Gadgets"}, 202)
    assert receipt == {"id": "new", "label": "gadgets", "written_to": "training.jsonl"}
    site.daemon.kill()
    assert read_lines(tmp_path / "training.jsonl")[-1] == LABEL | {"label": "gadgets"}
    site = run_on_files(spawn, tmp_path)
    assert site.json("/api/status")["model"]["classes"]["gadgets"] == 1
    site.json("/api/labels", LABEL, 202)
    until(lambda: site.outcomes()["corrected"] == 1)
    assert "gadgets" not in site.json("/api/status")["model"]["classes"]


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.csv", b"Sentiment;notes;Tweet;id\n+;x;fine;1\n-;y;awful;2", []),
        ("a.tsv", b"id\tlabel\ttext\n1\t+\tfine\n2\t-\tawful\n", []),
        ("a.csv", b"text,label,id\r\ncaf\xe9,+,1\r\nawful,-,2\r\n", ["--encoding", "cp1252"]),
        (
            "a.log",
            b'{"k": 1, "p": {"t": "fine"}, "y": "+"}\n{"k": 2, "p": {"t": "awful"}, "y": "-"}\n',
            ["--text-field", "p.t", "--label-field", "y", "--id-field", "k"],
        ),
    ],
    ids=["semicolons", "tabs", "cp1252", "json paths"],
)
def test_label_takes_the_form_of_the_training_file(spawn, tmp_path, name, content, flags):
    (tmp_path / name).write_bytes(content)
    site = Site(spawn("train", name, "--follow", "--model", "model", "--http", 0, *flags)).ready()
    text = '=SUM(1); "olé", \n9\tinjected\trow'
    for label in ("-", "+"):
        site.json("/api/labels", {"id": "3", "text": text, "label": label}, 202)
    until(lambda: site.outcomes()["corrected"] == 1)
    status = site.json("/api/status")
    assert status["model"]["classes"] == {"+": 2, "-": 1}
    assert status["streams"]["training"]["rejected"] == {}
    assert (b"'=SUM" in (tmp_path / name).read_bytes()) == (name != "a.log")


def test_label_follows_a_rotated_file(spawn, tmp_path):
    site, training = run_on_files(spawn, tmp_path), tmp_path / "training.jsonl"
    site.json("/api/labels", LABEL, 202)
    training.rename(tmp_path / "training.jsonl.1")
    training.touch()
    site.json("/api/labels", LABEL | {"id": "next"}, 202)
    assert [event["id"] for event in read_lines(training)] == ["next"]
    until(lambda: site.outcomes()["learned"] == 722)


def test_label_is_refused_where_nothing_would_read_it(spawn, cli, tmp_path):
    events = write_lines(tmp_path / "events.jsonl", sample_events(50))
    cli("train", events, "--model", "model")
    site = Site(spawn("label", events, "--follow", "--model", "model", "--http", 0)).ready()
    assert "--training" in site.json("/api/labels", LABEL, 409)["error"]
    assert not site.json("/api/status")["labels"]["accepted"]

    (tmp_path / "events.json").write_text('[{"text": "a", "label": "b"}]')
    site = run_on_files(spawn, tmp_path, training="events.json")
    assert "one JSON document" in site.json("/api/labels", LABEL, 409)["error"]

    options = ["--training", events, "--model", "model", "--http", 0]
    many = write_lines(tmp_path / "many.jsonl", sample_events(5000))  # more than a pipe holds
    site = Site(spawn("label", many, *options, stdout=subprocess.PIPE))
    assert "not followed" in site.ready().json("/api/labels", LABEL, 409)["error"]

    site = run_on_files(spawn, tmp_path, model="new", events=[], training="empty.csv")
    assert "no header" in site.json("/api/labels", LABEL, 409)["error"]


def test_label_on_a_topic_reaches_the_trainer_and_every_labeller(spawn, cli, tmp_path, topic):
    training, events = topic(), write_lines(tmp_path / "events.jsonl", sample_events(50))
    cli("feed", events, "--to", training)
    trainer = spawn("train", training, "--model", "model")
    until(lambda: learned(tmp_path / "model") == 50)
    options = ["--follow", "--model", "model", "--training", training, "--http", 0]
    one, other = (Site(spawn("label", events, *options)).ready() for _ in range(2))
    # Only in the partition of the event that it corrects is its order certain.
    correction = sample_events(50)[7] | {"label": "gadgets"}
    assert one.json("/api/labels", correction, 202)["written_to"] == training
    for site in (one, other):
        until(lambda site=site: site.outcomes()["corrected"] == 1)
    assert one.request("/healthz").code == 200
    one.daemon.stop()
    trainer.stop()
    cli("train", training, "--model", "model", "--until-end")
    counts = TextClassifier.load(tmp_path / "model").class_counts
    assert (counts["gadgets"], counts.total()) == (1, 50)
