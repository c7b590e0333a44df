"""Every name that a release offered is still there. More may be added."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import surface

from support import environment, read_lines, sample_events, until, write_lines
from topics import Topic

STORED = Path(__file__).with_name("stored")
RELEASE = json.loads((STORED / "surface.json").read_text())
LATER = json.loads((STORED.with_name("stored-1.1") / "surface.json").read_text())
MODEL = str(STORED / "model")

# A value that the release took, for each setting. Kafka's options are a table of their own.
SWITCHES = "accept_gaps calibrate exactly_once explain follow keep_original pairs pieces presence"
SWITCHES += " until_end verbose"
COUNTS = "history keep_daily keep_hourly keep_latest max_classes max_features max_message_size"
COUNTS += " min_examples snapshot_events workers"
CHECKED = (
    dict.fromkeys(SWITCHES.split(), True)
    | dict.fromkeys(COUNTS.split(), 3)
    | {name: choices[0] for name, choices in RELEASE["choices"].items()}
    | {"alpha": 0.5, "max_rejected": 0.5, "min_confidence": 0.5, "partitions": [0, 1]}
    | {"half_life": "7d", "snapshot_every": 60}
)
FREE_TEXT = {
    "dead_letter": "dead.jsonl",
    "encoding": "utf-16",
    "group": "ours",
    "http": "127.0.0.1:0",
    "http_token": "secret",
    "id_field": "a",
    "label_field": "b",
    "labels": ["negative", "positive"],
    "model": "model",
    "publish": "kafka://127.0.0.1:9092/snapshots",
    "review": "review.jsonl",
    "source": "posts.jsonl",
    "text_field": "c",
    "time_field": "d",
    "to": "out.jsonl",
    "training": "training.jsonl",
}

# Runs the installed command once for each set of variables. Forking saves its start each time.
EACH_RUN = """
import importlib.metadata, json, os, sys, stream_nb
cases, sys.argv = json.load(sys.stdin), ["stream-nb", *sys.argv[1:]]
(command,) = importlib.metadata.entry_points(group="console_scripts", name="stream-nb")
main = command.load()
for variables in cases:
    if os.fork() == 0:
        os.environ.update(variables)
        try:
            main()
        finally:
            os._exit(0)
    os.wait()
    print("END OF RUN", file=sys.stderr, flush=True)
