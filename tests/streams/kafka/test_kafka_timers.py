"""What happens only after a while, on a clock that the test moves."""

import contextlib
import threading

import pytest

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Connection, Reading, Streaming
from stream_nb_consumers.streams.kafka.address import TopicAddress
from stream_nb_consumers.streams.kafka.clients import open_client
from stream_nb_consumers.streams.kafka.clients.errors import Unavailable
from stream_nb_consumers.streams.kafka.clients.protocols import TopicInfo
from stream_nb_consumers.streams.kafka.cluster import START_TIMEOUT, Cluster
from stream_nb_consumers.streams.kafka.reading import Goal
from stream_nb_consumers.streams.kafka.source import LagGroup
from stream_nb_consumers.streams.kafka.view import GONE, HANGING_AFTER, TransactionWatch, look_at
from stream_nb_consumers.streams.options import Network, ReadOptions
from support import until
from topics import Topic, both_clients, warnings_of


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


class ScriptedAdmin:
    """Only several nodes can lose one leader: tests/soak/three_nodes.py does that for real."""

    def __init__(self):
        self.leaderless, self.end, self.commits = [], 10, []

    def describe(self, topic):
        return TopicInfo("id", [0, 1], self.leaderless)

    def starts(self, topic, partitions):
        return dict.fromkeys(partitions, 0)

    def ends(self, topic, partitions):
        assert not set(partitions) & set(self.leaderless), "that request would time out"
        return dict.fromkeys(partitions, self.end)

    def commit(self, group, topic, offsets):
        self.commits.append(offsets)


def test_a_partition_without_a_leader_is_named_and_only_a_reader_that_ends_waits_for_it():
    admin, topic = ScriptedAdmin(), TopicAddress("broker", "posts")
    admin.leaderless = [1]
    with warnings_of() as warnings:
        view = look_at(topic, admin, GONE)
    assert "has no leader for partition 1" in warnings[0]
    endless, ending = Goal(view, [0, 1], endless=True), Goal(view, [0, 1], endless=False)
    assert (endless.is_reached_by({0: 10}), ending.is_reached_by({0: 10})) == (True, False)

    admin.leaderless, admin.end = [], 20
    ending.update(view := look_at(topic, admin, view))
    assert ending.ends == {0: 10, 1: 20}
    admin.leaderless, admin.end = [0], 30
    assert look_at(topic, admin, view).ends == {0: 20, 1: 30}
    admin.leaderless = [0, 1]
    with pytest.raises(Unavailable, match="no partition of posts has a leader"):
        look_at(topic, admin, view)


def test_an_idle_lag_group_is_committed_each_hour_so_that_it_does_not_expire():
    admin, clock = ScriptedAdmin(), Clock()
    group = LagGroup("group", "training", clock)
    for seconds, offset in ((0, 5), (1, 5), (1, 6), (3599, 6), (1, 6)):
        clock.now += seconds
        group.update(admin, {0: offset})
    assert admin.commits == [{0: 5}, {0: 6}, {0: 6}]


def test_a_start_is_tried_for_a_while_unless_the_login_was_refused():
    clock, attempts = Clock(), []
    cluster = Cluster("broker", Network(Connection(), threading.Event(), Health(clock)))

    def attempt(complaint):
        attempts.append(complaint)
        clock.now += START_TIMEOUT * 0.4
        raise Unavailable(complaint)

    with pytest.raises(CommandError, match="nothing listens there"):
        cluster.connect(lambda: attempt("Connection refused"))
    with pytest.raises(CommandError, match="the login was refused"):
        cluster.connect(lambda: attempt("Authentication failed: Invalid username or password"))
    assert len(attempts) == 3 + 1


@both_clients
def test_a_transaction_that_stays_open_is_named(broker, client):
    topic, clock = Topic(broker, 1).send([b"before"]), Clock()
    address = TopicAddress.parse(str(topic))
    producer = topic.producer(**{"transactional.id": topic.name})
    producer.init_transactions(60)
    producer.begin_transaction()
    topic.send([b"inside"], producer=producer).send([b"after"])

    admin = open_client(client, broker, {}).admin()
    watch = TransactionWatch(address, clock)
    with contextlib.closing(admin), warnings_of() as warnings:
        for seconds, expected in ((0, 0), (HANGING_AFTER - 10, 0), (10, 1)):
            clock.now += seconds
            watch.check(admin, look_at(address, admin, GONE))
            assert len(warnings) == expected
    assert f"open for {HANGING_AFTER} s at offset 1 of {topic}, partition 0" in warnings[0]

    network = Network(Connection(client=client), threading.Event(), Health())
    source = address.source(ReadOptions(Reading(), Streaming(until_end=True), False), network)
    with warnings_of() as warnings, contextlib.closing(source):
        source.seek({})
        until(lambda: source.read(0.1) and source.caught_up)
    assert "2 messages of" in warnings[0]
    assert "a transaction that is still open or hanging, at offset 1" in warnings[0]
    producer.abort_transaction(60)


@both_clients
def test_a_transaction_that_holds_the_groups_offsets_is_named(broker, client):
    posts, clock = Topic(broker, 1).send([b"a", b"b"]), Clock()
    producer = posts.hold_offsets(posts.name)
    network = Network(Connection(client=client), threading.Event(), Health(clock))
    options = ReadOptions(Reading(), Streaming(), False, member_of=posts.name)
    source = TopicAddress.parse(str(posts)).source(options, network)

    def is_named():
        clock.now += 5
        assert not source.read(0.05).records
        return any("hanging in __consumer_offsets" in warning for warning in warnings)

    with warnings_of() as warnings, contextlib.closing(source):
        source.seek({})
        until(is_named)
        producer.abort_transaction(60)
        assert until(lambda: source.read(0.1).records) == [b"a", b"b"]
