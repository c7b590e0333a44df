"""A real schema registry on loopback, and Confluent's own serializers to write through it."""

import atexit
import functools
import json
import os
import runpy
import shutil
import subprocess
import tarfile
import tempfile
import uuid
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from brokers import SCRIPT, free_port
from support import unavailable, until

VERSION = "2.3.1.Final"
ARTIFACT = f"io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
START_TIMEOUT = 300

_java = runpy.run_path(str(SCRIPT.with_name("kafka_java.py")))


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """Its URL. It starts once for a whole run, however many modules and workers ask for it."""
    if url := os.environ.get("STREAM_NB_TEST_REGISTRY"):
        return url
    folder = tmp_path_factory.getbasetemp()
    return _shared(folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder)


def serializer(url, kind, schema, references=(), **config):
    """A function from a dict, or a Protobuf message, to bytes. `schema` is a dict, or for
    "protobuf" a message class. It is registered under a subject of its own.
    """
    from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
    from confluent_kafka.serialization import MessageField, SerializationContext

    client = SchemaRegistryClient({"url": url})
    config = {"subject.name.strategy": lambda context, _: f"{context.topic}-value"} | config
    if kind == "avro":
        from confluent_kafka.schema_registry.avro import AvroSerializer

        whole = Schema(json.dumps(schema), "AVRO", list(references))
        serialize = AvroSerializer(client, whole, conf=config)
    elif kind == "protobuf":
        from confluent_kafka.schema_registry.protobuf import ProtobufSerializer

        serialize = ProtobufSerializer(schema, client, config)
    else:
        from confluent_kafka.schema_registry.json_schema import JSONSerializer

        draft = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Post"}
        serialize = JSONSerializer(json.dumps(draft | schema), client, conf=config)
    subject = f"test-{uuid.uuid4().hex[:12]}"
    return lambda value, headers=None: serialize(
        value, SerializationContext(subject, MessageField.VALUE, headers)
    )


def avro_record(name="Post", **types):
    """The schema of a record, as in `avro_record(id="long", text="string")`."""
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


@functools.cache
def _shared(folder):
    note = folder / "registry.url"
    with FileLock(folder / "registry.lock"):
        if not note.exists():
            note.write_text(_start(folder / "registry.log"))
    return note.read_text()


def _start(log):
    try:
        java = _java["find_java"]()
    except SystemExit as error:
        unavailable(f"no schema registry: {error}")
    port = free_port()
    listen = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [java, *_java["JVM_FLAGS"], *listen, "-jar", _fetch()],
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=log.parent,
            preexec_fn=_java["die_with_parent"],
        )
    atexit.register(process.kill)
    url = f"http://127.0.0.1:{port}/apis/ccompat/v6"

    def answers():
        assert process.poll() is None, log.read_text()
        try:
            return httpx.get(f"{url}/subjects", trust_env=False).is_success
        except httpx.TransportError:
            return False

    until(answers, START_TIMEOUT)
    return url


def _fetch():
    """Its jar, from the cache that also holds Kafka's."""
    folder = _java["jar_folder"]().with_name(f"apicurio-{VERSION}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name("registry-download.lock")):
        if not folder.is_dir():
            if not shutil.which("mvn"):
                unavailable("mvn is not on PATH and the schema registry has not been downloaded")
            with tempfile.TemporaryDirectory(dir=folder.parent) as work:
                goal = ["dependency:copy", f"-Dartifact={ARTIFACT}", "-DoutputDirectory=."]
                subprocess.run(["mvn", "-B", "-q", *goal], cwd=work, check=True)
                with tarfile.open(next(Path(work).glob("*.tar.gz"))) as archive:
                    archive.extractall(Path(work, "unpacked"), filter="data")
                Path(work, "unpacked").rename(folder)
    return next(folder.glob("*-runner.jar"))
