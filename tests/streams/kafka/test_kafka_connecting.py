"""A broker as companies run it, with logins, certificates, ACLs and topics made on demand."""

import contextlib
import json
import threading
import time
import zipfile

import pytest

import brokers
from serving import Site
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Connection, Reading, Streaming
from stream_nb_consumers.streams.kafka.address import TopicAddress
from stream_nb_consumers.streams.options import Network, ReadOptions, WriteOptions
from support import digest, digest_of, learned, sample_events, unavailable, until, write_lines
from topics import CLIENTS, Topic, acls, both_clients, drained, ids_of, mirrored

EVENTS = sample_events(100)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    if reason := brokers.can_run_locally():
        unavailable(f"no broker of its own: {reason}")
    broker = brokers.secured_broker(tmp_path_factory.mktemp("kafka"))
    yield broker
    broker.kill()


def variables(**options):
    return {f"STREAM_NB_KAFKA_{name.upper()}": str(value) for name, value in options.items()}


def login(broker, mechanism="PLAIN", protocol="SASL_PLAINTEXT", **more):
    credentials = {"sasl_plain_username": broker.username, "sasl_plain_password": broker.password}
    return variables(security_protocol=protocol, sasl_mechanism=mechanism, **credentials | more)


@both_clients
@pytest.mark.parametrize(
    "way", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512 over TLS", "TLS", "mutual TLS"]
)
def test_a_secured_listener_works_and_the_password_stays_secret(
    cli, secured, tmp_path, client, way
):
    trust = {"ssl_cafile": secured.ca_file}
    certificate = {"ssl_certfile": secured.client_pem, "ssl_keyfile": secured.client_pem}
    servers, env = {
        "PLAIN": (secured.sasl_address, login(secured)),
        "SCRAM-SHA-256": (secured.sasl_address, login(secured, "SCRAM-SHA-256")),
        "SCRAM-SHA-512 over TLS": (
            secured.sasl_tls_address,
            login(secured, "SCRAM-SHA-512", "SASL_SSL", **trust),
        ),
        "TLS": (secured.tls_address, variables(security_protocol="SSL", **trust)),
        "mutual TLS": (
            secured.mutual_tls_address,
            variables(security_protocol="SSL", **trust, **certificate),
        ),
    }[way]
    topics = Topic(secured.address).send(EVENTS), Topic(secured.address), Topic(secured.address, 1)
    source, output, snapshots = (f"kafka://{servers}/{topic.name}" for topic in topics)
    options = "--until-end", "--verbose", "--client", client
    runs = [
        cli("train", source, "--model", "model", "--publish", snapshots, *options, env=env),
        cli("label", source, "--model", snapshots, "--to", output, *options, env=env),
    ]
    assert digest(tmp_path / "model") == digest_of(EVENTS)
    assert topics[1].ids() == ids_of(EVENTS)
    assert not any(secured.password in run.stdout + run.stderr for run in runs)
    with zipfile.ZipFile(max(tmp_path.glob("model/*.zip"))) as snapshot:
        assert not any(secured.password.encode() in snapshot.read(n) for n in snapshot.namelist())


@both_clients
def test_a_config_file_may_spell_options_as_librdkafka_does(cli, secured, tmp_path, client):
    training = Topic(secured.address).send(EVENTS)
    (tmp_path / "kafka.toml").write_text(f"""
        [kafka]
        client = "{client}"
        security.protocol = "sasl_ssl"
        "sasl.mechanisms" = "PLAIN"
        sasl.username = "{secured.username}"
        sasl.password = "{secured.password}"
        ssl.ca.location = "{secured.ca_file}"
        fetch.max.bytes = 2_000_000
    """)
    source = f"kafka://{secured.sasl_tls_address}/{training.name}"
    cli("train", source, "--model", "model", "--until-end", "--config", "kafka.toml")
    assert digest(tmp_path / "model") == digest_of(EVENTS)


