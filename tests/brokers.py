"""Real Kafka brokers for tests, run on loopback by deploy/local_kafka.py."""

import contextlib
import os
import random
import runpy
import secrets
import select
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kafka import KafkaAdminClient
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from support import suspended

SCRIPT = Path(__file__).resolve().parents[1] / "deploy" / "local_kafka.py"
START_TIMEOUT = 600  # The first start downloads Kafka.
STOP_TIMEOUT = 60


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def can_run_locally():
    """Return the reason why these brokers cannot run here, or None if they can."""
    if os.name != "posix":
        return "the local broker needs Linux or macOS"
    script = runpy.run_path(str(SCRIPT.with_name("kafka_java.py")))
    try:
        script["find_java"]()
    except SystemExit as error:
        return str(error).removeprefix("error: ")
    if not script["jar_folder"]().is_dir() and not shutil.which("mvn"):
        return "mvn is not on PATH and Kafka has not been downloaded yet"
    if not shutil.which("openssl"):
        return "openssl is not on PATH"
    return None


class LocalBroker:
    """One broker. Starting it again after stop() or kill() keeps its address and topics."""

    def __init__(self, folder, settings=None, port=None, nodes=1, node=1):
        """`port` is that of a cluster's first node."""
        self.folder, self.settings = Path(folder), dict(settings or {})
        first_port = port or free_port()
        self._options = ["--port", str(first_port), "--nodes", str(nodes), "--node", str(node)]
        self.port = first_port + node - 1
        self.address = f"127.0.0.1:{self.port}"
        self._process = None

    def start(self):
        """Return this broker once it accepts clients. Does nothing if it is running."""
        if self._process and self._process.poll() is None:
            return self
        self.kill()
        command = [sys.executable, SCRIPT, *self._options, "--data", self.folder]
        for key, value in self.settings.items():
            command += ["--set", f"{key}={value}"]
        # Unbuffered, so that select() sees every line that has not been read.
        self._process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
        )
        try:
            self._wait_until_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """Shut down cleanly."""
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(STOP_TIMEOUT)
            finally:
                self.kill()

    def kill(self):
        """End the broker at once, as a crash would."""
        if self._process:
            self._process.kill()
            self._process.communicate(timeout=STOP_TIMEOUT)
            self._process = None

    def frozen(self):
        """During the block its connections stay open but nothing answers, as in a network split."""
        return suspended(self._process)

    def _wait_until_ready(self):
        deadline = time.monotonic() + START_TIMEOUT
        pipe, output = self._process.stdout, ""
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            line = pipe.readline().decode(errors="replace")
            if line.startswith("Kafka is ready"):
                return
            if not line:
                raise RuntimeError(f"Kafka did not start:\n{output}")
            output += line
        raise TimeoutError(f"Kafka in {self.folder} not ready after {START_TIMEOUT} s:\n{output}")


@contextlib.contextmanager
def local_cluster(folder, settings=None, nodes=3):
    """Yields the started nodes, each a LocalBroker."""
    port = _free_ports(2 * nodes)
    cluster = [LocalBroker(folder, settings, port, nodes, n) for n in range(1, nodes + 1)]
    try:
        with ThreadPoolExecutor(nodes) as pool:  # none is ready before most have started
            list(pool.map(LocalBroker.start, cluster))
        yield cluster
    finally:
        for node in cluster:
            node.kill()


def _free_ports(count):
    """The first of a run of free ports, below those that the system gives to outgoing sockets."""
    while True:
        first = random.SystemRandom().randrange(20_000, 32_000)
        with contextlib.suppress(OSError):
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
            return first


def secured_broker(folder):
    """Return a started broker that has SASL and TLS listeners beside the plain one.

    `sasl_address` takes `username` and `password` by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
    `tls_address` has a certificate signed by `ca_file`; `other_ca_file` is an unrelated CA.
    `sasl_tls_address` has both. `mutual_tls_address` wants the certificate in `client_pem`.

    The authorizer is on. All of those may do anything; the user `limited`, who logs in by PLAIN
    with the same password, only what an ACL allows.
    """
    certificates = Path(folder).resolve() / "certificates"
    certificates.mkdir(parents=True, exist_ok=True)
    broker = LocalBroker(folder)
    broker.sasl_address = f"127.0.0.1:{free_port()}"
    broker.tls_address = f"127.0.0.1:{free_port()}"
    broker.sasl_tls_address = f"127.0.0.1:{free_port()}"
    broker.mutual_tls_address = f"127.0.0.1:{free_port()}"
    broker.username, broker.password = "stream-nb", secrets.token_hex(12)
    broker.ca_file = str(_make_ca(certificates, "ca"))
    broker.other_ca_file = str(_make_ca(certificates, "other-ca"))
    broker.client_pem = str(_make_keystore(certificates, "client"))

    modules = "org.apache.kafka.common.security"
    user = f'user_{broker.username}="{broker.password}" user_limited="{broker.password}"'
    scram = f"{modules}.scram.ScramLoginModule required;"
    broker.settings = {
        "listeners": f"SASL_PLAINTEXT://{broker.sasl_address},SSL://{broker.tls_address},"
        f"SASL_SSL://{broker.sasl_tls_address},MUTUAL://{broker.mutual_tls_address}",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,"
        "SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL,MUTUAL:SSL",
        "listener.name.mutual.ssl.client.auth": "required",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": broker.ca_file,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": f"User:ANONYMOUS;User:{broker.username};User:CN=client",
        "auto.create.topics.enable": "true",  # Kafka's default
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": _make_keystore(certificates, "broker"),
    }
    for sasl in ("listener.name.sasl_plaintext", "listener.name.sasl_ssl"):
        broker.settings |= {
            f"{sasl}.plain.sasl.jaas.config": f"{modules}.plain.PlainLoginModule required {user};",
            f"{sasl}.scram-sha-256.sasl.jaas.config": scram,
            f"{sasl}.scram-sha-512.sasl.jaas.config": scram,
        }
    broker.start()
    try:
        _add_scram_user(broker)
    except BaseException:
        broker.kill()
        raise
    return broker


def _openssl(folder, arguments):
    done = subprocess.run(
        ["openssl", *arguments.split()], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"openssl {arguments} failed:\n{done.stderr}")


def _make_ca(folder, name):
    # Python 3.13 and later reject a CA without a key usage.
    _openssl(
        folder,
        f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -keyout {name}.key"
        f" -addext keyUsage=critical,keyCertSign -out {name}.pem",
    )
    return folder / f"{name}.pem"


def _make_keystore(folder, name):
    """A key and its certificate, signed by ca.pem, in one file."""
    (folder / "extensions").write_text(
        "subjectAltName=IP:127.0.0.1\nauthorityKeyIdentifier=keyid\n"
    )
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    _openssl(folder, f"req -newkey rsa:2048 -nodes -subj /CN={name} -keyout {key.name} -out csr")
    _openssl(
        folder,
        "x509 -req -in csr -CA ca.pem -CAkey ca.key -CAcreateserial -days 2"
        f" -extfile extensions -out {certificate.name}",
    )
    keystore = folder / f"{name}.pem"
    keystore.write_text(key.read_text() + certificate.read_text())
    return keystore


def _add_scram_user(broker):
    admin = KafkaAdminClient(bootstrap_servers=broker.address)
    try:
        # Kafka refuses two changes to one user in the same request.
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            change = UserScramCredentialUpsertion(broker.username, mechanism, broker.password)
            error = admin.alter_user_scram_credentials([change])[broker.username]
            if error:
                raise RuntimeError(f"could not add the {mechanism.name} user: {error}")
    finally:
        admin.close()
