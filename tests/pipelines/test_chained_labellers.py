"""The commands of docs/pipelines.md, on a real broker and registry, with both labellers killed."""

import csv
import json
import time
import uuid

from manual import commands

from registry import avro_record, registry, serializer  # noqa: F401
from support import sample_events, until
from topics import QUICK_FAILOVER, Topic

SPAM = ["WIN a free prize, claim your cash now", "Cheap pills, click here for a free bonus"]
ENDS = ["screened.spam", *(f"sentiment.{label}" for label in ("positive", "neutral", "negative"))]
BIG = 2**53 + 1  # a double would round it


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


def test_each_avro_post_reaches_its_topic_once(cli, spawn, tmp_path, broker, registry):  # noqa: F811
    sample, own = sample_events(), f"test-{uuid.uuid4().hex[:12]}."
    write_table(tmp_path / "sentiment.csv", [(each["text"], each["label"]) for each in sample])
    spam = [(f"{SPAM[n % 2]} {n}", "spam") for n in range(100)]
    write_table(tmp_path / "spam.csv", [*spam, *((each["text"], "ham") for each in sample)])
    *setup, screen, sort = (
        [argument.replace(f"{broker}/", f"{broker}/{own}") for argument in command]
        for command in commands(
            "pipelines.md",
            "Two labellers in a row",
            tmp_path,
            K=f"kafka://{broker}",
            REGISTRY=registry,
        )
    )
    for command in setup:
        cli(*command)
    posts = Topic(broker, name=f"{own}posts")
    posts.create()
    ends = {end: Topic(broker, name=own + end) for end in (*ENDS, "sentiment.unlabelled")}
    avro = serializer(registry, "avro", avro_record(post_id="long", text="string"))
    producer, texts, earlier = posts.producer(), [], int(time.time() - 3600) * 1000

    def send():
        for number in range(len(texts), len(texts) + 10):
            texts.append(sample[number % 720]["text"] if number % 10 else SPAM[0])
            value = avro({"post_id": BIG + number, "text": texts[number]})
            parts = {"headers": {"traceparent": str(number)}, "timestamp": earlier + number}
            producer.produce(posts.name, value, f"k{number}", **parts)
        assert producer.flush(60) == 0

    labellers = [spawn(*command, env=QUICK_FAILOVER) for command in (screen, sort)]
    until(lambda: send() or sum(ends["sentiment.negative"].ends()) > 100)
    for labeller in labellers:  # posts are on their way through both
        send()
        labeller.kill()
    send()
    labellers = [spawn(*command, env=QUICK_FAILOVER) for command in (screen, sort)]
    until(lambda: sum(len(topic.messages()) for topic in ends.values()) >= len(texts), 120)
    for labeller in labellers:
        labeller.stop()

    arrived = []
    for end, topic in ends.items():
        messages = topic.settled().messages()
        assert messages or end not in ENDS
        for message in messages:
            record = json.loads(message.value())
            arrived.append(number := record["post_id"] - BIG)
            assert (record["text"], message.key()) == (texts[number], b"k%d" % number)
            assert message.headers() == [("traceparent", b"%d" % number)]
            assert message.timestamp()[1] == earlier + number
            assert (record["screening"]["label"] == "spam") == (number % 10 == 0)
            answer = record.get("sentiment", record["screening"])
            assert (answer["id"], answer["label"]) == (f"k{number}", end.partition(".")[2])
    assert sorted(arrived) == list(range(len(texts)))
