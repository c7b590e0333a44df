"""Keys, headers and timestamps, and sinks that write to several topics. All in this process."""

import json
import threading

import msgspec
import pytest

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Connection, Reading, Streaming
from stream_nb_consumers.streams.kafka.address import TopicAddress
from stream_nb_consumers.streams.options import Network, ReadOptions, WriteOptions
from stream_nb_consumers.streams.protocols import TransactionAborted
from stream_nb_consumers.streams.records import Origins
from support import until
from topics import Topic, both_clients

pytestmark = both_clients

TRACE = [("traceparent", b"00-abc-01"), ("twice", b"1"), ("twice", b"\xff")]
STAMP = 1_700_000_000_123


class Answer(msgspec.Struct):
    id: str
    reason: str | None = None
    original: str | None = None


@pytest.fixture
def opened(request, client):
    """Opens a topic as a source or a sink, by the type of the options."""
    network = Network(Connection(client=client), threading.Event(), Health())

    def open_one(topic, options):
        address = topic if isinstance(topic, TopicAddress) else TopicAddress.parse(str(topic))
        kind = address.sink if isinstance(options, WriteOptions) else address.source
        stream = kind(options, network)
        request.addfinalizer(stream.close)
        return stream

    return open_one


def first_batch(source):
    source.seek({})
    return until(lambda: (batch := source.read(0.1)).records and batch)


def member(group):
    return ReadOptions(Reading(), Streaming(), False, member_of=group, transactional=True)


def test_headers_always_travel_and_keys_and_timestamps_when_asked(broker, opened):
    posts, plain, kept = Topic(broker, 2), Topic(broker, 2), Topic(broker, 2)
    producer = posts.producer(**{"linger.ms": 1000})
    schema = ("__value_schema_id", b"\x01" + bytes(16))
    producer.produce(posts.name, b"a", b"\0key", 1, headers=[*TRACE, schema], timestamp=STAMP)
    producer.produce(posts.name, b"b", None, 1, headers=[("empty", None)], timestamp=STAMP + 1)
    producer.produce(posts.name, b"c", b"bare", 1, timestamp=STAMP + 2)
    producer.flush()
    batch = first_batch(opened(posts, ReadOptions(Reading(), Streaming(), False)))
    assert (batch.key(0), batch.stamp(0), batch.headers(0)[:3]) == (b"\0key", STAMP / 1000, TRACE)

    origins = Origins(batch, [0, 1, 2])
    for topic, keep_key, records in (
        (plain, False, [Answer("1"), Answer("2"), Answer("3")]),
        (kept, True, [msgspec.Raw(b'{"n": 9007199254740993}')] * 3),
    ):
        sink = opened(topic, WriteOptions(keep_order=True, keep_key=keep_key))
        sink.write(records, origins)
        sink.flush()
    for first, second, third in (plain.messages(), kept.messages()):
        assert (first.partition(), first.headers(), third.headers()) == (1, TRACE, None)
        assert [(name, value or b"") for name, value in second.headers()] == [("empty", b"")]
    assert [message.key() for message in plain.messages()] == [b"1", b"2", b"3"]
    assert [(m.key(), m.timestamp()[1], m.value()) for m in kept.messages()] == [
        (key, STAMP + n, b'{"n": 9007199254740993}')
        for n, key in enumerate([b"\0key", None, b"bare"])
    ]


def test_siblings_share_one_transaction_and_a_missing_one_is_named(broker, opened):
    posts, ham = Topic(broker, 1).send([b"post"] * 100), Topic(broker)
    narrow = Topic(broker, 1, {"max.message.bytes": "2000"})
    source = opened(posts, member(posts.name))
    sink = opened(TopicAddress(broker, "out.{label}"), WriteOptions(transactional=True))
    answers = [Answer(str(n), original="x" * 100) for n in range(100)]

    def write_both():
        for topic in (ham, narrow):
            sink.sibling(TopicAddress.parse(str(topic))).write(answers)

    first_batch(source)
    with pytest.raises(TransactionAborted):  # the producer's batches were too large for `narrow`
        write_both()
    write_both()
    with pytest.raises(CommandError, match=r"The topic out\.missing does not exist"):
        sink.sibling(TopicAddress(broker, "out.missing"))
    assert posts.committed(posts.name) == [0]
    sink.commit(source.offsets())
    assert ham.settled().ids() == narrow.settled().ids() == sorted(each.id for each in answers)
    until(lambda: posts.committed(posts.name) == [100])


def test_batches_and_answers_are_cut_to_fit_a_narrow_topic(broker, opened):
    posts, narrow = (
        Topic(broker, 1).send([b"post"]),
        Topic(broker, 1, {"max.message.bytes": "3000"}),
    )
    origins = Origins(first_batch(opened(posts, ReadOptions(Reading(), Streaming(), False))), [0])
    sink = opened(narrow, WriteOptions())
    sink.write([Answer(str(n)) for n in range(2000)])
    sink.write([Answer("long", original="x" * 5000)], origins)
    sink.flush()
    with pytest.raises(CommandError, match=r"partition 0, offset 0 has 5,002 bytes.* 3,000"):
        sink.write([msgspec.Raw(json.dumps("x" * 5000))], origins)
    assert [answer["id"] for answer in narrow.read()] == [*map(str, range(2000)), "long"]


@pytest.mark.parametrize("transactional", [False, True])
@pytest.mark.parametrize("timeout", [0, 0.01])
def test_two_members_of_one_group_can_take_turns_on_one_thread(
    broker, opened, transactional, timeout
):
    topics = [Topic(broker, 2).send([b"post"] * 10) for _ in range(2)]
    options = ReadOptions(
        Reading(), Streaming(), False, member_of=topics[0].name, transactional=transactional
    )
    counts = {opened(topic, options): 0 for topic in topics}

    def both_have_read():
        for source in counts:
            counts[source] += len(source.read(timeout).records)
        return min(counts.values()) >= 10

    for source in counts:
        source.seek({})
    until(both_have_read)