def test_a_start_that_cannot_work_fails_within_30_seconds_naming_the_cause(spawn, secured):
    name, wrong = Topic(secured.address).name, "not-the-password"
    other_ca = variables(security_protocol="SSL", ssl_cafile=secured.other_ca_file)
    no_ca = variables(security_protocol="SSL", ssl_cafile="missing.pem")
    scram = login(secured, "SCRAM-SHA-256", sasl_plain_password=wrong)
    no_certificate = variables(security_protocol="SSL", ssl_cafile=secured.ca_file)
    cases = [
        (f"127.0.0.1:{brokers.free_port()}/{name}", {}, "nothing listens there"),
        (f"{secured.sasl_address}/{name}", login(secured, sasl_plain_password=wrong), "password"),
        (f"{secured.sasl_address}/{name}", scram, "password"),
        (f"{secured.tls_address}/{name}", other_ca, "certificate was not accepted"),
        (f"{secured.mutual_tls_address}/{name}", no_certificate, "ssl_certfile"),
        (f"{secured.tls_address}/{name}", no_ca, "missing.pem"),
        (f"{secured.tls_address}/{name}", {}, "security_protocol"),
        (f"{secured.sasl_address}/{name}", {}, "security_protocol"),
        (f"{secured.address}/missing", {}, "The topic missing does not exist"),
    ]
    started = []
    for client in CLIENTS:
        for address, env, cause in cases:
            options = "--model", f"model-{len(started)}", "--client", client, "--verbose"
            daemon = spawn("train", f"kafka://{address}", *options, env=env)
            started.append((daemon, time.monotonic() + 30, cause))
            time.sleep(0.3)  # so many interpreters that start at once would only slow each other
    for daemon, deadline, cause in started:
        assert daemon.process.wait(max(deadline - time.monotonic(), 0)) == 1
        (error,) = [line for line in daemon.log.splitlines() if line.startswith("error: ")]
        assert cause in error, daemon.process.args
        assert wrong not in daemon.log


@both_clients
def test_options_that_are_mistyped_or_would_break_a_guarantee_are_refused(cli, secured, client):
    train = "train", Topic(secured.address), "--model", "model", "--client", client, "--until-end"
    assert "lingr" in cli(*train, env=variables(lingr_ms=5), code=1).stderr
    assert "fetch" in cli(*train, env=variables(fetch_max_bytes="many"), code=1).stderr
    assert "guarantees" in cli(*train, env=variables(enable_auto_commit="true"), code=1).stderr
    refusal = cli("train", f"kafka://me:hunter2@{secured.address}/t", *train[2:], code=1).stderr
    assert "not the address" in refusal
    assert "hunter2" not in refusal


def test_a_full_send_queue_slows_the_feed_and_repeats_nothing(cli, secured, tmp_path):
    topic, file = Topic(secured.address), write_lines(tmp_path / "events.jsonl", EVENTS)
    small = variables(queue_buffering_max_messages=7)
    cli("feed", file, "--to", topic, "--client", "confluent", env=small)
    assert topic.ids() == ids_of(EVENTS)


def limited(topic, broker):
    """The topic's address for the user whom ACLs bind."""
    return f"kafka://{broker.sasl_address}/{topic.name}"


@both_clients
def test_each_command_works_with_the_acls_that_the_docs_list(cli, secured, tmp_path, client):
    training, output, snapshots = (Topic(secured.address, n) for n in (3, 3, 1))
    source, to, published = (limited(topic, secured) for topic in (training, output, snapshots))
    ours = f"team.{training.name}."
    env = login(secured, sasl_plain_username="limited", transactional_id_prefix=ours)

    def run(grants, *arguments):
        with acls(secured.address, "limited", *grants):
            return cli(*arguments, "--client", client, env=env)

    def on(topic, *operations):
        return [("topic", operation, topic.name) for operation in operations]

    made = run([("topic", "create", ours + "*"), ("topic", "describe", ours + "*")],
               "topics", f"kafka://{secured.sasl_address}/{ours}new")  # fmt: skip
    assert "created" in made.stdout
    run(on(training, "write"), "feed", write_lines(tmp_path / "e.jsonl", EVENTS), "--to", source)

    group = [("group", "read", ours + "group")]
    grants = on(training, "read") + on(snapshots, "read", "write", "delete") + group
    train = "train", source, "--model", "model", "--publish", published, "--until-end"
    for more in sample_events(102)[100:]:
        assert "warning" not in run(grants, *train, "--group", ours + "group").stderr
        training.send([more])
    assert sum(training.committed(ours + "group")) == 101
    # Without the two ACLs that only tidy up, it says so and works all the same.
    done = run(on(training, "read") + on(snapshots, "read", "write"), *train)
    assert f"needs the ACL DELETE on the topic {snapshots.name}" in done.stderr
    assert f"needs the ACL READ on the group stream-nb-train.{training.name}" in done.stderr
    assert "not published" not in done.stderr
    report = run(on(snapshots, "read"), "inspect", "--model", published, "--json")
    assert json.loads(report.stdout)["events"] == 102

    grants = on(training, "read") + on(snapshots, "read") + on(output, "write")
    grants += [("group", "read", ours + "labellers"), ("transactional_id", "write", ours + "*")]
    done = run(grants, "label", source, "--to", to, "--model", published, "--training", source,
               "--group", ours + "labellers", "--exactly-once", "--until-end")  # fmt: skip
    assert "warning" not in done.stderr
    assert output.settled().ids() == ids_of(sample_events(102))


