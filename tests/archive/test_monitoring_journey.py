"""From a firehose to one notification, through a kill; and with an archive that fails."""

import json
import random
import time
from collections import Counter

from archives import on_disk, totals, webhook

from platforms import Bluesky
from serving import Site
from stream_nb_consumers.archive import Archive
from support import read_lines, sample_events, train, until, write_lines


def test_planted_subject_is_notified_once_and_each_post_counts_once_after_a_kill(
    tmp_path, cli, spawn
):
    events, chance = sample_events(480), random.Random(0)
    train(write_lines(tmp_path / "training.jsonl", events), model=tmp_path / "model")
    complaints = [event["text"] for event in events if event["label"] == "negative"]
    output, path = tmp_path / "labelled.jsonl", tmp_path / "posts.db"

    with Bluesky() as firehose, webhook() as hook:
        command = "label", firehose.address, "--model", "model", "--to", output, "--archive", path
        command += "--http", "0", "--notify", hook.url
        first = spawn(*command)
        firehose.wait_for_client()
        now = time.time()
        ids = [firehose.post(chance.choice(events)["text"], now - ago) for ago in range(900, 0, -3)]
        hook.open.clear()  # the receiver hangs, and the labelling must not
        ids += [firehose.post(f"{chance.choice(complaints)} listeria") for _ in range(70)]
        archive = until(lambda: path.exists() and Archive.open(path))
        until(archive.spikes)
        ids.append(firehose.post("my xylophone is private"))
        until(lambda: archive.post(ids[-1]))
        firehose.delete(ids[-1])
        hook.open.set()

        def announced():
            with archive.database.reading() as db:
                return db.execute("SELECT 1 FROM spikes WHERE announced").fetchall()

        until(announced)
        ids += [firehose.post(chance.choice(events)["text"]) for _ in range(20)]
        first.kill()
        ids += [firehose.post(chance.choice(events)["text"]) for _ in range(20)]
        second = spawn(*command)
        Site(second).ready()
        until(lambda: archive.post(ids[-1]))
        second.stop()

    [message] = hook.messages
    assert "listeria" in message["title"]
    assert "hunter2" not in first.log + second.log
    labels = {answer["id"]: answer["label"] for answer in read_lines(output)}
    assert sorted(labels) == sorted(ids)
    expected = Counter(label or "" for label in labels.values())
    assert totals(archive) == expected
    report = json.loads(cli("report", "--archive", path, "--json").stdout)
    assert sum((Counter(period["counts"]) for period in report["periods"]), Counter()) == Counter(
        filter(None, labels.values())
    )
    assert [spike["words"][0] for spike in report["spikes"]] == ["listeria"]
    assert b"ylophone" not in on_disk(path)


def test_damaged_archive_is_reported_and_labelling_goes_on(tmp_path, cli):
    posts = write_lines(tmp_path / "posts.jsonl", sample_events(300))
    write_lines(tmp_path / "training.jsonl", sample_events(100))
    command = "run", posts, "--training", "training.jsonl", "--model", "model", "--archive"
    cli(*command, "posts.db")
    whole = (tmp_path / "posts.db").read_bytes()
    for intact in (0, 8192):  # it fails as it is opened, or only when it is written
        (tmp_path / "posts.db").write_bytes(whole[:intact] + b"\xff" * (len(whole) - intact))
        done = cli(*command, "posts.db")
        assert len(read_lines(done.stdout)) == 300
        assert "It is damaged" in done.stderr
    assert "It is damaged" in cli("report", "--archive", "posts.db", code=1).stderr
