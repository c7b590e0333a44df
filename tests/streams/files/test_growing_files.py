"""Files that are appended to, followed, rotated and rewritten; pipes; and what is written out."""

import csv
import json
import select
import subprocess

import pytest

from support import (
    SAMPLE,
    digest,
    digest_of,
    learned,
    read_events,
    read_lines,
    sample_events,
    until,
    write_lines,
)

EVENTS = [{"text": event["text"], "label": event["label"]} for event in sample_events(300)]
FOLLOW = ("--follow", "--model", "model", "--snapshot-every", 0.05)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_file_counts_once_and_an_appended_one_adds_its_new_rows(cli, tmp_path):
    path = write_lines(tmp_path / "in.jsonl", EVENTS[:200])
    cli("train", path, "--model", "model")
    assert "Nothing new" in cli("train", "./in.jsonl", "--model", "model").stderr
    write_lines(path, EVENTS[200:], "a")
    assert "Learned 100 " in cli("train", path, "--model", "model").stderr
    assert (
        "Nothing new" in cli("train", path.rename(tmp_path / "b.jsonl"), "--model", "model").stderr
    )
    assert digest(tmp_path / "model") == digest_of(EVENTS)


@pytest.mark.parametrize("count", [3, 50])
def test_a_table_without_a_last_line_break_can_be_appended_to(cli, tmp_path, count):
    path = tmp_path / "in.csv"
    path.write_text("Title\ntext,label\n" + "\n".join(f'"row\n{n}",a' for n in range(count)))
    cli("train", path, "--model", "model")
    append(path, "\nlast,b\n")
    cli("train", path, "--model", "model")
    assert learned(tmp_path / "model") == count + 1


def test_an_edited_file_is_read_again_only_if_ids_make_that_safe(cli, tmp_path):
    for name, events in (("ids", sample_events(300)), ("none", EVENTS)):
        edited = [{**events[0], "label": "other"}, *events[1:]]
        cli("train", write_lines(tmp_path / "in.jsonl", events), "--model", name)
        done = cli(
            "train",
            write_lines(tmp_path / "in.jsonl", edited),
            "--model",
            name,
            code=int(name == "none"),
        )
        assert digest(tmp_path / name) == digest_of(edited if name == "ids" else events)
    assert "count twice" in done.stderr


def test_a_half_written_line_waits_for_its_end(spawn, tmp_path):
    path, line = write_lines(tmp_path / "in.jsonl", EVENTS[:10]), json.dumps(EVENTS[10]) + "\n"
    append(path, line[:20])
    trainer = spawn("train", path, *FOLLOW)
    until(lambda: learned(tmp_path / "model") == 10)
    trainer.stop()
    trainer = spawn("train", path, *FOLLOW)
    append(path, line[20:])
    until(lambda: learned(tmp_path / "model") == 11)
    trainer.stop()
    assert digest(tmp_path / "model") == digest_of(EVENTS[:11])
    assert not (tmp_path / "model" / "rejected.jsonl").exists()


def test_a_followed_table_may_start_empty_and_stop_inside_a_quoted_cell(spawn, tmp_path):
    (path := tmp_path / "in.csv").touch()
    trainer = spawn("train", path, *FOLLOW)
    append(path, 'text,label\nfirst,a\n"two\n')
    until(lambda: learned(tmp_path / "model") == 1)
    append(path, 'lines",b\n')
    until(lambda: learned(tmp_path / "model") == 2)
    trainer.stop()
    expected = [{"text": "first", "label": "a"}, {"text": "two\nlines", "label": "b"}]
    assert digest(tmp_path / "model") == digest_of(expected)


def test_rotation_loses_nothing_while_running_or_while_down(spawn, tmp_path):
    path, model = write_lines(tmp_path / "in.jsonl", EVENTS[:50]), tmp_path / "model"
    trainer = spawn("train", path, *FOLLOW)
    until(lambda: learned(model) == 50)
    write_lines(path, EVENTS[50:100], "a").rename(tmp_path / "in.1")
    write_lines(path, EVENTS[100:150])
    until(lambda: learned(model) == 150)
    write_lines(path, EVENTS[150:220])  # cut and refilled in place, as by copytruncate
    until(lambda: learned(model) == 220)
    trainer.stop()
    write_lines(path, EVENTS[220:250], "a").rename(tmp_path / "in.2")
    write_lines(path, EVENTS[250:])
    trainer = spawn("train", path, *FOLLOW)
    until(lambda: learned(model) >= 300)
    trainer.stop()
    assert digest(model) == digest_of(EVENTS)


def test_a_labeller_waits_for_a_model_then_takes_up_snapshots_and_labels(cli, spawn, tmp_path):
    training, posts = write_lines(tmp_path / "train.jsonl", EVENTS), tmp_path / "posts.txt"
    posts.write_text("zorblat quux\n")
    plain = spawn("label", posts, "--follow", "--model", "model")
    tailing = spawn("label", posts, "--follow", "--model", "model", "--training", training)
    plain.says("Waiting for a model")
    cli("train", training, "--model", "model")

    def latest(labeller):
        append(posts, "zorblat quux\n")
        return (read_lines(labeller.output) or [{}])[-1]

    until(lambda: latest(tailing))
    write_lines(training, [{"text": "zorblat quux", "label": "alien"}] * 5, "a")
    until(lambda: latest(tailing)["label"] == "alien")
    assert until(lambda: latest(plain))["reason"] == "no_known_words"
    cli("train", training, "--model", "model")
    until(lambda: latest(plain)["model"] == latest(tailing)["model"] == "2")
    assert latest(plain)["probabilities"] == latest(tailing)["probabilities"]
    for labeller in (plain, tailing):
        labeller.stop()