@both_clients
def test_each_missing_acl_is_named(secured, client):
    posts, output = Topic(secured.address, 1).send([b"post"]), Topic(secured.address, 1)
    group, prefix = f"{posts.name}.group", f"{posts.name}.transactions."
    options = {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "PLAIN"}
    options |= {"sasl_plain_username": "limited", "sasl_plain_password": secured.password}
    settings = Connection(client=client, kafka=options | {"transactional_id_prefix": prefix})
    network = Network(settings, threading.Event(), Health())
    needed = {
        ("topic", "read", posts.name): f"READ on the topic {posts.name}",
        ("group", "read", group): f"READ on the group {group}.*--group",
        ("topic", "write", output.name): f"WRITE on the topic {output.name}",
        ("transactional_id", "write", prefix + "*"): f"WRITE .*{prefix}.*transactional_id_prefix",
    }

    def label_one_post():
        reading = ReadOptions(Reading(), Streaming(), False, member_of=group, transactional=True)
        source = TopicAddress.parse(limited(posts, secured)).source(reading, network)
        with contextlib.closing(source):
            to = TopicAddress.parse(limited(output, secured))
            with contextlib.closing(to.sink(WriteOptions(transactional=True), network)) as sink:
                source.seek({})
                until(lambda: source.read(0.1).records)
                sink.write([{"label": "any"}])
                sink.commit(source.offsets())

    for missing, message in needed.items():
        others = [grant for grant in needed if grant != missing]
        # Seeing a resource without being allowed to use it fails later, and in another request.
        for extra in ([], [(missing[0], "describe", missing[2])]):
            denied = pytest.raises(CommandError, match=f"needs the ACL {message}")
            with acls(secured.address, "limited", *others, *extra), denied:
                label_one_post()
    assert posts.committed(group) == [0]


def test_a_labeller_whose_group_is_denied_ends_and_is_never_ready(cli, spawn, secured, tmp_path):
    posts = Topic(secured.address, 1)
    cli("train", write_lines(tmp_path / "events.jsonl", EVENTS), "--model", "model")
    env = login(secured, sasl_plain_username="limited")

    def start(client):
        options = "--group", f"{posts.name}.{client}", "--client", client, "--http", 0
        return spawn("label", limited(posts, secured), "--model", "model", *options, env=env)

    with acls(secured.address, "limited", ("topic", "read", posts.name)):
        never_allowed = [start(client) for client in CLIENTS]
        for labeller in never_allowed:
            labeller.wait(1, seconds=30)
            assert " at http://" not in labeller.log
        with acls(secured.address, "limited", ("group", "read", f"{posts.name}.*")):
            revoked = [Site(start(client)).ready().daemon for client in CLIENTS]
        for labeller in never_allowed + revoked:
            labeller.wait(1, seconds=30)
            assert f"needs the ACL READ on the group {posts.name}" in labeller.log


@both_clients
def test_a_deleted_topic_is_not_made_again_where_the_broker_would(spawn, secured, tmp_path, client):
    source, output, snapshots = (Topic(secured.address, 1) for _ in range(3))
    options = "--model", "model", "--client", client
    often = variables(metadata_max_age_ms=100)  # each such request could create a topic
    trainer = spawn(
        "train", source, *options, "--publish", snapshots, "--snapshot-every", 0.1, env=often
    )
    labeller = spawn("label", source, "--to", output, *options, env=often)
    drained(source.send(EVENTS[:50]), output)
    mirrored(source)
    output.delete()
    snapshots.delete()
    source.send(EVENTS[50:])
    for daemon, topic in ((labeller, output), (trainer, snapshots)):
        daemon.wait(1, seconds=30)
        assert f"{topic} was deleted" in daemon.log
        assert not topic.exists()
    assert learned(tmp_path / "model") > 50


def test_the_consumer_group_protocol_works_with_confluent(cli, secured, tmp_path):
    source, output = Topic(secured.address).send(EVENTS), Topic(secured.address)
    env, options = variables(group_protocol="consumer"), ("--model", "model", "--until-end")
    label = "label", source, "--to", output, *options
    cli("train", source, *options, "--client", "confluent", env=env)
    cli(*label, "--exactly-once", "--client", "confluent", env=env)
    assert output.settled().ids() == ids_of(EVENTS)
    assert sum(source.committed(f"stream-nb-train.{source.name}")) == len(EVENTS)
    assert "--client confluent" in cli(*label, env=env, code=1).stderr
