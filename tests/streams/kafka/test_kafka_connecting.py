"""Logins, certificates and client options: what works, and what fails at start with its cause."""

import time
import zipfile

import pytest

import brokers
from support import digest, digest_of, sample_events, unavailable, write_lines
from topics import CLIENTS, Topic, both_clients, ids_of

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
@pytest.mark.parametrize("way", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512 over TLS", "TLS"])
def test_a_secured_listener_works_and_the_password_stays_secret(
    cli, secured, tmp_path, client, way
):
    trust = {"ssl_cafile": secured.ca_file}
    servers, env = {
        "PLAIN": (secured.sasl_address, login(secured)),
        "SCRAM-SHA-256": (secured.sasl_address, login(secured, "SCRAM-SHA-256")),
        "SCRAM-SHA-512 over TLS": (
            secured.sasl_tls_address,
            login(secured, "SCRAM-SHA-512", "SASL_SSL", **trust),
        ),
        "TLS": (secured.tls_address, variables(security_protocol="SSL", **trust)),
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
    cases = [
        (f"127.0.0.1:{brokers.free_port()}/{name}", {}, "nothing listens there"),
        (f"{secured.sasl_address}/{name}", login(secured, sasl_plain_password=wrong), "password"),
        (f"{secured.sasl_address}/{name}", scram, "password"),
        (f"{secured.tls_address}/{name}", other_ca, "certificate was not accepted"),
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
            time.sleep(0.3)  # sixteen interpreters that start at once would only slow each other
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
