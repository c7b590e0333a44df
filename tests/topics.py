"""Topics on a real broker, as another team's programs would write, read and alter them."""

import contextlib
import functools
import json
import logging
import threading
import time
import uuid

import confluent_kafka as ck
import pytest
from confluent_kafka import admin

from support import until

CLIENTS = ("kafka-python", "confluent")
both_clients = pytest.mark.parametrize("client", CLIENTS)

# The least that a broker allows, so that a killed labeller is soon replaced.
QUICK_FAILOVER = {
    "STREAM_NB_KAFKA_SESSION_TIMEOUT_MS": "6000",
    "STREAM_NB_KAFKA_TRANSACTION_TIMEOUT_MS": "5000",
}


def _config(servers, **more):
    quick = {"reconnect.backoff.max.ms": 500, "retry.backoff.ms": 10, "socket.nagle.disable": True}
    ours = {"bootstrap.servers": servers, "log_level": 0, "allow.auto.create.topics": False}
    return ours | quick | more


@functools.cache
def _admin(servers):
    return admin.AdminClient(_config(servers))


@functools.lru_cache(4)
def _outsider(servers, group):
    """Reads a group's offsets, which the admin client can crash on (librdkafka issue 5040)."""
    settings = {"group.id": group, "isolation.level": "read_uncommitted"}
    return ck.Consumer(_config(servers, **settings, **{"enable.auto.commit": False}))


def _answered(ask):
    """Ask until the broker has an answer: new topics and restarts take it a moment."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return ask()
        except ck.KafkaException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _result(futures):
    (future,) = futures.values()
    return future.result(60)


class Topic:
    """A new topic. As a string it is its kafka:// address."""

    def __init__(self, servers, partitions=3, config=None, name=None, replicas=1):
        """With a `name`, the topic exists already."""
        self.servers, self.partitions, self._config = servers, partitions, config or {}
        self.name = name or f"test-{uuid.uuid4().hex[:12]}"
        self._admin, self._replicas = _admin(servers), replicas
        if not name:
            self.create()

    def __str__(self):
        return f"kafka://{self.servers}/{self.name}"

    def create(self):
        new = admin.NewTopic(self.name, self.partitions, self._replicas, config=self._config)
        _result(self._admin.create_topics([new]))
        self.ends()  # waits until each partition is served

    def delete(self):
        _result(self._admin.delete_topics([self.name]))
        until(lambda: not self.exists())

    def add_partition(self):
        self.partitions += 1
        _result(self._admin.create_partitions([admin.NewPartitions(self.name, self.partitions)]))
        self.ends()  # waits until each partition is served

    def expire(self):
        """Drop all messages, as retention does."""
        for partition, end in enumerate(self.ends()):
            _result(self._admin.delete_records([ck.TopicPartition(self.name, partition, end)]))

    def settings(self):
        found = _result(self._admin.describe_configs([admin.ConfigResource("topic", self.name)]))
        count = len(self._admin.list_topics(self.name, 30).topics[self.name].partitions)
        return {name: entry.value for name, entry in found.items()} | {"partitions": count}

    def in_sync(self):
        """Whether every replica of every partition has caught up."""
        partitions = (
            _answered(lambda: self._admin.list_topics(self.name, 5)).topics[self.name].partitions
        )
        return all(len(partition.isrs) == self._replicas for partition in partitions.values())

    def starts(self):
        return self._offsets(admin.OffsetSpec.earliest())

    def ends(self):
        return self._offsets(admin.OffsetSpec.latest())

    def settled(self):
        """Wait until no transaction is open: one hides all later messages of its partition."""
        committed = {"isolation_level": ck.IsolationLevel.READ_COMMITTED}
        everything = {"isolation_level": ck.IsolationLevel.READ_UNCOMMITTED}
        latest = admin.OffsetSpec.latest()
        until(lambda: self._offsets(latest, **committed) == self._offsets(latest, **everything))
        return self

    def committed(self, group):
        """The group's offsets, as kafka-consumer-groups.sh and the lag exporters get them."""
        wanted = [ck.TopicPartition(self.name, p) for p in range(self.partitions)]
        found = _answered(lambda: _outsider(self.servers, group).committed(wanted, 30))
        return [max(at.offset, 0) for at in sorted(found, key=lambda at: at.partition)]

    def members(self, group):
        """How many members of the group have been given partitions."""
        found = _result(self._admin.describe_consumer_groups([group]))
        return sum(bool(member.assignment.topic_partitions) for member in found.members)

    def producer(self, **config):
        settings = {"enable.idempotence": True, "partitioner": "murmur2_random", "linger.ms": 1}
        producer = ck.Producer(_config(self.servers, **settings | config))
        producer.list_topics(self.name, 30)
        return producer

    def send(self, messages, partition=-1, producer=None):
        """Each is an event, keyed by its id; a value, as bytes or None; or a key and a value."""
        if producer is None:  # an idempotent one would first wait half a second for its id
            producer = self.producer(**{"enable.idempotence": False, "max.in.flight": 1})
        errors = []
        for message in messages:
            if isinstance(message, dict):
                message = message.get("id"), json.dumps(message)
            key, value = message if isinstance(message, tuple) else (None, message)
            producer.produce(self.name, value, key, partition, lambda e, _: errors.append(e))
        assert producer.flush(90) == 0
        assert not any(errors), errors
        return self

    def transact(self, messages, commit):
        producer = self.producer(**{"transactional.id": uuid.uuid4().hex})
        producer.init_transactions(60)
        producer.begin_transaction()
        self.send(messages, producer=producer)
        (producer.commit_transaction if commit else producer.abort_transaction)(60)

    def hold_offsets(self, group):
        """Begin a transaction that commits an offset for the group. Returns its producer."""
        producer = self.producer(**{"transactional.id": uuid.uuid4().hex})
        producer.init_transactions(60)
        producer.begin_transaction()
        metadata = _outsider(self.servers, group).consumer_group_metadata()
        producer.send_offsets_to_transaction([ck.TopicPartition(self.name, 0, 1)], metadata, 60)
        return producer

    def exists(self):
        return self.name in self._admin.list_topics(timeout=30).topics

    @contextlib.contextmanager
    def traffic(self, events):
        """Send about 500 events a second during the block. Yields the list of those sent."""
        sent, done, producer = [], threading.Event(), self.producer()

        def send():
            for start in range(0, len(events), 25):
                if done.wait(0.05):
                    return
                self.send(events[start : start + 25], producer=producer)
                sent.extend(events[start : start + 25])

        thread = threading.Thread(target=send, daemon=True)
        thread.start()
        try:
            yield sent
        finally:
            done.set()
            thread.join()

    def messages(self):
        """All committed messages, in order within each partition."""
        settings = {"group.id": "tests", "enable.auto.commit": False, "enable.partition.eof": True}
        settings |= {"auto.offset.reset": "earliest", "fetch.wait.max.ms": 10}
        consumer = ck.Consumer(_config(self.servers, **settings))
        unread, messages = set(range(self.partitions)), []
        deadline = time.monotonic() + 60
        with contextlib.closing(consumer):
            # Left to look up the starts itself, the consumer would first wait half a second.
            starts = enumerate(self.starts())
            consumer.assign([ck.TopicPartition(self.name, p, start) for p, start in starts])
            while unread:
                assert time.monotonic() < deadline, f"cannot read {self}"
                for message in consumer.consume(10_000, 0.02):
                    if not message.error():
                        messages.append(message)
                    elif message.error().code() == ck.KafkaError._PARTITION_EOF:
                        unread.discard(message.partition())
        return messages

    def read(self):
        return [json.loads(message.value()) for message in self.messages()]

    def ids(self):
        return sorted(record["id"] for record in self.read())

    def _offsets(self, spec, **options):
        request = {ck.TopicPartition(self.name, p): spec for p in range(self.partitions)}

        def ask():
            self._admin.list_topics(self.name, 30)  # refreshes what the client knows of it
            found = self._admin.list_offsets(request, request_timeout=30, **options)
            return [found[at].result().offset for at in sorted(found, key=lambda at: at.partition)]

        return _answered(ask)


