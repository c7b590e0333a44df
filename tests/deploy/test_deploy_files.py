"""The files in deploy/ and .github/, before the checkers of the programs that read them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import ROOT, environment, unavailable

DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"][0]["rules"]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}
PANELS = json.loads((DEPLOY / "grafana/boards/stream-nb.json").read_text())["panels"]
TARGETS = [target for panel in PANELS for target in panel["targets"]]
TOKEN = "0123456789abcdef0123456789abcdef"
UNITS = ["stream-nb-trainer.service", "stream-nb-labeller@8001.service"]


def tool(name, *arguments, code=0, env=None):
    if not shutil.which(name):
        unavailable(f"{name} is not on PATH")
    done = subprocess.run(
        [name, *map(str, arguments)], capture_output=True, text=True, cwd=ROOT, env=environment(env)
    )
    assert (done.returncode != 0) == bool(code), done.stdout + done.stderr
    return done


def compose_config(token=TOKEN, code=0):
    """Without the .env that a user of this checkout may have made."""
    arguments = ["--file", DEPLOY / "compose.yaml", "--env-file", "/dev/null", "config"]
    env = {"STREAM_NB_HTTP_TOKEN": token}
    done = tool("docker-compose", *arguments, code=code, env=env)
    return done.stderr if code else yaml.safe_load(done.stdout)["services"]


def test_prometheus_accepts_its_config_and_rules():
    assert (
        "rules found"
        in tool("promtool", "check", "config", "deploy/prometheus/prometheus.yml").stdout
    )


def test_each_alert_has_a_case_that_fires_and_one_that_stays_quiet():
    path = DEPLOY / "prometheus/rules.test.yml"
    tool("promtool", "test", "rules", path)
    checks = [
        c for case in yaml.safe_load(path.read_text())["tests"] for c in case["alert_rule_test"]
    ]
    for fires in (True, False):
        assert {c["alertname"] for c in checks if ("exp_alerts" in c) == fires} == ALERTS


def test_each_alert_has_a_section_in_the_operations_page():
    page = (ROOT / "docs/operations.md").read_text()
    assert set(re.findall(r"^### (StreamNb\w+)$", page, re.MULTILINE)) == ALERTS


def test_the_queries_of_the_board_parse(tmp_path):
    rules = [
        {"record": f"query{n}", "expr": target["expr"].replace("$__rate_interval", "1m")}
        for n, target in enumerate(TARGETS)
    ]
    (tmp_path / "board.yml").write_text(json.dumps({"groups": [{"name": "board", "rules": rules}]}))
    said = tool("promtool", "check", "rules", tmp_path / "board.yml").stdout
    assert f"{len(TARGETS)} rules found" in said


def test_the_rules_and_the_board_name_only_jobs_and_records_that_exist():
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    queries = "\n".join(each["expr"] for each in RULES + TARGETS)
    jobs = {job["job_name"] for job in config["scrape_configs"]}
    assert set(re.findall(r'job="(.*?)"', queries)) == jobs
    records = {rule["record"] for rule in RULES if "record" in rule}
    assert set(re.findall(r"\w+:\w+:\w+", queries)) == records


def test_compose_publishes_on_loopback_only_and_mounts_files_that_exist():
    services = compose_config().values()
    assert {port["host_ip"] for s in services for port in s.get("ports", [])} == {"127.0.0.1"}
    mounts = [v["source"] for s in services for v in s.get("volumes", []) if v["type"] == "bind"]
    builds = [
        Path(s["build"]["context"], s["build"]["dockerfile"]) for s in services if "build" in s
    ]
    assert {Path(path).exists() for path in mounts + builds} == {True}


def test_compose_without_a_token_says_where_to_put_one():
    assert "put a token in deploy/.env" in compose_config(token="", code=1)


@pytest.fixture
def units(tmp_path):
    """A copy of the units that names the installed command, which systemd looks for."""
    folder = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    for unit in folder.glob("*.service"):
        unit.write_text(unit.read_text().replace("/opt/stream-nb", sys.prefix))
    return folder


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_accepts_a_unit_and_rates_it_as_hardened(units, unit):
    # A misspelt key is only a warning.
    assert "stream-nb" not in tool("systemd-analyze", "verify", units / unit).stderr
    tool("systemd-analyze", "security", "--offline=true", "--threshold=20", units / unit)


def test_actionlint_accepts_the_workflows():
    workflows = sorted((ROOT / ".github/workflows").glob("*.yml"))
    assert workflows
    tool("actionlint", *workflows)
