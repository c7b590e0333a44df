"""What we use of the client libraries beyond their documentation. An upgrade may break these.

Those of confluent-kafka need a broker of their own. test_kafka_connecting.py checks that a denied
transaction gives its cause, and test_kafka_outages.py that a truncation gives its offset.
"""

import ast
import contextlib
from pathlib import Path

import kafka
import pytest
from kafka.structs import OffsetAndMetadata

import brokers
from stream_nb_consumers.streams.kafka import clients
from stream_nb_consumers.streams.kafka.clients.errors import Refused, Unavailable
from stream_nb_consumers.streams.kafka.clients.protocols import Outgoing
from stream_nb_consumers.streams.kafka.clients.python import internals
from stream_nb_consumers.streams.kafka.clients.python.client import PythonClient
from support import until
from topics import Topic


def test_the_cause_of_a_timeout_is_found_in_the_log():
    client = PythonClient(f"127.0.0.1:{brokers.free_port()}", {"bootstrap_timeout_ms": 200})
    with pytest.raises(Unavailable, match=r"(?i)refused"):
        client.admin()


def test_the_network_is_ours_to_configure_and_close(broker):
    closers = []
    factory = internals.network_factory(closers.append)
    with contextlib.closing(kafka.KafkaConsumer(bootstrap_servers=broker, kafka_client=factory)):
        (close,) = closers
        assert close.__self__.cluster.metadata_request().allow_auto_topic_creation is False


def test_a_position_is_set_with_its_epoch_and_read_without_asking_the_broker(broker):
    topic = Topic(broker, 1).send([b"a", b"b", b"c"])
    partition = kafka.TopicPartition(topic.name, 0)
    with contextlib.closing(kafka.KafkaConsumer(bootstrap_servers=broker)) as consumer:
        consumer.assign([partition])
        internals.seek_with_epoch(consumer, partition, OffsetAndMetadata(1, "", 0))
        assert internals.consumed_offsets(consumer) == {0: 1}
        assert [each.value for each in until(lambda: consumer.poll(100))[partition]] == [b"b", b"c"]
        assert internals.consumed_offsets(consumer) == {0: 3}


def test_a_join_that_finishes_between_two_polls_is_used(broker):
    topic = Topic(broker, 1).send([b"post"])
    with contextlib.closing(PythonClient(broker, {}).member(topic.name, topic.name)) as member:
        # A poll without a timeout cannot wait for a join, so each one ends during a pause.
        until(lambda: member.poll(0, 1).values)
        assert member.group_metadata().generation_id <= 2  # the first may lack the topic's metadata


def test_a_batch_that_is_too_large_fails_whole(broker):
    narrow = Topic(broker, 1, {"max.message.bytes": "1000"})
    client = PythonClient(broker, {"linger_ms": 10_000})
    with contextlib.closing(client.producer(None, 100_000)) as producer:
        producer.send(narrow.name, Outgoing([bytes(600)] * 2, [b"key"] * 2))
        with pytest.raises(Refused, match="TooLarge"):
            producer.wait(30)
    assert narrow.ends() == [0]


def test_closing_does_not_wait_for_what_is_unsent(broker):
    topic = Topic(broker, 1)
    producer = kafka.KafkaProducer(
        bootstrap_servers=broker, linger_ms=60_000, request_timeout_ms=5000
    )
    unsent = producer.send(topic.name, b"lingers")
    internals.close_without_flushing(producer)
    assert not unsent.succeeded()
    assert topic.ends() == [0]


def test_no_other_module_reaches_into_a_library():
    for path in Path(clients.__file__).parents[1].rglob("*.py"):
        private = [
            ast.unparse(node)
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Attribute)
            and node.attr.startswith("_")
            and ast.unparse(node.value) not in ("self", "super()", "KafkaError", "Outgoing")
        ]
        assert path.name == "internals.py" or not private, path
