"""One message for each spike, through Apprise to a webhook on loopback."""

import logging
from collections import Counter

import pytest
from archives import Traffic, webhook

from stream_nb_consumers.archive import Archive
from stream_nb_consumers.archive.notifier import Notifier, Receiver
from stream_nb_consumers.errors import CommandError


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


@pytest.fixture
def traffic(tmp_path):
    traffic = Traffic(tmp_path / "posts.db")
    traffic.arrive(traffic.ordinary(300), seconds=300)
    return traffic


def worker(traffic, url):
    archive = Archive.open(traffic.archive.path, clock=traffic.clock)
    return Notifier(archive, Receiver(url), Counter())


def test_growing_spike_is_one_message_over_workers_and_restarts(traffic, hook):
    first = worker(traffic, hook.url)
    for _ in range(4):
        traffic.arrive(traffic.complaints(40, "mouldy"), seconds=40)
        first.step()
        worker(traffic, hook.url).step()
    [message] = hook.messages
    assert message["title"] == "Spike in negative: mouldy"
    assert message["message"].count("mouldy”") == 3


def test_old_spike_in_a_backlog_notifies_nobody(traffic, hook):
    search, traffic.upkeep.find_spikes = traffic.upkeep.find_spikes, lambda: None
    traffic.arrive(traffic.complaints(70, "mouldy"))
    traffic.clock.now += 1200
    search()
    worker(traffic, hook.url).step()
    assert (len(traffic.archive.spikes()), hook.messages) == (1, [])


def test_failed_message_is_sent_again_and_no_secret_is_logged(traffic, hook, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("stream_nb"), "propagate", True)
    caplog.set_level(logging.INFO)
    traffic.arrive(traffic.complaints(70, "mouldy"))
    notifier, hook.status = worker(traffic, hook.url), 500
    notifier.step()
    notifier.step()
    assert len(hook.refused) == 1
    hook.status = 200
    traffic.clock.now += 30
    notifier.step()
    assert len(hook.messages) == 1
    assert "did not take the message" in caplog.text
    assert not any(secret in caplog.text for secret in ("hunter2", "s3cret"))


def test_unknown_address_is_refused_without_quoting_it():
    with pytest.raises(CommandError, match="not an address") as refusal:
        Receiver("slak://hunter2")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("form", "markup"), [("text", "\x1b"), ("html", "<b>"), ("markdown", " [here](")]
)
def test_users_text_stays_text(traffic, hook, form, markup):
    text = "mouldy <b>x</b> [here](http://a.example) @everyone <!channel> \x1b[2J"
    traffic.arrive([(text, "negative")] * 70)
    worker(traffic, f"{hook.url}?format={form}").step()
    body = hook.messages[0]["message"]
    assert "mouldy" in body
    assert not any(each in body for each in (markup, "@everyone", "<!channel"))
