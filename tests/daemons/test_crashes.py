"""Kills, damaged snapshots, full disks and rollbacks, with a file as the source."""

import json
import random
import resource
import signal
import time
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from stream_nb import _folder
from support import digest, digest_of, learned, read_lines, sample_events, until, write_lines

# Without ids nothing hides an event that is counted twice.
EVENTS = [{"text": event["text"], "label": event["label"]} for event in sample_events(40_000)]


def snapshots(folder):
    return [generation.path for generation in _folder.generations(folder)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def model(cli, tmp_path):
    """Three generations, of 100, 200 and 300 events."""
    write_lines(tmp_path / "in.jsonl", EVENTS[:300])
    cli("train", "in.jsonl", "--model", "model", "--snapshot-events", 100)
    assert len(snapshots(tmp_path / "model")) == 3
    return tmp_path / "model"


def test_twenty_kills_lose_nothing_and_count_nothing_twice(cli, spawn, tmp_path):
    path, model, dice = tmp_path / "in.jsonl", tmp_path / "model", random.Random(0)
    torn = 0
    for number in range(20):
        write_lines(path, EVENTS[2000 * number : 2000 * (number + 1)], "a")
        before = snapshots(model)[-1:]
        trainer = spawn("train", path, "--model", model, "--follow", "--snapshot-events", 130)
        deadline = time.monotonic() + 60
        while snapshots(model)[-1:] == before:
            assert time.monotonic() < deadline, trainer.log
            time.sleep(0.002)
        if number % 2:
            time.sleep(dice.uniform(0, 0.1))
        else:  # aim for the middle of a snapshot
            deadline = time.monotonic() + 0.5
            while time.monotonic() < deadline and not any(model.glob(".*.tmp")):
                pass
        trainer.kill()
        torn += any(model.glob(".*.tmp"))
    assert torn
    cli("train", path, "--model", model)
    assert digest(model) == digest_of(EVENTS)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_what_was_learned_and_exits(cli, spawn, tmp_path, number):
    path = write_lines(tmp_path / "in.jsonl", EVENTS * 10)
    trainer = spawn("train", path, "--model", "model", "--snapshot-events", 30_000, "--follow")
    until(lambda: snapshots(tmp_path / "model"))
    trainer.stop(number)
    assert f"Learned {learned(tmp_path / 'model'):,} in" in trainer.log
    cli("train", path, "--model", "model")
    assert learned(tmp_path / "model") == 400_000


def test_a_damaged_snapshot_falls_back_to_the_one_before_and_replays(cli, model):
    newest = snapshots(model)[-1]
    newest.write_bytes(newest.read_bytes()[:-100])
    log = cli("train", "in.jsonl", "--model", model).stderr
    assert f"warning: {newest} is damaged" in log
    assert "Learned 100 " in log
    assert digest(model) == digest_of(EVENTS[:300])


def test_with_no_readable_snapshot_nothing_starts_empty(cli, model):
    for path in snapshots(model):
        path.write_bytes(b"")
    before = contents(model)
    for command in ("train", "label"):
        assert "no snapshot in" in cli(command, "in.jsonl", "--model", model, code=1).stderr
    assert contents(model) == before


def test_a_future_format_or_other_features_are_refused_and_left_alone(cli, model):
    before = contents(model)
    log = cli("train", "in.jsonl", "--model", model, "--no-pairs", code=1).stderr
    assert "pairs: True against False" in log
    assert contents(model) == before
    with zipfile.ZipFile(snapshots(model)[-1], "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 99}))
    before = contents(model)
    assert "format version 99" in cli("train", "in.jsonl", "--model", model, code=1).stderr
    assert contents(model) == before


def test_a_write_that_fails_is_reported_and_keeps_the_last_good_snapshot(cli, spawn, model):
    def no_room():  # the kernel refuses the write part-way, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))

    before = contents(model)
    write_lines(model.parent / "in.jsonl", EVENTS[300:400], "a")
    log = cli("train", "in.jsonl", "--model", model, code=1, preexec_fn=no_room).stderr
    assert "Cannot write a snapshot" in log
    assert contents(model) == before
    if hasattr(resource, "prlimit"):
        options = "--model", model, "--follow", "--snapshot-every", 0.1
        trainer = spawn("train", "in.jsonl", *options, preexec_fn=no_room)
        trainer.says("Training goes on")
        resource.prlimit(trainer.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: learned(model) == 400)
        trainer.stop()


def test_a_second_trainer_is_refused_until_the_first_is_gone(cli, spawn, tmp_path):
    write_lines(tmp_path / "in.jsonl", EVENTS[:50])
    first = spawn("train", "in.jsonl", "--model", "model", "--follow")
    until(lambda: learned(tmp_path / "model"))
    for command in (["train", "in.jsonl"], ["rollback"]):
        assert "Another trainer" in cli(*command, "--model", "model", code=1).stderr
    first.kill()
    cli("train", "in.jsonl", "--model", "model")


def test_rollback_skips_the_bad_events_and_a_running_labeller_follows(cli, spawn, model):
    training, posts = model.parent / "in.jsonl", model.parent / "posts.jsonl"
    write_lines(training, [{"text": "zorblat", "label": "poison"}] * 50, "a")
    cli("train", training, "--model", model)
    posts.touch()
    labeller = spawn("label", posts, "--follow", "--model", model, "--training", training)

    def classes():
        write_lines(posts, [{"text": "zorblat"}], "a")
        return until(lambda: read_lines(labeller.output))[-1]["probabilities"]

    assert "poison" in classes()
    assert "kept: 1, 2, 3" in cli("rollback", "--model", model, "--to", 9, code=1).stderr
    assert "150 messages" in cli("rollback", "--model", model, "--to", 2).stderr
    until(lambda: "poison" not in classes())
    labeller.stop()
    cli("train", write_lines(training, EVENTS[300:320], "a"), "--model", model)
    assert digest(model) == digest_of(EVENTS[:200] + EVENTS[300:320])


def test_retention_keeps_hours_and_days_to_return_to(tmp_path):
    now = datetime(2026, 1, 1, tzinfo=UTC)
    for number in range(1, 10 * 24 * 4):
        now += timedelta(minutes=15)
        (tmp_path / f"snapshot-{number:08d}-{now:%Y%m%dT%H%M%SZ}.zip").touch()
        _folder.prune(tmp_path, latest=3, hourly=4, daily=5)
    minutes = [(now - g.written).total_seconds() / 60 for g in _folder.generations(tmp_path)]
    days = [1425 + 1440 * n for n in range(5)]
    assert minutes[::-1] == [0, 15, 30, 45, 105, 165, 225, *days]