@contextlib.contextmanager
def acls(servers, user, *grants):
    """During the block the user has these: each a kind of resource, an operation and a name.

    A name that ends in * is a prefix.
    """
    rules = [
        (kind, name.rstrip("*"), pattern, f"User:{user}", "*", operation, "allow")
        for kind, operation, name in grants
        for pattern in ["prefixed" if name.endswith("*") else "literal"]
    ]
    client, filters = _admin(servers), [admin.AclBindingFilter(*rule) for rule in rules]

    def in_force():
        return [bool(client.describe_acls(each).result(60)) for each in filters]

    for future in client.create_acls([admin.AclBinding(*rule) for rule in rules]).values():
        future.result(60)
    until(lambda: all(in_force()))
    try:
        yield
    finally:
        for future in client.delete_acls(filters).values():
            future.result(60)
        until(lambda: not any(in_force()))


@contextlib.contextmanager
def warnings_of():
    """Yields a list of the warnings that stream-nb logs in this process during the block."""
    warnings, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: warnings.append(record.getMessage())
    logging.getLogger("stream_nb").addHandler(handler)
    try:
        yield warnings
    finally:
        logging.getLogger("stream_nb").removeHandler(handler)


def ids_of(events):
    return sorted(event["id"] for event in events)


def group_of(posts, output):
    """The labellers' default group."""
    return f"stream-nb-label.{posts.name}.{output.name}"


def drained(posts, output):
    """Wait until the labellers have committed every post."""
    until(lambda: posts.committed(group_of(posts, output)) == posts.ends(), 90)


def mirrored(training):
    """Wait until the trainer has read every event."""
    until(lambda: training.committed(f"stream-nb-train.{training.name}") == training.ends())
