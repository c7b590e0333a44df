"""Topic to topic on a real broker: throughput and latency. python benchmarks/broker.py

It starts deploy/local_kafka.py, unless STREAM_NB_TEST_BROKER names a broker.
"""

import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from functools import partial
from typing import Any

import confluent_kafka as ck

from common import (
    COMMAND,
    ROOT,
    SCRATCH,
    Targets,
    medians,
    read,
    seconds,
    stream_nb,
    table,
    write_events,
)

CLIENTS = ("kafka-python", "confluent")
MODEL = SCRATCH / "model"
TEXTS, LABELS = read("streams/semeval")


@contextlib.contextmanager
def running(*command: object, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def broker() -> Iterator[str]:
    if address := os.environ.get("STREAM_NB_TEST_BROKER"):
        yield address
        return
    script = ROOT / "deploy" / "local_kafka.py"
    arguments = script, "--port", 0, "--data", SCRATCH / "kafka"
    with running(sys.executable, *arguments, stdout=subprocess.PIPE) as process:
        ready = next(line for line in process.stdout or [] if line.startswith("Kafka is ready"))
        yield re.findall(r"127\.0\.0\.1:\d+", ready)[0]


class Bench:
    def __init__(self, servers: str) -> None:
        self.servers = servers
        self._reader = self.consumer()

    def consumer(self) -> Any:
        return ck.Consumer(
            {"bootstrap.servers": self.servers, "group.id": "bench", "fetch.wait.max.ms": 10}
        )

    def close(self) -> None:
        self._reader.close()

    def topic(self) -> str:
        name = f"bench-{uuid.uuid4().hex[:8]}"
        stream_nb("topics", self.url(name))
        return name

    def url(self, topic: str) -> str:
        return f"kafka://{self.servers}/{topic}"

    def size(self, topic: str) -> int:
        parts = (ck.TopicPartition(topic, partition) for partition in range(3))
        return sum(self._reader.get_watermark_offsets(part, 10)[1] for part in parts)

    def label(self, source: str, sink: str, client: str, *options: object) -> list[object]:
        places = self.url(source), "--to", self.url(sink), "--model", MODEL
        return [*COMMAND, "label", *places, "--client", client, *options]

    def rate(self, source: str, contender: str) -> list[float]:
        """Acknowledged output a second, over 4 s or until nine tenths are done; start-up aside."""
        sink, total = self.topic(), self.size(source)
        script = [sys.executable, ROOT / "benchmarks" / "scripts.py", contender, self.servers]
        command = (
            self.label(source, sink, contender) if contender in CLIENTS else [*script, source, sink]
        )
        with running(*command, stderr=subprocess.DEVNULL) as process:
            while (first := self.size(sink)) < 2000:
                assert process.poll() is None, f"{contender} failed"
                time.sleep(0.1)
            started, last = time.perf_counter(), first
            while time.perf_counter() < started + 4 and last < 0.9 * total:
                time.sleep(0.2)
                last = self.size(sink)
            return [(last - first) / (time.perf_counter() - started)]

    def training_rate(self, source: str, client: str) -> list[float]:
        """Events a second, with start-up and snapshots."""
        options = "--model", SCRATCH / uuid.uuid4().hex, "--until-end", "--client", client
        return [self.size(source) / seconds(lambda: stream_nb("train", self.url(source), *options))]

    def latency(self, client: str) -> tuple[float, float, float]:
        """At 1,000 posts a second, in ms: p50 and p99, and the slowest of ten new labels."""
        posts, output, training = self.topic(), self.topic(), self.topic()
        producer = ck.Producer(
            {"bootstrap.servers": self.servers, "linger.ms": 0, "socket.nagle.disable": True}
        )
        producer.list_topics(training, 10)
        reader = self.consumer()
        reader.assign([ck.TopicPartition(output, partition, 0) for partition in range(3)])
        sent: dict[str, float] = {}
        taught: dict[str, float] = {}

        def send(topic: str, **event: str) -> None:
            producer.produce(topic, json.dumps(event), event["id"])

        def traffic() -> None:
            """Every fifth post asks about a word, which is taught halfway through its second."""
            started = time.perf_counter()
            for n in range(12_000):
                time.sleep(max(started + n / 1000 - time.perf_counter(), 0))
                word = "zq" + "abcdefghijkl"[n // 1000] + "xv"
                name = f"{n}" if n % 5 else f"{n}:{word}"
                if n % 1000 == 500 and n > 2000:
                    taught[word] = time.perf_counter()
                    send(training, id=word, text=word, label="positive")
                sent[name] = time.perf_counter()
                send(posts, id=name, text=TEXTS[n] if n % 5 else word)
            producer.flush()

        delays, changed = [], {}
        command = self.label(posts, output, client, "--training", self.url(training))
        with running(*command, stderr=subprocess.DEVNULL):
            send(posts, id="first", text="has it joined?")
            assert reader.poll(60), "the labeller did not start"
            threading.Thread(target=traffic, daemon=True).start()
            for _ in range(12_000):
                answer, now = json.loads(reader.poll(30).value()), time.perf_counter()
                number, _, word = answer["id"].partition(":")
                if int(number) >= 2000:  # the first two seconds warm up
                    delays.append(1000 * (now - sent[answer["id"]]))
                if word in taught and answer["label"] and word not in changed:
                    changed[word] = 1000 * (now - taught[word])
        reader.close()
        assert changed.keys() == taught.keys(), "a training event changed no answer"
        cuts = statistics.quantiles(delays, n=100)
        return cuts[49], cuts[98], max(changed.values())


def main() -> None:
    stream_nb("train", write_events(SCRATCH / "events.jsonl", TEXTS, LABELS), "--model", MODEL)
    with broker() as servers:
        bench = Bench(servers)
        source, posts = bench.topic(), write_events(SCRATCH / "posts.jsonl", TEXTS * 20)
        stream_nb("feed", posts, "--to", bench.url(source), "--client", "confluent")
        names = {
            "river": "river and kafka-python script",
            "copy": "kafka-python, copying only",
            "kafka-python": "stream-nb on kafka-python",
            "confluent": "stream-nb on confluent-kafka",
        }
        found = medians(5, {name: partial(bench.rate, source, name) for name in names})
        training = bench.topic()
        events = write_events(SCRATCH / "events.jsonl", TEXTS * 20, LABELS * 20)
        stream_nb("feed", events, "--to", bench.url(training), "--client", "confluent")
        learned = medians(3, {c: partial(bench.training_rate, training, c) for c in CLIENTS})
        latencies = {client: bench.latency(client) for client in CLIENTS}
        bench.close()
    rate = {name: value for name, (value,) in found.items()}
    table(
        ["topic to topic", "posts a second"],
        ([names[n], f"{round(rate[n], -2):,.0f}"] for n in names),
    )
    rows = ([names[client], f"{round(r, -2):,.0f}"] for client, (r,) in learned.items())
    table(["training from a topic", "events a second"], rows)
    targets = Targets()
    targets.at_least("kafka-python against copying", rate["kafka-python"] / rate["copy"], 0.75)
    targets.at_least("kafka-python against the script", rate["kafka-python"] / rate["river"], 5)
    targets.at_least("confluent-kafka against the script", rate["confluent"] / rate["river"], 25)
    for client, (median, p99, teaching) in latencies.items():
        targets.at_most(f"{client}: p99 latency (p50 is {median:.0f} ms)", p99, 50, " ms")
        targets.at_most(f"{client}: training event to changed answer", teaching, 100, " ms")
    targets.finish()


if __name__ == "__main__":
    main()
