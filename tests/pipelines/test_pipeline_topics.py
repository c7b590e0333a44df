"""Several topics in, a topic for each label out, read back with another client."""

import json
import subprocess
import time

import pytest

from stream_nb_consumers.errors import CommandError
from support import sample_events, until
from topics import Topic, both_clients

LABELS = ("positive", "neutral", "negative")
EARLIER = int(time.time() - 3600) * 1000  # a broker drops what is far from its own time


def send(topic, events):
    producer = topic.producer()
    for event in events:
        number, value = int(event["id"]), json.dumps({"text": event["text"]})
        headers, stamp = {"traceparent": f"trace-{number}"}, EARLIER + number
        producer.produce(topic.name, value, f"key-{number}", headers=headers, timestamp=stamp)
    assert producer.flush(60) == 0


def created(broker, name):
    topic = Topic(broker, partitions=1, name=name)
    topic.create()
    return topic


@both_clients
def test_a_missing_topic_is_named_and_then_every_post_arrives_once(label_here, broker, client):
    one, other, review = (Topic(broker, partitions=2) for _ in range(3))
    events = [*sample_events(99), {"id": "99", "text": "zzzqqq"}]
    send(one, events[:50])
    send(other, events[50:])
    outputs = {label: created(broker, f"{one.name}.{label}") for label in LABELS}
    flags = {"to": f"{one}.{{label}}", "enrich": "mood", "review": review, "client": client}
    flags |= {"until_end": True, "exactly_once": True}
    with pytest.raises(CommandError, match=f"{one.name}.unlabelled"):
        label_here(one, other, **flags)
    outputs[None] = created(broker, f"{one.name}.unlabelled")
    label_here(one, other, **flags)

    arrived = []
    for label, topic in outputs.items():
        for message in topic.messages():
            record, number = json.loads(message.value()), int(message.key().removeprefix(b"key-"))
            assert (record["text"], record["mood"]["label"]) == (events[number]["text"], label)
            assert message.headers() == [("traceparent", b"trace-%d" % number)]
            assert message.timestamp()[1] == EARLIER + number
            arrived.append(number)
    assert sorted(arrived) == list(range(100))
    assert [("traceparent", b"trace-99")] in [message.headers() for message in review.messages()]


def test_a_topic_that_has_ended_leaves_its_group_while_others_go_on(spawn, broker, sample_model):
    posts = Topic(broker, partitions=1).send(sample_events(10))
    options = "--model", sample_model, "--until-end", "--group", posts.name
    labeller = spawn("label", posts, "-", *options, stdin=subprocess.PIPE)
    until(lambda: posts.committed(posts.name) == [10] and not posts.members(posts.name))
    assert labeller.process.poll() is None
    labeller.process.stdin.close()
    labeller.wait()
