#!/usr/bin/env python3
"""Run a single-node Apache Kafka on 127.0.0.1, without Docker.

Needs Linux or macOS, Java 17 or later and, for the first download, Maven. Starting it again
on the same folder keeps the topics. Stop it with Ctrl-C or SIGTERM.
"""

import argparse
import ctypes
import fcntl
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

HOST = "127.0.0.1"
KAFKA_VERSION = "4.3.2"
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
JVM_FLAGS = (
    "-Xmx512m",
    # The quick compiler and one collector thread give up peak speed for a cheap start.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSS",
)
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": (
        "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,"
        "SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL"
    ),
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": "0",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "share.coordinator.state.topic.num.partitions": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    # The default takes 128 MiB of the heap.
    "log.cleaner.dedupe.buffer.size": str(8 * 2**20),
    # A killed broker cannot register again until its old session has expired.
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "4000",
}


def fail(message: str) -> NoReturn:
    sys.exit(f"error: {message}")


def die_with_parent() -> None:
    if sys.platform == "linux":
        pr_set_pdeathsig = 1
        ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGKILL)


def run(command: list[str], purpose: str, cwd: str | None = None) -> str:
    """Return the output of a command, or exit showing the end of it."""
    done = subprocess.run(
        command,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=die_with_parent,
        check=False,
    )
    output = done.stdout.decode(errors="replace")
    if done.returncode:
        fail(f"could not {purpose}:\n{summarize(output.splitlines())}")
    return output


def summarize(lines: Iterable[str]) -> str:
    """Pick the lines of Java output that explain a failure, leaving out stack frames."""
    kept = [line.rstrip() for line in lines if line.strip() and not line.startswith("\t")]
    errors = [line for line in kept if re.search(r"ERROR|Error\b|Exception\b", line)]
    return "\n".join(f"  {line}" for line in list(dict.fromkeys(errors or kept))[-12:])


def find_java() -> str:
    java = shutil.which("java") or fail("java is not on PATH; install Java 17 or later")
    version = re.search(r'version "(?:1\.)?(\d+)', run([java, "-version"], "run java"))
    if version and int(version[1]) < 17:
        fail(f"{java} is Java {version[1]}; put Java 17 or later first on PATH")
    return java


def jar_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache.resolve() / "stream-nb" / f"kafka-{KAFKA_VERSION}"


def fetch_jars() -> Path:
    jars = jar_folder()
    cache = jars.parent
    if jars.is_dir():
        return jars
    mvn = shutil.which("mvn") or fail("mvn is not on PATH; install Maven to download Kafka")
    cache.mkdir(parents=True, exist_ok=True)
    print(f"Downloading Kafka {KAFKA_VERSION} to {jars}", file=sys.stderr)
    with (cache / "download.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if jars.is_dir():  # Another process fetched them while this one waited.
            return jars
        for leftover in cache.glob("download-*"):  # From a run that was killed.
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=cache, prefix="download-") as work:
            Path(work, "pom.xml").write_text(POM)
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            run([mvn, "-B", "-q", *goal, "-DoutputDirectory=jars"], "download Kafka", cwd=work)
            Path(work, "jars").rename(jars)
    return jars


def probe_port(port: int) -> int:
    """Return the port if it is free, or any free port for 0."""
    with socket.socket() as probe:
        # As in the broker, connections that linger from the last run are no obstacle.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            fail(f"cannot listen on {HOST}:{port}: {error.strerror}; choose another --port")
        return int(probe.getsockname()[1])


def lock_folder(data: Path) -> None:
    """Keep other brokers out of the folder until this process ends."""
    data.mkdir(parents=True, exist_ok=True)
    lock = os.open(data / "broker.lock", os.O_CREAT | os.O_WRONLY, 0o644)
    os.set_inheritable(lock, True)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        fail(f"another broker is using {data}; stop it or choose another --data")


def write_config(data: Path, address: str, overrides: dict[str, str]) -> Path:
    # A static quorum is not stored with the data, so its port may change between runs.
    controller = f"{HOST}:{probe_port(0)}"
    listeners = [f"PLAINTEXT://{address}", f"CONTROLLER://{controller}", overrides.get("listeners")]
    settings = {
        **SETTINGS,
        "log.dirs": str(data / "topics"),
        "controller.quorum.voters": f"1@{controller}",
        **overrides,
        "listeners": ",".join(filter(None, listeners)),
    }
    config = data / "server.properties"
    config.touch(mode=0o600)  # Overrides may hold passwords.
    # Java properties files understand JSON's escapes.
    config.write_text("".join(f"{k}={json.dumps(v)[1:-1]}\n" for k, v in settings.items()))
    return config


def watch(output: Iterable[str], log_path: Path, address: str) -> None:
    """Copy the broker's output to its log, and report readiness or an unrequested exit."""
    recent: deque[str] = deque(maxlen=2000)
    asked_to_stop = False
    with log_path.open("a", buffering=1, encoding="utf-8") as log:
        for line in output:
            log.write(line)
            recent.append(line)
            if "Kafka Server started" in line:
                recent.clear()
                print(f"Kafka is ready on {address} (log: {log_path})", flush=True)
            asked_to_stop |= "Terminating process due to signal" in line
    if not asked_to_stop:
        cause = summarize(line for line in recent if " INFO " not in line)
        fail(f"Kafka exited; the full log is {log_path}\n{cause or '  It logged no error.'}")


def become_broker(command: list[str], log_path: Path, address: str) -> NoReturn:
    """Replace this process with Java, so that every signal, even SIGKILL, reaches the broker."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        # The watcher ends when the pipe closes, after logging the shutdown.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.close(writer)
        with open(reader, encoding="utf-8", errors="replace") as output:
            watch(output, log_path, address)
        sys.exit()
    os.dup2(writer, sys.stdout.fileno())
    os.dup2(writer, sys.stderr.fileno())
    os.execv(command[0], command)


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    return key, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092, help="client port (default: %(default)s)")
    parser.add_argument(
        "--data", default="kafka-data", metavar="DIR", help="data folder (default: %(default)s)"
    )
    parser.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a broker setting, repeatable; 'listeners' adds to the built-in listeners",
    )
    args = parser.parse_args()
    data = Path(args.data).resolve()
    if not 0 <= args.port <= 65535:
        parser.error("--port must be between 0 and 65535")
    if "," in str(data):
        parser.error(f"Kafka cannot use a folder with a comma in its path: {data}")

    java = find_java()
    address = f"{HOST}:{probe_port(args.port)}"
    jvm = [java, *JVM_FLAGS, "-cp", str(fetch_jars() / "*")]
    lock_folder(data)
    config = str(write_config(data, address, dict(args.set)))
    if not (data / "topics" / "meta.properties").exists():
        tool = ["kafka.tools.StorageTool", "format", "--ignore-formatted"]
        run([*jvm, *tool, "-c", config, "-t", uuid.uuid4().hex[:22]], f"format {data}")
    become_broker([*jvm, "kafka.Kafka", config], data / "broker.log", address)


if __name__ == "__main__":
    # Before Java takes over, SIGTERM unwinds as Ctrl-C does and removes a partial download.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        fail(str(error))
