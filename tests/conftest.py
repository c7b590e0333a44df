"""Fixtures for every test: the real command in a real process, a real broker, the public data."""

import os
import subprocess
import uuid

import pytest
from hypothesis import settings

import brokers
import forking
from support import COMMAND, DATA, Daemon, environment, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SLOW = ("kafka", "packaging", "pipelines", "deploy_running", "metrics", "demo")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in getattr(item, "fixturenames", ()):
            item.add_marker("data")
    # The slowest files start first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not any(part in item.nodeid.partition("::")[0] for part in SLOW))


@pytest.fixture
def cli(tmp_path):
    """Runs `stream-nb ARGUMENTS` in the test's folder, and insists on the exit status `code`."""

    def run(*arguments, code=0, stdin=None, env=None, timeout=120, **options):
        words = list(map(str, arguments))
        if env or options or "--workers" in words:  # these need an interpreter of their own
            done = subprocess.run(
                [*COMMAND, *words],
                input=stdin or "",
                capture_output=True,
                encoding="utf-8",
                cwd=tmp_path,
                env=environment(env),
                timeout=timeout,
                **options,
            )
        else:
            done = forking.run(words, stdin or "", tmp_path, environment(), timeout)
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        assert "Unexpected" not in done.stderr
        return done

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts `stream-nb ARGUMENTS` as a Daemon, which is killed when the test ends."""
    daemons = []

    def start(*arguments, env=None, **options):
        daemons.append(Daemon(arguments, tmp_path, env, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        print(daemon)  # pytest shows it if the test failed
        daemon.kill()


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        unavailable(f"the public data sets are not in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The host:port of a real broker."""
    if address := os.environ.get("STREAM_NB_TEST_BROKER"):
        yield address
    elif _docker_runs():
        from testcontainers.community.kafka import KafkaContainer

        container = KafkaContainer().with_kraft()
        container.with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        container.with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
        container.with_env("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
        with container:
            yield container.get_bootstrap_server()
    else:
        if reason := brokers.can_run_locally():
            unavailable(f"no broker: STREAM_NB_TEST_BROKER is unset, no Docker, and {reason}")
        local = brokers.LocalBroker(tmp_path_factory.mktemp("kafka")).start()
        yield local.address
        local.stop()


@pytest.fixture
def topic(broker):
    """Creates a topic of its own for the test, and returns its kafka:// address."""
    from kafka import KafkaAdminClient

    admin = KafkaAdminClient(bootstrap_servers=broker)

    def create(partitions=3, **configs):
        name = f"test-{uuid.uuid4().hex[:12]}"
        options = {"num_partitions": partitions, "replication_factor": 1, "configs": configs}
        admin.create_topics({name: options}, wait_for_metadata=True)
        return f"kafka://{broker}/{name}"

    yield create
    admin.close()


def _docker_runs():
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except docker.errors.DockerException:
        return False
