"""Verdicts by id: joined to their text, kept waiting, or set aside."""

import json
import threading
from contextlib import ExitStack, closing

import pytest
from archives import Clock, labelled

from stream_nb_consumers.archive import Archive
from stream_nb_consumers.archive.verdicts import PATIENCE, VerdictReader
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.events.classes import Classes
from stream_nb_consumers.events.parser import Parser
from stream_nb_consumers.events.reader import ReadCounters
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Connection, Reading, Rules, Streaming
from stream_nb_consumers.streams.files.address import FileAddress
from stream_nb_consumers.streams.options import Network, ReadOptions, WriteOptions
from support import read_lines, sample_events, train, until, write_lines
from topics import Topic


@pytest.fixture
def archive():
    archive = Archive.in_memory(Clock())
    archive.add(labelled(["late again", "lovely"], ids=[1, 2]))
    return archive


@pytest.fixture
def open_reader(tmp_path, archive):
    def open_(name, content, follow=False):
        (tmp_path / name).write_text(content)
        options = ReadOptions(Reading(), Streaming(follow=follow), None, optional_text=True)
        source = stack.enter_context(
            closing(FileAddress(str(tmp_path / name)).source(options, network))
        )
        dead = FileAddress(str(tmp_path / "dead.jsonl")).sink(WriteOptions(), network)
        stack.callback(dead.close)
        parser = Parser(Reading(), Classes(Rules()), optional_labels=True, optional_text=True)
        reader = VerdictReader(archive, source, parser, Health(), ReadCounters(), dead)
        reader.seek({})
        return reader

    network = Network(Connection(), threading.Event(), Health())
    with ExitStack() as stack:
        yield open_


def drain(reader):
    rows = []
    while True:
        events = reader.read(0)
        rows += zip(events.ids, events.texts, events.labels, events.forgets, strict=True)
        if reader.source.caught_up and not events.batch.records:
            return rows


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.jsonl", lines({"id": 1, "label": "Negative"}, {"id": "2", "forget": True})),
        ("v.csv", "id,label,forget\n1,Negative,\n2,,true\n"),
        ("v.csv", "Post ID;Label;Forget;Moderator\n1;negative;;Ann Lee\n\n2;;yes;Bo Chan\n"),
    ],
)
def test_verdict_gets_the_text_of_its_post(open_reader, name, content):
    joined = [("1", "late again", "negative", False), ("2", "lovely", None, True)]
    assert drain(open_reader(name, content)) == joined


def test_early_verdicts_wait_in_order_for_a_bounded_time(open_reader, archive, tmp_path):
    verdicts = {"id": 3, "label": "a"}, {"id": 4, "label": "a"}, {"id": 3, "label": "b"}
    reader = open_reader("v.jsonl", lines(*verdicts), follow=True)
    assert drain(reader) == []
    archive.clock.now += PATIENCE - 1
    archive.add(labelled(["at last"], ids=[3]))
    assert drain(reader) == [("3", "at last", "a", False), ("3", "at last", "b", False)]
    assert read_lines(tmp_path / "dead.jsonl") == []
    archive.clock.now += 1
    drain(reader)
    [letter] = read_lines(tmp_path / "dead.jsonl")
    assert (letter["reason"], letter["position"]) == ("no_post", {"line": 2})
    assert json.loads(letter["message"]) == {"id": "4", "label": "a"}


def test_unusable_verdicts_are_set_aside_with_their_reasons(open_reader, archive, tmp_path):
    archive.add(labelled(["another post"], ids=[1], source="other file"))
    archive.delete(["2"])
    archive.add(labelled(["fine"], ids=[5]))
    verdicts = [{"id": 1, "label": "a"}, {"id": 5}, {"id": 2, "label": "a"}]
    reader = open_reader("v.jsonl", lines(*verdicts, {"id": 9, "text": "whole", "label": "a"}))
    assert drain(reader) == [("9", "whole", "a", False)]
    reasons = [letter["reason"] for letter in read_lines(tmp_path / "dead.jsonl")]
    assert reasons == ["ambiguous_id", "no_label", "no_post"]


def test_wrong_archive_is_an_error(open_reader):
    reader = open_reader("v.jsonl", lines(*({"id": f"x{n}", "label": "a"} for n in range(30))))
    with pytest.raises(CommandError, match="30 of 30"):
        drain(reader)


def test_waiting_verdict_survives_a_kill_and_is_learned_once(tmp_path, spawn, cli):
    training, posts, verdicts = (tmp_path / name for name in ("t.jsonl", "p.jsonl", "v.jsonl"))
    write_lines(training, sample_events(50))
    write_lines(posts, [{"id": "p1", "text": "late again"}])
    write_lines(verdicts, [{"id": "p2", "label": "positive"}, {"id": "p1", "label": "negative"}])
    command = "run", posts, "--training", training, "--model", "model", "--follow"
    command += "--to", "out.jsonl", "--archive", "posts.db", "--verdicts", verdicts

    def journal():
        return "".join(path.read_text() for path in tmp_path.glob("posts.db.verdicts-*.json"))

    daemon = spawn(*command)
    until(lambda: "p2" in journal() and "p1" not in journal())
    daemon.kill()
    daemon = spawn(*command)
    write_lines(posts, [{"id": "p2", "text": "lovely"}], "a")
    write_lines(verdicts, [{"id": "p1", "forget": True}], "a")
    until(lambda: len(read_lines(training)) >= 53)
    daemon.stop()
    assert sorted(read_lines(training)[50:], key=lambda event: event["id"]) == [
        {"id": "p1", "text": "late again", "label": "negative"},
        {"id": "p1", "text": "late again", "forget": True},
        {"id": "p2", "text": "lovely", "label": "positive"},
    ]

    write_lines(verdicts, [{"id": "p2", "label": "neutral"}, {"id": "p9", "label": "neutral"}])
    fed = cli("feed", verdicts, "--archive", "posts.db", "--dead-letter", "dead.jsonl")
    assert json.loads(fed.stdout) == {"id": "p2", "text": "lovely", "label": "neutral"}
    assert [letter["reason"] for letter in read_lines(tmp_path / "dead.jsonl")] == ["no_post"]


def test_verdict_topic_is_read_on_from_where_the_last_run_ended(tmp_path, cli, broker):
    verdicts, training = Topic(broker), Topic(broker)
    train(write_lines(tmp_path / "t.jsonl", sample_events(50)), model=tmp_path / "model")
    posts = write_lines(tmp_path / "p.jsonl", [{"id": "p1", "text": "late again"}])
    command = "label", posts, "--model", "model", "--training", training, "--archive", "posts.db"
    for label in ("neutral", "negative"):
        verdicts.send([{"id": "p1", "label": label}, {"id": "p2", "label": label}])
        cli(*command, "--verdicts", verdicts)
    assert training.read() == [
        {"id": "p1", "text": "late again", "label": label} for label in ("neutral", "negative")
    ]
    reasons = [letter["reason"] for letter in read_lines(tmp_path / "posts.db.rejected.jsonl")]
    assert reasons == ["no_post", "no_post"]