def test_a_restarted_labeller_goes_on_where_it_stopped(cli, spawn, tmp_path):
    cli("train", SAMPLE, "--model", "model")
    events, output = sample_events(60), tmp_path / "out.jsonl"
    for start in (0, 30):
        write_lines(tmp_path / "posts.jsonl", events[start : start + 30], "a")
        labeller = spawn("label", "posts.jsonl", "--follow", "--model", "model", "--to", output)
        until(lambda done=start + 30: len(read_lines(output)) >= done)
        labeller.stop()
    assert [answer["id"] for answer in read_lines(output)] == [event["id"] for event in events]


def test_run_learns_the_training_file_and_then_labels(cli, tmp_path):
    done = cli(
        "run", "-", "--training", SAMPLE, "--model", "model", stdin="rude driver, cold food\n"
    )
    assert [answer["label"] for answer in read_lines(done.stdout)] == ["negative"]
    assert digest(tmp_path / "model") == digest_of(sample_events())


def test_a_slow_pipe_is_answered_line_by_line(cli, spawn):
    cli("train", SAMPLE, "--model", "model")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    labeller = spawn("label", "-", "--model", "model", **pipes)
    for line, identity in ((b"so late\n", "1"), (b'{"id": 7, "text": "love it"}\n', "7")):
        labeller.process.stdin.write(line)
        assert select.select([labeller.process.stdout], [], [], 60)[0]
        assert json.loads(labeller.process.stdout.readline())["id"] == identity
    labeller.stop()


def test_csv_output_keeps_formulas_as_text(cli, tmp_path):
    events = [
        {"id": "@id", "text": f"=cmd|' /C calc'!A{n}", "label": "+-"[n % 2] + "x"}
        for n in range(30)
    ]
    cli("train", write_lines(tmp_path / "in.jsonl", events), "--model", "model")
    cli("label", "in.jsonl", "--model", "model", "--to", "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["text"]) for row in rows] == [("'@id", "'" + e["text"]) for e in events]
    assert {row["label"] for row in rows} == {"'+x", "'-x"}
    read_back, _ = read_events(tmp_path / "copy.csv", (tmp_path / "out.csv").read_bytes())
    assert read_back == [
        ("@id", e["text"], r["label"][1:]) for e, r in zip(events, rows, strict=True)
    ]


def test_output_never_replaces_the_input_or_a_file_when_the_command_fails(cli, tmp_path):
    cli("train", SAMPLE, "--model", "model")
    path = write_lines(tmp_path / "in.jsonl", EVENTS)
    assert (
        "both input and output"
        in cli("label", path, "--model", "model", "--to", "in.jsonl", code=1).stderr
    )
    cli("label", "missing.csv", "--model", "model", "--to", path, code=1)
    assert read_lines(path) == EVENTS


@pytest.mark.parametrize("name", ["train.csv", "train.tsv"])
def test_feed_appends_to_a_table_in_that_tables_own_columns(cli, tmp_path, name):
    path, separator = tmp_path / name, "\t" if "tsv" in name else ";"
    path.write_text("Title\nSentiment|who|Tweet\nb|me|old\n".replace("|", separator))
    new = [{"text": '@you said "no"; twice', "label": "a"}]
    cli("feed", write_lines(tmp_path / "new.jsonl", new), "--to", path)
    cli("train", path, "--model", "model")
    assert digest(tmp_path / "model") == digest_of([{"text": "old", "label": "b"}, *new])


@pytest.mark.parametrize(
    ("name", "content", "flags", "cause"),
    [
        ("a.csv", "text,label\nold,b\n", ["--forget"], "no forget column"),
        ("a.csv", "id,text\n1,old\n", [], "no label column"),
        ("a.json", '[{"text": "old", "label": "b"}]', [], "one JSON document"),
    ],
)
def test_feed_leaves_alone_a_file_that_cannot_hold_the_events(
    cli, tmp_path, name, content, flags, cause
):
    (tmp_path / name).write_text(content)
    events = write_lines(tmp_path / "new.jsonl", [{"text": "old", "label": "b"}])
    assert cause in cli("feed", events, "--to", name, *flags, code=1).stderr
    assert (tmp_path / name).read_text() == content


def test_feed_adds_to_a_table_without_ids_and_says_what_that_costs(cli, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nold,b\n")
    events = write_lines(
        tmp_path / "new.jsonl", [{"id": n, "text": "new", "label": "a"} for n in "12"]
    )
    assert cli("feed", events, "--to", "a.csv").stderr.count("has no id column") == 1
    assert (tmp_path / "a.csv").read_text() == "text,label\nold,b\nnew,a\nnew,a\n"
