"""Each manifest's command lines, variables and probes, read from the manifest and run for real.

Only what the platform would supply is replaced: the broker, ports, and the paths of volumes.
"""

import re
import shlex
import socket
import subprocess
import sys
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass, field
from string import Template

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from test_deploy_files import DEPLOY, RULES, TARGETS, TOKEN, compose_config

from support import SAMPLE, digest, digest_of, read_lines, sample_events, until
from topics import Topic


@dataclass
class Program:
    arguments: list
    env: dict
    port: int | None = None  # where the manifest expects it to listen
    probes: list = field(default_factory=list)  # each a path, or a command
    volumes: dict = field(default_factory=dict)  # a path, to its source if it is not empty


def from_compose():
    services, programs = compose_config(), {}
    for name, service in services.items():
        if "build" in service:
            programs[name] = Program(
                service["command"],
                service["environment"],
                service["ports"][0]["target"] if "ports" in service else None,
                [service["healthcheck"]["test"][1:]] if "healthcheck" in service else [],
                {
                    volume["target"]: volume["source"] if volume["type"] == "bind" else None
                    for volume in service.get("volumes", [])
                },
            )
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    return re.search(r"INSIDE://([^,]+)", listeners)[1], programs


def from_kubernetes():
    folder, programs = DEPLOY / "kubernetes", {}
    plan = yaml.safe_load((folder / "kustomization.yaml").read_text())
    (settings,), (secrets,) = plan["configMapGenerator"], plan["secretGenerator"]
    known = {
        ("configMapRef", settings["name"]): dict(s.split("=", 1) for s in settings["literals"]),
        ("secretRef", secrets["name"]): {"STREAM_NB_HTTP_TOKEN": TOKEN},
    }
    objects = [o for f in plan["resources"] for o in yaml.safe_load_all((folder / f).read_text())]
    for pod in (o["spec"]["template"]["spec"] for o in objects if "template" in o.get("spec", {})):
        for container in pod.get("initContainers", []) + pod["containers"]:
            env = {}
            for ((kind, reference),) in map(dict.items, container["envFrom"]):
                env |= known[kind, reference["name"]]
            ports = {port["name"]: port["containerPort"] for port in container.get("ports", [])}
            probes = [value["httpGet"] for key, value in container.items() if key.endswith("Probe")]
            (port,) = {ports[probe["port"]] for probe in probes} or {None}
            programs[container["name"]] = Program(
                [expand(re.sub(r"\$\((\w+)\)", r"${\1}", word), env) for word in container["args"]],
                env,
                port,
                [probe["path"] for probe in probes],
                {mount["mountPath"]: None for mount in container.get("volumeMounts", [])},
            )
    return env["KAFKA"], programs


def from_systemd():
    def keys(name):
        text = (DEPLOY / "systemd" / name).read_text().replace("\\\n", " ")
        return dict(re.findall(r"^(\w+)=(.*)", text.replace("%i", "8001"), re.MULTILINE))

    env = keys(keys("stream-nb-.service.d/common.conf")["EnvironmentFile"].removeprefix("/etc/"))
    trainer, labeller = keys("stream-nb-trainer.service"), keys("stream-nb-labeller@.service")
    state = {f"/var/lib/{trainer['StateDirectory']}": None}

    def program(line, *more):
        return Program([expand(word, env) for word in shlex.split(line)[1:]], env, *more)

    return env["KAFKA"], {
        "topics": program(trainer["ExecStartPre"]),
        "trainer": program(trainer["ExecStart"], 8000, ["/healthz", "/readyz"], state),
        "labeller": program(labeller["ExecStart"], 8001, ["/healthz", "/readyz"]),
    }


