"""Settings from flags, variables and files; help; and errors that are messages."""

import itertools
import json
import os
import pty
import subprocess
import sys

import msgspec
import pytest

from stream_nb_consumers.cli.app import COMMANDS
from stream_nb_consumers.settings import groups as settings
from stream_nb_consumers.settings.loading import Configuration
from stream_nb_consumers.settings.values import choices_of, shown_default
from support import COMMAND, ROOT, SAMPLE, environment, sample_events, write_lines


def test_flags_beat_variables_which_beat_the_file(cli, tmp_path):
    (tmp_path / "a.toml").write_text(
        f"source = '{SAMPLE}'\nmodel = 'm'\nalpha = 2\npriors = 'Uniform'\nmax-features = 50_000\n"
    )
    variables = {"STREAM_NB_ALPHA": "3", "STREAM_NB_PRIORS": "softened"}
    cli("train", "--config", "a.toml", "--alpha", 4, env=variables)
    done = cli("inspect", "--json", env={"STREAM_NB_CONFIG": "a.toml"})
    used = json.loads(done.stdout)["settings"]
    assert (used["alpha"], used["priors"], used["max_features"]) == (4, "softened", 50_000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("snapshot_evry = 5", "Did you mean 'snapshot_every'"),
        ("[trainer]\nalpha = 1", "in no table"),
        ("alpha = 0", "alpha in a.toml: 0 is not valid"),
        ("preset = 'tweet'", "choose from tweets, textbook"),
        ("half_life = 'a week'", "not a duration"),
        ("model = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_an_error_that_names_it(cli, tmp_path, content, message):
    (tmp_path / "a.toml").write_text(content)
    assert message in cli("train", SAMPLE, "--model", "m", "--config", "a.toml", code=1).stderr
    assert not (tmp_path / "m").exists()


def test_a_mistyped_variable_is_pointed_out(cli):
    log = cli("inspect", env={"STREAM_NB_MODLE": "m"}, code=1).stderr
    assert "Did you mean STREAM_NB_MODEL?" in log


def test_values_may_be_typed_as_people_do():
    flags = {"half_life": "1.5 D", "labels": "a, b,", "min_confidence": ".8", "follow": "Yes"}
    config = Configuration(flags, None)
    assert config.get(settings.Method).half_life == 129_600
    assert config.get(settings.Rules).labels == ["a", "b"]
    assert config.get(settings.Labelling).min_confidence == 0.8
    assert config.get(settings.Streaming).follow is True


def test_repeated_lists_add_up_and_a_second_model_is_refused(cli, tmp_path):
    write_lines(tmp_path / "in.jsonl", [{"text": "x", "label": label} for label in "abc"])
    log = cli("train", "in.jsonl", "--model", "m", "--labels", "a", "--labels", "b").stderr
    assert "Learned 2, rejected 1" in log
    assert "chain labellers" in cli("label", "-", "--model", "m", "--model", "n", code=1).stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("0.6, Spam = .95", {"": 0.6, "Spam": 0.95}), ("a=b=1", {"a=b": 1}), ("0.5,0.7", 0.7)],
)
def test_thresholds_may_be_given_by_class(typed, meant):
    config = Configuration({"min_confidence": typed}, None)
    assert config.get(settings.Labelling).min_confidence == meant


def test_a_blank_token_is_refused_rather_than_turning_the_guard_off(cli):
    train = "train", SAMPLE, "--model", "m", "--http", 0
    assert "is blank" in cli(*train, "--http-token", " ", code=1).stderr
    assert "is blank" in cli(*train, env={"STREAM_NB_HTTP_TOKEN": ""}, code=1).stderr


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.toml")), ids=lambda p: p.name)
def test_the_examples_load_also_with_their_commented_lines_in_force(tmp_path, path):
    (tmp_path / "all.toml").write_text(path.read_text().replace("\n#~ ", "\n"))
    for each in (path, tmp_path / "all.toml"):
        assert Configuration({}, each).get(settings.Location).model


def reference():
    """The settings tables of docs/commands.md."""
    lines = []
    for title, groups in itertools.groupby(settings.GROUPS, lambda group: group.__doc__):
        lines += [f"### {title.split(' (')[0]}", "", "| Flag | Default | |", "|---|---|---|"]
        for field in (field for group in groups for field in msgspec.structs.fields(group)):
            for about in getattr(field.type, "__metadata__", [])[-1:]:
                value = about.extra["value"] or r"\|".join(choices_of(field.type))
                flag = f"--{field.name.replace('_', '-')} {value}".strip()
                default = shown_default(field)
                lines.append(f"| `{flag}` | {default} | {about.description} |")
        lines.append("")
    return "\n".join(lines)


def test_the_reference_page_follows_the_commands_and_settings():
    page = (ROOT / "docs" / "commands.md").read_text()
    assert [name for name in COMMANDS if f"| `{name}" not in page] == []
    assert reference() in page, f"docs/commands.md should hold:\n\n{reference()}"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(cli, command):
    assert "Read settings" in cli(command, "--help", env={"COLUMNS": "200"}).stdout


def test_help_and_labelling_leave_the_slow_imports_alone(cli):
    def imported(*arguments):
        log = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        return {line.split("|")[-1].strip() for line in log.splitlines()}

    assert {"typer", "numpy"} & imported("--help") == {"typer"}
    cli("train", SAMPLE, "--model", "m")
    slow = {"kafka", "pandas", "river.metrics", "river.naive_bayes", "scipy", "starlette"}
    assert {"numpy", *slow} & imported("label", "-", "--model", "m") == {"numpy"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.csv --model m", "no such file"),
        ("train . --model m", ". is a folder"),
        ("train - ", "--model"),
        ("train kafka://host --model m", "kafka://host:port/topic"),
        ("explain hello --model m", "no snapshot in m"),
        ("label - --model m --to nowhere/out.csv", "folder does not exist"),
    ],
)
def test_errors_say_what_is_wrong(cli, arguments, message):
    assert message in cli(*arguments.split(), code=1).stderr


def test_json_logs_are_quiet_when_all_is_well_and_limited_when_not(cli, tmp_path):
    events = sample_events(1000)
    for name, bad, levels in (("a", 0, []), ("b", 500, ["warning"] * 3)):
        write_lines(tmp_path / "in.jsonl", events + [{"text": "no label"}] * bad)
        log = cli("train", "in.jsonl", "--model", name, "--log-format", "json").stderr
        assert [json.loads(line)["level"] for line in log.splitlines()] == ["info", *levels, "info"]


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "train", SAMPLE, "--model", tmp_path]
    with subprocess.Popen(command, stderr=theirs, env=environment({"TERM": "xterm"})):
        shown = b""
        while b"holds 720 examples" not in shown:
            shown += os.read(ours, 65536)
    assert "━" in shown.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no ASCII locale")
def test_a_terminal_without_utf8_still_gets_its_tables(cli):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Snapshot written" in cli("demo", env=plain).stdout
