"""The sentences of docs/guarantees.md that no test of a single feature covers."""

import json
import os
import stat
import subprocess
import zipfile
from contextlib import closing

import pytest

from stream_nb.internals import StreamModel, generations, newest_snapshot
from stream_nb_consumers.daemons.counters import SnapshotCounters
from stream_nb_consumers.daemons.snapshot_writer import SnapshotWriter
from stream_nb_consumers.model.checkpoint import Checkpoint
from stream_nb_consumers.model.learner import Learner
from stream_nb_consumers.model.store import FolderWriter
from stream_nb_consumers.settings.groups import Training
from support import (
    SAMPLE,
    digest,
    digest_of,
    learned,
    read_lines,
    sample_events,
    train,
    until,
    write_lines,
)

EVENTS = sample_events(3000)
BARE = [{"text": event["text"], "label": event["label"]} for event in EVENTS]


def test_a_snapshot_is_synced_before_it_gets_its_name_and_its_folder_after(tmp_path, monkeypatch):
    model, calls, fsync = tmp_path / "model", [], os.fsync

    def recording(descriptor):
        calls.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), len(generations(model))))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", recording)
    train(write_lines(tmp_path / "in.jsonl", EVENTS[:30]), model=model)
    assert calls == [(False, 0), (True, 1)]


def test_a_snapshot_is_due_by_the_clock_only_if_something_changed(tmp_path):
    now, learner = 0.0, Learner(StreamModel(), Checkpoint(generation=1))
    with closing(FolderWriter(str(tmp_path))) as folder:
        writer = SnapshotWriter(folder, Training(), SnapshotCounters(), clock=lambda: now)
        now = 61.0
        assert not writer.is_due(learner, caught_up=True)
        writer.note_change()
        assert writer.is_due(learner, caught_up=True)
        writer.start(learner)
        writer.finish(learner)
        writer.note_change()
        now = 120.0
        assert not writer.is_due(learner, caught_up=True)
        now = 121.0
        assert writer.is_due(learner, caught_up=True)


def test_a_crash_loses_only_what_came_through_a_pipe_since_the_last_snapshot(spawn, tmp_path):
    trainer = spawn(
        "train", "-", "--model", "model", "--snapshot-events", 50, stdin=subprocess.PIPE
    )

    def send(events):
        trainer.process.stdin.write("".join(json.dumps(e) + "\n" for e in events).encode())
        trainer.process.stdin.flush()

    send(EVENTS[:50])
    until(lambda: learned(tmp_path / "model") == 50)
    send([*EVENTS[50:70], {"text": "no label"}])
    trainer.says("Rejected")
    trainer.kill()
    trainer.process.stdin.close()
    assert digest(tmp_path / "model") == digest_of(EVENTS[:50])


def test_a_killed_labeller_of_a_file_repeats_nothing_before_its_last_commit(spawn, tmp_path):
    train(SAMPLE, model=tmp_path / "model")
    posts, output = write_lines(tmp_path / "posts.jsonl", EVENTS[:100]), tmp_path / "out.jsonl"
    label = "label", posts, "--follow", "--model", "model", "--to", output
    labeller, position = spawn(*label), tmp_path / "out.jsonl.position"
    until(lambda: position.exists() and '"lines":100' in position.read_text())
    write_lines(posts, EVENTS[100:], "a")
    until(lambda: len(read_lines(output)) > 100)
    labeller.kill()
    labeller = spawn(*label)
    until(lambda: '"lines":3000' in position.read_text())
    labeller.stop()
    ids = [line.split('"')[3] for line in output.read_text().splitlines() if line.endswith("}")]
    assert set(ids) == {event["id"] for event in EVENTS}
    assert sum(int(identity) < 100 for identity in ids) == 100


def test_a_burst_of_bad_messages_does_not_stop_a_source_that_has_worked(spawn, tmp_path):
    path = write_lines(tmp_path / "in.jsonl", EVENTS[:50])
    train(path, model=tmp_path / "model")
    write_lines(path, [{"text": "no label"}] * 2500 + EVENTS[50:60], "a")
    trainer = spawn("train", path, "--model", "model", "--follow", "--snapshot-every", 0.05)
    until(lambda: learned(tmp_path / "model") == 60)
    trainer.stop()
    assert len(read_lines(tmp_path / "model" / "rejected.jsonl")) == 2500


def test_of_two_rotations_the_file_in_between_is_not_read(tmp_path):
    path, model = write_lines(tmp_path / "in.jsonl", BARE[:30]), tmp_path / "model"
    train(path, model=model)
    write_lines(path, BARE[30:60], "a").rename(tmp_path / "in.2")
    write_lines(path, BARE[60:90]).rename(tmp_path / "in.1")
    train(write_lines(path, BARE[90:120]), model=model)
    assert digest(model) == digest_of(BARE[:60] + BARE[90:120])


def test_rows_deleted_from_a_file_stay_learned(tmp_path):
    path, model = write_lines(tmp_path / "in.jsonl", EVENTS[:100]), tmp_path / "model"
    train(path, model=model)
    assert train(write_lines(path, EVENTS[10:100]), model=model) == {"repeated": 90}
    assert digest(model) == digest_of(EVENTS[:100])


def test_forgetting_a_file_leaves_its_position_alone(tmp_path):
    path, model = write_lines(tmp_path / "in.jsonl", BARE[:100]), tmp_path / "model"
    for forget in (False, True, False):
        train(path, model=model, forget=forget)
    assert learned(model) == 0


def test_a_merge_warns_of_shared_examples_and_counts_them_for_each(cli, tmp_path):
    for name, events in (("a", EVENTS[:40]), ("b", EVENTS[30:70])):
        train(write_lines(tmp_path / f"{name}.jsonl", events), model=tmp_path / name)
    assert "10 examples" in cli("merge", "a", "b", "--model", "both").stderr
    assert digest(tmp_path / "both") == digest_of(EVENTS[:40] + EVENTS[30:70])


@pytest.mark.parametrize("calibrate", [True, False])
def test_a_snapshot_holds_masked_features_a_bounded_sample_and_no_ids(tmp_path, calibrate):
    text = "@zanzibar rang 0123456789 from https://example.org/zanzibar about"
    events = [e | {"id": f"secret-{e['id']}", "text": f"{text} {e['text']}"} for e in EVENTS]
    train(write_lines(tmp_path / "in.jsonl", events), model=tmp_path / "m", calibrate=calibrate)
    path, sample = (
        generations(tmp_path / "m")[-1].path,
        newest_snapshot(tmp_path / "m").state.sample,
    )
    with zipfile.ZipFile(path) as archive:
        names = archive.read("names.npy")
    assert (b"about" in names, b"zanz" in names, b"0123456789" in names) == (True, False, False)
    assert b"secret-" not in path.read_bytes()
    assert (b"@zanzibar" in path.read_bytes(), 0 < len(sample) <= 2400) == (calibrate, calibrate)


def test_the_longest_label_and_id_pass_and_longer_ones_do_not(tmp_path):
    sizes = [(100, 512), (101, 1), (1, 513)]
    events = [
        {"text": "hi", "label": "a" * label, "id": "i" * identity} for label, identity in sizes
    ]
    train(write_lines(tmp_path / "in.jsonl", events), model=tmp_path / "m")
    reasons = [letter["reason"] for letter in read_lines(tmp_path / "m" / "rejected.jsonl")]
    assert (learned(tmp_path / "m"), reasons) == (1, ["label_too_long", "too_large"])