def expand(word, env):
    return Template(word).substitute(env)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def get(port, path, token=None):
    """The status and the body; 0 while nothing listens."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""
    except OSError:
        return 0, ""


def samples(port):
    families = text_string_to_metric_families(get(port, "/metrics")[1])
    return [sample for family in families for sample in family.samples]


def total(port, name):
    return sum(sample.value for sample in samples(port) if sample.name == f"stream_nb_{name}")


class Deployment:
    def __init__(self, manifest, broker, folder, spawn):
        self._kafka, self.programs = manifest()
        self._broker, self._folder, self._spawn = broker, folder, spawn
        self._prefix = f"test-{uuid.uuid4().hex[:8]}-"
        self.ports, self._daemons = {}, {}
        self.start("topics", "--prefix", self._prefix).wait()

    def topic(self, name):
        count = re.search(r"--partitions.(\d+)", " ".join(self.programs["topics"].arguments))[1]
        return Topic(self._broker, int(count), name=self._prefix + name)

    def start(self, name, *more):
        program, self.ports[name] = self.programs[name], free_port()
        arguments = [self._local(name, word) for word in program.arguments]
        self._daemons[name] = self._spawn(*arguments, *more, env=program.env)
        return self._daemons[name]

    def passes_probes(self, name):
        assert self._daemons[name].process.poll() is None, self._daemons[name].log
        assert self.programs[name].probes
        return all(self._passes(name, probe) for probe in self.programs[name].probes)

    def _passes(self, name, probe):
        if isinstance(probe, str):
            return get(self.ports[name], probe)[0] == 200
        old, new = f":{self.programs[name].port}/", f":{self.ports[name]}/"
        assert probe[0] == "python"
        assert old in probe[-1]
        command = [sys.executable, *(word.replace(old, new) for word in probe[1:])]
        return subprocess.run(command, capture_output=True).returncode == 0

    def _local(self, name, word):
        flag, value = re.fullmatch(r"(--[\w-]+=)?(.*)", word).groups("")
        program = self.programs[name]
        if value.startswith("kafka://"):
            servers, _, topic = value.removeprefix("kafka://").partition("/")
            assert servers == self._kafka
            value = f"kafka://{self._broker}" + (topic and f"/{self._prefix}{topic}")
        elif value.startswith("/"):  # all else is read-only
            (mount,) = (path for path in program.volumes if f"{value}/".startswith(f"{path}/"))
            value = value.replace(mount, program.volumes[mount] or str(self._folder), 1)
        elif address := re.fullmatch(r"([\d.]+):(\d+)", value):
            assert int(address[2]) == program.port
            value = f"{address[1]}:{self.ports[name]}"
        return flag + value


@pytest.mark.parametrize("manifest", [from_compose, from_kubernetes, from_systemd])
def test_a_manifest_trains_labels_answers_its_probes_and_stops(manifest, broker, tmp_path, spawn):
    site, events = Deployment(manifest, broker, tmp_path, spawn), sample_events()
    trainer, labeller = site.start("trainer"), site.start("labeller")
    until(lambda: site.passes_probes("trainer"))
    until(lambda: get(site.ports["labeller"], "/healthz")[0] == 200)
    assert not site.passes_probes("labeller")  # there is no model yet

    site.topic("training").send(events)
    until(lambda: site.passes_probes("labeller"))
    until(lambda: total(site.ports["labeller"], "model_examples") == len(events))
    site.topic("tweets").send([b'{"broken', {"id": "1", "text": "thank you, I love it"}])
    assert [post["label"] for post in until(site.topic("labelled").read)] == ["positive"]
    assert [letter["reason"] for letter in until(site.topic("dead-letters").read)] == [
        "broken_json"
    ]

    for name in ("trainer", "labeller"):
        token = site.programs[name].env.get("STREAM_NB_HTTP_TOKEN")
        assert get(site.ports[name], "/")[0] == (200 if manifest is from_systemd else 401)
        assert get(site.ports[name], "/", token)[0] == 200
    until(lambda: total(site.ports["trainer"], "model_examples") == len(events))
    for daemon in (labeller, trainer):
        daemon.stop()
        assert read_lines(daemon.log)  # as JSON
    assert digest(tmp_path / "model") == digest_of(events)


def test_the_sample_traffic_yields_every_metric_that_the_rules_and_the_board_name(
    broker, tmp_path, spawn
):
    site = Deployment(from_compose, broker, tmp_path, spawn)
    for name in ("trainer", "labeller", "sample-training", "sample-posts"):
        site.start(name)
    on_files = free_port()  # only a file's lag is in bytes
    spawn("train", SAMPLE, "--follow", "--model", "from-file", "--http", on_files)
    until(lambda: total(site.ports["labeller"], "labelled_total"))
    until(lambda: total(on_files, "model_examples"))

    ports = [site.ports["trainer"], site.ports["labeller"], on_files]
    exported = [sample for port in ports for sample in samples(port)]
    queries = "\n".join(each["expr"] + each.get("legendFormat", "") for each in RULES + TARGETS)
    named = set(re.findall(r"(?<!:)\bstream_nb_\w+", queries))
    assert len(named) > 15
    assert not named - {sample.name for sample in exported}
    used = re.findall(r"\w+", " ".join(re.findall(r"(?:\bby \(|\bon \(|{{)([\w, ]+)", queries)))
    assert not set(used) - {"job", "instance"} - {key for s in exported for key in s.labels}
