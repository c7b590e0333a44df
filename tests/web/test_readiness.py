"""What /readyz and the status say of each kind of outage, and of an archive in trouble."""

import json
import urllib.request
from types import SimpleNamespace

import pytest

import brokers
from stream_nb_consumers.archive import Archive
from stream_nb_consumers.archive.monitor import Monitor
from stream_nb_consumers.daemons.process import Process
from stream_nb_consumers.programs.serving import serving
from stream_nb_consumers.settings.loading import Configuration
from stream_nb_consumers.web.health import outages, why_unready


def ready_process():
    process = Process()
    process.model.learner, process.model.caught_up = object(), True
    return process


@pytest.mark.parametrize(
    ("address", "kind", "summary"),
    [
        ("kafka://127.0.0.1:9/posts", "kafka", "Kafka is unreachable."),
        ("bluesky:ws://127.0.0.1:9/subscribe", "platform", "Bluesky is unreachable."),
        ("mastodon:http://127.0.0.1:9", "platform", "Mastodon is unreachable."),
        ("x:http://127.0.0.1:9", "platform", "X is unreachable."),
        ("http://127.0.0.1:9", "registry", "The schema registry is unreachable."),
        ("kafka", "file", "A file cannot be read."),
    ],
)
def test_an_outage_is_named_by_its_kind_and_not_by_its_address(address, kind, summary):
    process = ready_process()
    assert why_unready(process, None) == []
    process.health.outages[address] = "the connection was refused"
    assert why_unready(process, None) == [summary]
    assert [outage.kind for outage in outages(process.health)] == [kind]


def test_posts_have_ended_only_once_every_source_has():
    process = ready_process()
    done, going = (SimpleNamespace(name=n, endless=False, caught_up=n == "a") for n in "ab")
    process.health.sources["posts"] = [done, going]
    assert why_unready(process, None) == []
    going.caught_up = True
    assert why_unready(process, None) == ["The source of posts has ended."]


def test_an_archive_that_cannot_be_read_is_reported_and_the_status_still_answers(tmp_path):
    process, port = Process(), brokers.free_port()
    monitor = Monitor(Archive.open(tmp_path / "posts.db"), process.health)
    with monitor.archive.database.writing() as db:
        db.execute("DROP TABLE counts")
    with serving(Configuration({"http": str(port)}, None), process, None, [], monitor=monitor):
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/status") as response:
            assert "posts.db" in json.load(response)["archive"]["trouble"]
        with pytest.raises(urllib.error.HTTPError, match="503") as refusal:
            urllib.request.urlopen(f"http://127.0.0.1:{port}/page/feed")
        with refusal.value:
            assert "posts.db" in json.load(refusal.value)["error"]
    monitor.archive.close()
