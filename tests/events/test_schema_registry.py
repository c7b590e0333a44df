"""Avro, Protobuf and JSON Schema, written by Confluent's serializers through a real registry."""

import base64
import json
import ssl
import subprocess
import threading
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from google.protobuf import descriptor_pool, message_factory, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from reading import Batches, batch_of, examples, parse, parser_of, posts, reasons

from brokers import free_port
from registry import avro_record, registry, serializer  # noqa: F401
from stream_nb_consumers.errors import CommandError, Stopped
from stream_nb_consumers.events.decoders.registry import Registry
from stream_nb_consumers.events.reader import EventReader, ReadCounters
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Connection
from support import digest, digest_of, read_lines, sample_events, until
from topics import Topic

BIG = 2**63 - 1
MOMENT = datetime(2024, 2, 13, 10, tzinfo=UTC)
POST = avro_record(id="long", text="string")
PROTO = """
name: "post.proto" package: "shop" syntax: "proto3"
dependency: "google/protobuf/timestamp.proto"
message_type { name: "Unrelated" field { name: "count" number: 1 type: TYPE_INT32 } }
message_type {
  name: "Feed"
  nested_type {
    name: "Post"
    field { name: "id" number: 1 type: TYPE_INT64 }
    field { name: "text" number: 2 type: TYPE_STRING }
    field { name: "label" number: 3 type: TYPE_ENUM type_name: ".shop.Mood" }
    field { name: "ts" number: 4 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
    field { name: "tags" number: 5 type: TYPE_STRING label: LABEL_REPEATED }
  }
}
enum_type { name: "Mood" value { name: "SAD" number: 0 } value { name: "GLAD" number: 1 } }
"""


@pytest.fixture
def url(registry):  # noqa: F811
    return registry


def client(url, stop=None, health=None, **options):
    settings = Connection(schema_registry=url, registry=options)
    return Registry(settings, stop or threading.Event(), health or Health())


