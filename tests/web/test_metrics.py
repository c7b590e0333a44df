"""/metrics, /healthz and /readyz."""

import json
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.request
from collections import Counter

import pytest
from kafka import KafkaAdminClient, KafkaProducer

import brokers
from serving import Site, run_on_files
from stream_nb_consumers import health
from stream_nb_consumers.daemons.process import Process
from stream_nb_consumers.events.fields import read_label
from stream_nb_consumers.programs.serving import serving
from stream_nb_consumers.settings.loading import Configuration
from support import ROOT, SAMPLE, read_lines, sample_events, unavailable, until, write_lines


def test_metrics_count_what_was_learned_labelled_and_rejected(spawn, tmp_path):
    site, events = run_on_files(spawn, tmp_path), sample_events()
    assert site.metric("labelled_total", label="negative") == 0
    assert site.metric("abstained_total", reason="no_known_words") == 0
    assert site.metric("rejected_total", stream="posts", reason="broken_json") == 0
    assert site.metric("training_events_total", outcome="corrected") == 0

    posts = write_lines(tmp_path / "posts.jsonl", [*events[:100], {"text": "ჯჯჯ"}], "a")
    with posts.open("a") as file:
        file.write('{"text": \n{"delete": {"status": {"id": 1}}}\n')
    until(lambda: site.metric("label_latency_seconds_count") == 101)
    until(lambda: site.metric("skipped_total", stream="posts") == 1)
    assert site.metric("skipped_by_reason_total", stream="posts", reason="deletion") == 1
    assert site.metric("skipped_by_reason_total", stream="posts", reason="no_match") == 0
    assert site.metric("archive_up") == 1
    assert site.metric("spikes_total", label="negative") == 0
    assert 0 <= site.metric("last_post_age_seconds") < 120

    given = Counter(answer["label"] for answer in read_lines(tmp_path / "out.jsonl"))
    for label, examples in Counter(event["label"] for event in events).items():
        assert site.metric("labelled_total", label=label) == given[label]
        assert site.metric("model_examples", label=label) == examples
    assert site.metric("abstained_total", reason="no_known_words") == given[None] == 1
    assert site.metric("rejected_total", stream="posts", reason="broken_json") == 1
    assert site.metric("training_events_total", outcome="learned") == len(events)
    assert site.metric("lag_bytes", stream="posts") == 0
    assert site.metric("lag_messages", stream="posts") is None
    assert 0 <= until(lambda: site.metric("snapshot_age_seconds")) < 120


def test_recent_figures_equal_those_of_evaluate(spawn, cli, tmp_path):
    site = run_on_files(spawn, tmp_path)
    report = json.loads(cli("evaluate", SAMPLE, "--json").stdout)
    assert site.metric("recent_examples") == report["examples"]
    assert site.metric("recent_accuracy_ratio") == pytest.approx(report["accuracy"])
    for label, figures in report["classes"].items():
        assert site.metric("recent_recall_ratio", label=label) == pytest.approx(figures["recall"])


def test_metrics_pass_promtool_with_hostile_labels_and_are_all_documented(spawn, tmp_path):
    if not shutil.which("promtool"):
        unavailable("promtool is not on PATH")
    label = 'a"} 1 \\ \0 <b>'
    events = [*sample_events(), {"text": "odd", "label": label}]
    site = run_on_files(spawn, tmp_path, "--max-features", 1000, events=events)
    text = site.request("/metrics").text
    check = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=False)
    assert check.returncode == 0
    assert site.metric("model_examples", label=read_label(label)) == 1
    assert site.metric("features") <= 1000 < site.metric("evicted_features_total")
    documented = re.findall(r"^\| `(stream_nb_\w+)", (ROOT / "docs/http.md").read_text(), re.M)
    assert sorted(documented) == sorted(re.findall(r"# TYPE (stream_nb_\w+)", text))


def test_labeller_is_healthy_but_not_ready_until_a_model_appears(spawn, cli, tmp_path):
    (tmp_path / "model").mkdir()
    posts = write_lines(tmp_path / "posts.jsonl", sample_events(10))
    site = Site(spawn("label", posts, "--follow", "--model", "model", "--http", 0))
    assert site.request("/healthz").code == 200
    unready = site.request("/readyz")
    assert (unready.code, unready.text) == (503, "No model is loaded yet.\n")
    assert site.metric("lag_bytes", stream="posts") == posts.stat().st_size
    assert site.metric("recent_accuracy_ratio") is None
    assert "No model" in site.json("/api/predict", {"text": "hello"}, 503)["error"]
    cli("train", SAMPLE, "--model", "model")
    site.ready().daemon.stop()


def test_healthz_fails_while_a_loop_is_stuck_and_readyz_while_it_catches_up():
    now, port = 1000.0, brokers.free_port()
    process = Process(health=health.Health(clock=lambda: now))

    def probe(path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    with serving(Configuration({"http": str(port)}, None), process, None, []):
        process.health.beat()
        process.health.beats["trainer"] = now - health.STUCK_AFTER - 1
        code, text = probe("healthz")
        assert (code, text[:16]) == (503, "The trainer loop")
        process.health.beats["trainer"] = now
        assert probe("healthz") == (200, "ok\n")
        process.model.learner = object()
        code, text = probe("readyz")
        assert code == 503
        assert "catching up" in text


def test_latency_counts_from_the_posts_timestamp_in_kafka(spawn, cli, broker, topic):
    posts = topic(1)
    cli("train", SAMPLE, "--model", "model")
    producer = KafkaProducer(bootstrap_servers=broker)
    an_hour_ago = int(time.time() - 3600) * 1000
    for _ in range(30):
        producer.send(posts.rpartition("/")[2], b"late again", timestamp_ms=an_hour_ago)
    producer.close()
    site = Site(spawn("label", posts, "--model", "model", "--http", 0))
    until(lambda: site.metric("label_latency_seconds_count") == 30)
    assert site.metric("label_latency_seconds_bucket", le="300.0") == 0
    assert site.metric("label_latency_seconds_sum") / 30 == pytest.approx(3600, abs=120)
    until(lambda: site.metric("lag_messages", stream="posts") == 0)
    assert site.json("/api/status")["streams"]["posts"]["partitions"] == [0]


def test_readyz_fails_and_labels_are_refused_while_the_broker_is_down(spawn, tmp_path, request):
    if reason := brokers.can_run_locally():
        unavailable(reason)
    broker = brokers.LocalBroker(tmp_path / "kafka").start()
    request.addfinalizer(broker.kill)
    admin = KafkaAdminClient(bootstrap_servers=broker.address)
    options = {"num_partitions": 1, "replication_factor": 1}
    admin.create_topics({"training": options}, wait_for_metadata=True)
    admin.close()
    training = f"kafka://{broker.address}/training"
    site = Site(spawn("train", training, "--model", "model", "--http", 0)).ready()
    label = {"id": "1", "text": "hello", "label": "greeting"}
    site.json("/api/labels", label, 202)
    assert site.metric("broker_up") == 1

    broker.kill()
    until(lambda: site.request("/readyz").text == "Kafka is unreachable.\n")
    assert site.request("/readyz").code == 503
    assert site.request("/healthz").code == 200
    assert site.metric("broker_up") == 0
    assert "unreachable" in site.json("/api/labels", label, 503)["error"]

    broker.start()
    site.ready().json("/api/labels", label | {"id": "2"}, 202)
    until(lambda: site.outcomes()["learned"] == 2)
    site.daemon.stop()
