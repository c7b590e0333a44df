"""A broker that stops, crashes or hangs. Both clients face each outage together, to save time."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

import brokers
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.streams.kafka.clients import open_client
from stream_nb_consumers.streams.kafka.clients.confluent import admin, producer
from stream_nb_consumers.streams.kafka.clients.errors import Unavailable
from support import (
    digest,
    digest_of,
    learned,
    sample_events,
    suspended,
    train,
    unavailable,
    until,
    write_lines,
)
from topics import CLIENTS, Topic, both_clients, drained, ids_of

EVENTS = sample_events(40_000)

# What a daemon does once a second, done without a pause, so that it meets the coordinator's exit.
TRACK_A_GROUP = """
import contextlib, sys
from stream_nb_consumers.streams.kafka.clients.errors import Refused, Unavailable
from stream_nb_consumers.streams.kafka.clients.confluent.client import ConfluentClient

admin, topic, group = ConfluentClient(sys.argv[1], {}).admin(), sys.argv[2], "tracked"
while True:
    with contextlib.suppress(Refused, Unavailable):
        admin.commit(group, topic, {0: 7})
        for _ in range(1000):
            admin.committed(group, topic, [0])
"""


@pytest.fixture(scope="module")
def own_broker(tmp_path_factory):
    if reason := brokers.can_run_locally():
        unavailable(f"no broker of its own: {reason}")
    quick = {"transaction.abort.timed.out.transaction.cleanup.interval.ms": 500}
    broker = brokers.LocalBroker(tmp_path_factory.mktemp("kafka"), quick)
    yield broker
    broker.kill()


@pytest.fixture
def kafka(own_broker):
    return own_broker.start()


class Pipeline:
    """On one client: a trainer that publishes, a labeller that follows, and a transactional one."""

    def __init__(self, spawn, folder, source, client):
        self.source, self.model, self.group = source, folder / client, f"{source.name}.{client}"
        self.snapshots, self.plain, self.exact = (Topic(source.servers, n) for n in (1, 3, 3))
        self.port, using = brokers.free_port(), ("--client", client)
        self.trainer = spawn(
            "train", source, "--model", self.model, "--publish", self.snapshots, *using,
            "--snapshot-every", 2, "--group", self.group, "--http", self.port,
        )  # fmt: skip
        label = "label", source, *using, "--to"
        follower = spawn(*label, self.plain, "--model", self.snapshots, "--training", source)
        self.transactor = spawn(*label, self.exact, "--model", self.model, "--exactly-once")
        self.daemons = [self.trainer, follower, self.transactor]

    def wait_until_working(self):
        marks = [sum(output.ends()) for output in (self.plain, self.exact)]
        until(lambda: sum(self.plain.ends()) > marks[0] and sum(self.exact.ends()) > marks[1])

    def wait_until_done(self):
        until(lambda: self.source.committed(self.group) == self.source.ends())
        drained(self.source, self.plain)
        drained(self.source, self.exact)

    def is_ready(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://127.0.0.1:{self.port}/readyz", timeout=30):
                return True
        except urllib.error.HTTPError:
            return False


def stop_together(daemons):
    deadline = time.monotonic() + 10
    for number, daemon in enumerate(daemons):
        daemon.process.send_signal(signal.SIGINT if number % 2 else signal.SIGTERM)
    for daemon in daemons:
        daemon.wait(seconds=deadline - time.monotonic())


@contextlib.contextmanager
def surviving_group_tracker(source):
    command = [sys.executable, "-c", TRACK_A_GROUP, source.servers, source.name]
    with subprocess.Popen(command) as tracker:
        try:
            until(lambda: source.committed("tracked")[0] == 7)
            yield
            assert tracker.poll() is None
        finally:
            tracker.kill()


@contextlib.contextmanager
def no_commits(pipelines):
    """Holds the transactional labellers wherever they are, so their transactions may stay open.

    A lone broker that is asked to commit in the instant when it gives up its partitions leaves the
    transaction hanging, which no client can mend (docs/kafka.md).
    """
    with suspended(*(pipeline.transactor.process for pipeline in pipelines)):
        time.sleep(0.5)  # for a commit that is under way
        yield


def test_a_restart_is_reported_and_ridden_out(cli, spawn, kafka, tmp_path):
    source = Topic(kafka.address)
    pipelines = [Pipeline(spawn, tmp_path, source, client) for client in CLIENTS]
    daemons = [daemon for pipeline in pipelines for daemon in pipeline.daemons]
    with source.traffic(EVENTS) as sent:
        for pipeline in pipelines:
            pipeline.wait_until_working()
            until(pipeline.is_ready)
        with surviving_group_tracker(source), no_commits(pipelines):
            kafka.stop()
        for daemon in daemons:
            daemon.says("Kafka is unreachable")
        assert not any(pipeline.is_ready() for pipeline in pipelines)
        kafka.start()
        for daemon in daemons:
            daemon.says("Kafka is reachable again")
        before = len(sent)
        until(lambda: len(sent) > before + 500)
    for pipeline in pipelines:
        pipeline.wait_until_done()
        assert pipeline.is_ready()
    stop_together(daemons)
    for pipeline in pipelines:
        assert digest(pipeline.model) == digest_of(sent)
        assert digest_of(sent) in cli("inspect", "--model", pipeline.snapshots, "--json").stdout
        assert sorted(set(pipeline.plain.ids())) == ids_of(sent)
        assert pipeline.exact.settled().ids() == ids_of(sent)


def test_a_broker_that_hangs_does_not_look_quiet_nor_hold_up_a_stop(spawn, kafka, tmp_path):
    source = Topic(kafka.address)
    pipelines = [Pipeline(spawn, tmp_path, source, client) for client in CLIENTS]
    daemons = [daemon for pipeline in pipelines for daemon in pipeline.daemons]
    with source.traffic(EVENTS):
        for pipeline in pipelines:
            pipeline.wait_until_working()
        with kafka.frozen():
            for daemon in daemons:
                daemon.says("Kafka is unreachable", seconds=20)
            stop_together(daemons)


def test_a_signal_just_after_a_crash_saves_what_was_read(spawn, kafka, tmp_path):
    training = Topic(kafka.address).send(EVENTS[:100])
    file, daemons = write_lines(tmp_path / "posts.jsonl", EVENTS), []
    for client in CLIENTS:
        posts, output, using = Topic(kafka.address), Topic(kafka.address), ("--client", client)
        daemons += [
            spawn("train", training, "--model", client, "--group", client, *using),
            spawn("feed", file, "--to", posts, "--rate", 500, *using),
            spawn("label", posts, "--to", output, "--model", client, *using),
        ]
        until(lambda output=output: sum(output.ends()))
    training.send(EVENTS[100:500])
    until(lambda: all(training.committed(client) == training.ends() for client in CLIENTS))
    assert [learned(tmp_path / client) for client in CLIENTS] == [100, 100]
    kafka.kill()
    stop_together(daemons)
    assert [learned(tmp_path / client) for client in CLIENTS] == [500, 500]


@both_clients
def test_attempts_to_connect_during_an_outage_leave_nothing_open(client, caplog, monkeypatch):
    """A transactional producer that was left would also fence its successor, after the outage."""
    caplog.set_level("CRITICAL", "kafka")  # a captured log record would keep its socket alive
    for module in (admin, producer):
        monkeypatch.setattr(module, "TIMEOUT", 0.01)
    nowhere = f"127.0.0.1:{brokers.free_port()}"
    kafka = open_client(
        client, nowhere, {} if client == "confluent" else {"bootstrap_timeout_ms": 20}
    )
    before = len(os.listdir("/dev/fd"))
    gc.disable()  # in a daemon that waits, the collector is next due in minutes
    try:
        for _ in range(25):
            with pytest.raises(Unavailable):
                kafka.producer("one", 1000)
            with contextlib.suppress(Unavailable):
                kafka.admin().close()
        after = len(os.listdir("/dev/fd"))
    finally:
        gc.enable()
    assert after < before + 20  # other tests' clients come and go


def test_a_log_that_was_truncated_and_refilled_is_a_gap(cli, spawn, kafka, tmp_path):
    """The broker comes back with less than it had, as a replica does in an unclean election."""
    events = [{"text": event["text"], "label": event["label"]} for event in EVENTS[:350]]
    refills = {"longer": events[200:], "as-long": events[200:300], "shorter": events[200:250]}
    topics = {name: Topic(kafka.address, 1).send(events[:100]) for name in refills}
    logs = [next(kafka.folder.glob(f"topics/{each.name}-0/*.log")) for each in topics.values()]
    sizes = [log.stat().st_size for log in logs]
    for topic in topics.values():
        topic.send(events[100:200])
    intact = Topic(kafka.address, 1).send(events[:200])
    longer, outputs = topics["longer"], {client: Topic(kafka.address, 1) for client in CLIENTS}

    def catch_up(name, client, **flags):
        model = tmp_path / f"{name}-{client}"
        train(everything[name], model=model, client=client, until_end=True, **flags)
        return digest(model)

    def label_with_each_client():
        for client, output in outputs.items():
            options = "--model", f"longer-{client}", "--client", client, "--until-end"
            cli("label", longer, "--to", output, *options)

    everything = topics | {"intact": intact}
    cases = [(name, client) for name in everything for client in CLIENTS]
    running = [spawn("train", longer, "--model", c, "--client", c, "--group", c) for c in CLIENTS]
    for case in cases:
        catch_up(*case)
    label_with_each_client()
    until(lambda: all(longer.committed(client) == [200] for client in CLIENTS))
    with suspended(*(daemon.process for daemon in running)):
        kafka.kill()
        for log, size in zip(logs, sizes, strict=True):
            os.truncate(log, size)
        kafka.start()
        for name, topic in topics.items():
            topic.send(refills[name])
        intact.send(events[200:])

    complaint = "has lost its last 100 messages, already read"
    for daemon in running:
        daemon.wait(1)
        assert complaint in daemon.log
    for name, client in cases:
        if name != "intact":
            with pytest.raises(CommandError, match=f"{complaint}.*--accept-gaps"):
                catch_up(name, client)
        expected = digest_of(events[:200] + refills.get(name, events[200:]))
        assert catch_up(name, client, accept_gaps=name != "intact") == expected, (name, client)
    label_with_each_client()
    assert [sum(output.ends()) for output in outputs.values()] == [350, 350]