def message_class(name, *more_files):
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for file in (PROTO, *more_files):
        pool.Add(text_format.Parse(file, FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


@contextmanager
def gateway(url, answer, port=0, tls=None):
    """A proxy before the registry. `answer(request)` gives a status, a path to fetch, or None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self) or self.path, b"{}"
            if isinstance(status, str):
                reply = httpx.get(url + status, trust_env=False)
                status, body = reply.status_code, reply.content
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_three_formats_and_an_evolving_schema_share_a_topic(url):
    when = {"type": "long", "logicalType": "timestamp-millis"}
    old = serializer(url, "avro", avro_record(id="long", text="string", label="string"))
    new = serializer(
        url, "avro", avro_record(ts=when, label=["null", "string"], body="string", id="string")
    )
    post = message_class("shop.Feed.Post")
    parsed = parse(
        old({"id": BIG, "text": "café", "label": "glad"}),
        new({"ts": MOMENT, "label": "sad", "body": "two", "id": "b"}),
        serializer(url, "protobuf", post)(post(id=BIG, text="three", ts=MOMENT, tags=["x"])),
        serializer(url, "json", {"type": "object"})({"id": 4, "text": "four", "label": "glad"}),
        {"id": 5, "text": "no schema", "label": "sad"},
        labelled=True,
        timed=True,
        keep_original=True,
        registry=client(url),
    )
    assert examples(parsed) == [
        (str(BIG), "café", "glad"),
        ("b", "two", "sad"),
        (str(BIG), "three", "sad"),  # an enum's first member is not even written
        ("4", "four", "glad"),
        ("5", "no schema", "sad"),
    ]
    assert parsed.events.times[1:3] == [MOMENT.timestamp()] * 2
    assert json.loads(bytes(parsed.events.originals[2])) == {
        **{"id": BIG, "text": "three", "label": "SAD"},
        **{"ts": "2024-02-13T10:00:00Z", "tags": ["x"]},
    }


def test_a_schema_may_refer_to_another(url):
    subject, inner = f"test-{uuid.uuid4().hex}", avro_record("Inner", body="string")
    SchemaRegistryClient({"url": url}).register_schema(subject, Schema(json.dumps(inner), "AVRO"))
    outer = avro_record("Outer", id="int", post="Inner")
    write = serializer(url, "avro", outer, [SchemaReference("Inner", subject, 1)])
    value = write({"id": 1, "post": {"body": "hi"}})
    assert posts(parse(value, text_field="post.body", registry=client(url))) == [("1", "hi")]


def test_a_protobuf_file_may_import_another(url):
    page = """name: "page.proto" syntax: "proto3" dependency: "post.proto"
    message_type {
      name: "Page"
      field { name: "post" number: 1 type: TYPE_MESSAGE type_name: ".shop.Feed.Post" }
      field { name: "next" number: 2 type: TYPE_MESSAGE type_name: ".shop.Feed.Post" }
    }"""
    kind = message_class("Page", page)
    value = serializer(url, "protobuf", kind)(kind(post={"text": "hi", "label": "GLAD"}))
    flags = {"text_field": "post.text", "label_field": "post.label", "id_field": "next.id"}
    parsed = parse(value, labelled=True, registry=client(url), **flags)
    assert examples(parsed) == [(None, "hi", "glad")]


def test_the_schemas_id_may_be_in_a_header_and_a_key_may_have_a_schema(url):
    value = serializer(url, "avro", POST)({"id": 1, "text": "hi"})
    key = serializer(url, "avro", avro_record("Key", number="long"))({"number": 77})
    guid, number = uuid.uuid4(), int.from_bytes(value[1:5])
    headers = [[("__value_schema_id", head)] for head in (value[:5], b"\1" + guid.bytes)]
    # Apicurio knows no GUIDs, so the gateway looks this one up as Confluent's registry would.
    known = {f"/schemas/guids/{guid}?format=serialized": f"/schemas/ids/{number}"}
    with gateway(url, lambda request: known.get(request.path)) as address:
        options = {"keys": [key, (2**40).to_bytes(8)], "id_field": "@key"}
        parsed = parse(value[5:], value[5:], headers=headers, registry=client(address), **options)
    assert posts(parsed) == [("77", "hi"), (str(2**40), "hi")]
    assert reasons(parse(value[5:], value[5:], headers=headers)) == ["needs_registry"] * 2


def test_a_damaged_value_or_unknown_schema_is_rejected_alone(url):
    value = serializer(url, "avro", POST)({"id": 1, "text": "hello"})
    parsed = parse(value[:-2], b"\0\x7f\0\0\1" + value[5:], value, registry=client(url))
    assert reasons(parsed) == ["broken_record", "unknown_schema"]
    assert posts(parsed) == [("1", "hello")]


def test_an_outage_is_waited_out_and_a_stop_loses_nothing(url):
    batch = batch_of([serializer(url, "avro", POST)({"id": 1, "text": "hi"})])
    port, stop, health, counters = free_port(), threading.Event(), Health(), ReadCounters()
    parser = parser_of(registry=client(f"http://me:secret@127.0.0.1:{port}", stop, health))
    reader, seen = EventReader(Batches(batch), parser, health, counters), []

    def stop_once_it_waits():
        seen.append(until(health.outages.copy))
        stop.set()

    threading.Thread(target=stop_once_it_waits).start()
    with pytest.raises(Stopped):
        reader.read(0)
    assert "schema registry is unreachable" in str(seen)
    assert "secret" not in str(seen)
    assert not reader.finished
    stop.clear()
    statuses = [503]
    with gateway(url, lambda request: statuses and statuses.pop(), port):
        assert reader.read(0).texts == ["hi"]
    assert (statuses, health.outages, counters.rejected) == ([], {}, {})


def test_logins_and_tls_work_and_their_faults_are_named(url, tmp_path):
    certificate, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    value = serializer(url, "avro", POST)({"id": 1, "text": "hi"})
    login = "Basic " + base64.b64encode(b"me:secret").decode()
    trust = {"ssl.ca.location": certificate}
    with gateway(url, lambda r: r.headers["Authorization"] != login and 401, tls=tls) as address:
        good = client(address, **trust, **{"basic.auth.user.info": "me:secret"})
        assert posts(parse(value, registry=good)) == [("1", "hi")]
        with pytest.raises(CommandError, match=r"refused the login.*basic\.auth\.user\.info"):
            parse(value, registry=client(address, **trust))
        with pytest.raises(CommandError, match=r"TLS.*ssl\.ca\.location"):
            parse(value, registry=client(address))


def test_a_wrong_url_or_option_stops_the_command_and_rejects_nothing(url):
    value = serializer(url, "avro", POST)({"id": 1, "text": "hi"})
    with pytest.raises(CommandError, match="does not answer as a schema registry"):
        parse(value, registry=client(url.removesuffix("/apis/ccompat/v6")))
    with pytest.raises(CommandError, match=r"\[registry\].*pasword"):
        client(url, pasword="x")


def test_avro_topics_are_learned_and_labelled_only_with_the_flag(url, broker, cli, tmp_path):
    events = sample_events(100)
    write = serializer(url, "avro", avro_record(id="string", text="string", label="string"))
    topic = Topic(broker, 1).send([write(event) for event in events])
    common = (topic, "--model", "model", "--until-end")
    cli("train", *common, "--schema-registry", url)
    assert digest(tmp_path / "model") == digest_of(events)
    refused = cli("label", *common, code=1)
    assert "--schema-registry" in refused.stderr
    assert not refused.stdout
    answers = read_lines(cli("label", *common, "--schema-registry", url).stdout)
    assert [answer["id"] for answer in answers] == [event["id"] for event in events]
