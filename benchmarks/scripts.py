"""What broker.py compares with: scripts.py river|copy SERVERS FROM TO"""

import json
import sys

from kafka import KafkaConsumer, KafkaProducer

import peers
from common import read


def river(servers: str, source: str, sink: str) -> None:
    """The script that one would write first."""
    model = peers.river_pipeline()
    for text, label in zip(*read("streams/semeval"), strict=True):
        model.learn_one(text, label)
    producer = KafkaProducer(bootstrap_servers=servers)
    for message in KafkaConsumer(
        source, bootstrap_servers=servers, group_id=sink, auto_offset_reset="earliest"
    ):
        post = json.loads(message.value)
        odds = model.predict_proba_one(post["text"])
        answer = {"id": post["id"], "label": max(odds, key=odds.get), "probabilities": odds}
        producer.send(sink, json.dumps(answer).encode(), message.key)


def copy(servers: str, source: str, sink: str) -> None:
    """The client's own ceiling: tuned as the labeller's is, with no work in between."""
    shared = {"bootstrap_servers": servers, "metrics_enabled": False}
    consumer = KafkaConsumer(source, group_id=sink, auto_offset_reset="earliest", **shared)
    producer = KafkaProducer(batch_size=256 * 1024, linger_ms=2, **shared)
    while True:
        for messages in consumer.poll(500, 2000).values():
            for message in messages:
                producer.send(sink, message.value, message.key, None, message.partition)


if __name__ == "__main__":
    {"river": river, "copy": copy}[sys.argv[1]](*sys.argv[2:])