"""


def errors_with(cases, folder):
    """What `stream-nb merge` says with each set of variables. It would fail for lack of a model."""
    done = subprocess.run(
        [sys.executable, "-c", EACH_RUN, "merge", "nowhere"],
        input=json.dumps(cases),
        capture_output=True,
        text=True,
        cwd=folder,
        env=environment(),
        check=True,
    )
    return done.stderr.split("END OF RUN")[:-1]


def variable(name):
    return f"STREAM_NB_{name.upper()}"


def as_variables(settings):
    return {
        variable(name): ",".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in settings.items()
    }


@pytest.mark.parametrize("command", RELEASE["flags"] | LATER["flags"])
def test_a_command_has_all_its_flags(cli, command):
    page = cli(*command.split(), "--help", env={"COLUMNS": "200", "TERM": "dumb"}).stdout
    released = {flag for each in (RELEASE, LATER) for flag in each["flags"].get(command, [])}
    assert released - set(surface.flags_in(page)) == set()


def test_a_file_takes_every_key(cli, tmp_path):
    settings = CHECKED | FREE_TEXT | {"model": MODEL}
    assert sorted([*settings, "kafka"]) == RELEASE["settings"]
    lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
    lines += ["[kafka]", 'client = "confluent"', 'security_protocol = "SSL"', "linger.ms = 5"]
    (tmp_path / "all.toml").write_text("\n".join(lines))
    done = cli("inspect", "--json", env={"STREAM_NB_CONFIG": "all.toml"})
    assert json.loads(done.stdout)["events"] == 90


def test_every_checked_variable_is_read_and_keeps_its_choices(tmp_path):
    # A variable that is no setting is passed over, so only a refusal proves that it is read.
    cases = [{variable(name): "-nonsense-"} for name in CHECKED]
    for name, error in zip(CHECKED, errors_with(cases, tmp_path), strict=True):
        assert f"{variable(name)}:" in error
        assert [choice for choice in RELEASE["choices"].get(name, []) if choice not in error] == []


def test_every_variable_takes_its_value(cli):
    variables = as_variables(CHECKED | FREE_TEXT | {"model": MODEL})
    done = cli("inspect", "--json", env=variables)
    assert "STREAM_NB_" not in done.stderr
    assert json.loads(done.stdout)["events"] == 90


def test_variables_alone_run_a_trainer_and_a_labeller(spawn, tmp_path, broker):
    training, snapshots = Topic(broker, partitions=1), Topic(broker, partitions=1)
    events = [{"a": e["id"], "b": e["label"], "c": e["text"], "d": 1.7e9} for e in sample_events()]
    training.send(events[:60])
    posts = [{"a": "known", "c": "great coffee"}, {"a": "unknown", "c": "qqqq"}]
    (tmp_path / "posts.jsonl").write_text("".join(f"{json.dumps(p)}\n" for p in posts), "utf-16")
    settings = {"training": training, "publish": snapshots, "half_life": "7d", "follow": True}
    settings |= {"snapshot_every": 0.1, "kafka_client_id": "ours"}
    daemon = spawn("run", env=as_variables(FREE_TEXT | settings))
    daemon.says(" at http://")
    url = re.search(r" at (http://\S+:\d+/)", daemon.log)[1]
    assert surface.ask(url + "api/status")[0] == 401
    until(lambda: read_lines(tmp_path / "review.jsonl"))
    daemon.stop()
    assert [answer["id"] for answer in read_lines(tmp_path / "out.jsonl")] == ["known", "unknown"]
    assert {each["reason"] for each in read_lines(tmp_path / "dead.jsonl")} == {"label_not_allowed"}
    assert list((tmp_path / "model").glob("*.zip"))
    assert snapshots.ends() != [0]
    trainer = spawn("train", env=as_variables(FREE_TEXT | settings | {"source": training}))
    until(lambda: training.committed(FREE_TEXT["group"]) == [60])
    trainer.stop()


def test_the_outputs_have_all_their_keys(cli, tmp_path):
    def first(*arguments):
        return json.JSONDecoder().raw_decode(cli(*arguments).stdout)[0]

    label = ["label", STORED / "posts.jsonl", "--model", MODEL]
    extras = ["--explain", "--keep-original", "--min-confidence", 1, "--review", "review.jsonl"]
    outputs = {
        "label": first(*label, *extras),
        "review": read_lines(tmp_path / "review.jsonl")[0],
        "evaluate": first("evaluate", STORED / "events.jsonl", "--json"),
        "explain": first("explain", "great coffee", "--model", MODEL, "--json"),
        "feed": first("feed", STORED / "topic.jsonl"),
    }
    for name, keys in RELEASE["outputs"].items():
        assert set(keys) - surface.key_paths(outputs[name]) == set(), name
    assert cli(*label, "--output-format", "csv").stdout.startswith(RELEASE["headers"]["label"])
    assert cli("export", "--model", MODEL).stdout.startswith(RELEASE["headers"]["export"])


def test_the_routes_and_metrics_are_all_there(spawn, tmp_path, broker):
    training = Topic(broker).send([*sample_events()[:60], b"{broken"])
    posts = [
        {"text": "great coffee"},
        {"text": "qqqq"},
        {"delete": {"status": {"id": 1}}},
        {"x": 1},
    ]
    write_lines(tmp_path / "posts.jsonl", posts)
    options = ["--model", "model", "--to", "out.jsonl", "--http", 0, "--snapshot-every", 0.2]
    daemon = spawn("run", "posts.jsonl", "--follow", "--training", training, *options)
    daemon.says(" at http://")
    url = re.search(r" at (http://\S+:\d+/)", daemon.log)[1]
    until(lambda: len(read_lines(tmp_path / "out.jsonl")) == 2)
    until(lambda: surface.ask(url + "readyz")[0] == 200)

    def missing_metrics():
        now = surface.metrics(url)
        return {name: shape for name, shape in RELEASE["metrics"].items() if now.get(name) != shape}

    until(lambda: print(missing := missing_metrics()) or not missing)  # some wait for a snapshot
    for name, (status, keys) in surface.routes(url).items():
        released_status, released_keys = RELEASE["routes"][name]
        assert (status, set(released_keys) - keys) == (released_status, set()), name


@pytest.mark.parametrize(
    ("export", "promised"),
    [*RELEASE["library"].items(), *LATER["library"].items()],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_library_keeps_its_exports_and_signatures(export, promised):
    members = surface.library()[export]
    for name, released in promised.items():
        assert name in members
        if released is None:
            continue
        now = members[name]
        by_position = [each for each in released if each[1] == "POSITIONAL_OR_KEYWORD"]
        assert now[: len(by_position)] == by_position, name
        defaults = {parameter: default for parameter, _, default in now}
        assert defaults.items() >= {(each[0], each[2]) for each in released}, name
        required = {each[0] for each in now if each[2] is None and not each[1].startswith("VAR")}
        assert required <= {each[0] for each in released}, name
