"""Closed and shared streams, signals, and the command called from a program."""

import json
import os
import signal
import subprocess

import pytest

from stream_nb_consumers.cli import main
from support import COMMAND, SAMPLE, environment, learned, sample_events, train, until, write_lines


@pytest.fixture
def model(tmp_path):
    train(SAMPLE, model=tmp_path / "model")
    return "--model", str(tmp_path / "model")


def test_a_program_can_call_the_command_again_and_again(model, capsys):
    for arguments, key in ((["inspect", "--top", "1"], "digest"), (["explain", "late"], "words")):
        with pytest.raises(SystemExit) as exit:
            main([*arguments, *model, "--json"])
        assert not exit.value.code
        assert key in json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("flag", ["--review", "--dead-letter"])
def test_two_outputs_cannot_overwrite_each_other(cli, model, flag):
    log = cli("label", SAMPLE, *model, "--to", "o.jsonl", flag, "./o.jsonl", code=1).stderr
    assert "two outputs" in log


def test_dead_letters_cannot_go_into_any_input_under_any_name(cli, tmp_path):
    first, second = (write_lines(tmp_path / n, sample_events(5)) for n in ("a.jsonl", "b.jsonl"))
    os.link(second, tmp_path / "link.jsonl")
    log = cli("train", first, second, "--model", "m", "--dead-letter", "link.jsonl", code=1).stderr
    assert "both input and output" in log


@pytest.mark.parametrize(
    "command", [["label", SAMPLE], ["inspect", "--json"], ["inspect"]], ids=str
)
def test_closed_output_is_an_error_and_a_reader_that_leaves_is_none(cli, model, command):
    assert "closed" in cli(*command, *model, code=1, preexec_fn=lambda: os.close(1)).stderr
    unread, pipe = os.pipe()
    os.close(unread)
    done = subprocess.run(
        [*COMMAND, *command, *model], stdout=pipe, stderr=subprocess.PIPE, env=environment()
    )
    os.close(pipe)
    assert (done.returncode, b"rror" in done.stderr) == (0, False)


def test_a_hangup_saves_what_was_learned(spawn, tmp_path):
    path = write_lines(tmp_path / "in.jsonl", sample_events(50))
    attached = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    trainer = spawn("train", path, "--model", "model", "--follow", **attached)
    until(lambda: learned(tmp_path / "model") == 50)
    write_lines(path, [*sample_events(80)[50:], {"text": "no label"}], "a")
    trainer.says("Rejected")
    trainer.stop(signal.SIGHUP)
    assert learned(tmp_path / "model") == 80


def test_evaluate_scores_a_repeat_once_and_finds_each_classs_threshold(cli, tmp_path):
    events = sample_events()
    train(write_lines(tmp_path / "a.jsonl", events[:400]), model=tmp_path / "m")
    test = write_lines(tmp_path / "b.jsonl", events[400:] + events[400:500])
    done = cli("evaluate", test, "--model", "m", "--json", "--until-end", "--precision", 0.95)
    report = json.loads(done.stdout)
    assert report["examples"] == 320
    found = report["thresholds"]["negative"]
    once = write_lines(tmp_path / "c.jsonl", events[400:])
    bar = f"negative={found['min_confidence']}"
    answers = cli("label", once, "--model", "m", "--min-confidence", bar).stdout.splitlines()
    pairs = zip(map(json.loads, answers), events[400:], strict=True)
    right = [
        event["label"] == "negative" for answer, event in pairs if answer["label"] == "negative"
    ]
    assert sum(right) / len(right) == pytest.approx(found["precision"])
    assert found["precision"] >= 0.95
    assert sum(right) / report["classes"]["negative"]["examples"] == pytest.approx(found["recall"])
