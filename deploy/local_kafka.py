#!/usr/bin/env python3
"""Run Apache Kafka on 127.0.0.1, without Docker: one node, or a cluster with --nodes 3.

Needs Linux or macOS, Java 17 or later and, for the first download, Maven. Starting it again
on the same folder keeps the topics. Stop it with Ctrl-C or SIGTERM.
"""

import argparse
import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import uuid
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from kafka_java import die_with_parent, fail, java_command, run, summarize

HOST = "127.0.0.1"
SETTINGS = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": (
        "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,"
        "SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL"
    ),
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": "0",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.num.partitions": "1",
    "share.coordinator.state.topic.num.partitions": "1",
    # The default takes 128 MiB of the heap.
    "log.cleaner.dedupe.buffer.size": str(8 * 2**20),
    # A killed broker cannot register again until its old session has expired.
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "4000",
}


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


def replication(nodes: int) -> dict[str, str]:
    """With three nodes or more, any one may fail without losing a message or stopping writes."""
    replicas, in_sync = str(min(nodes, 3)), "2" if nodes >= 3 else "1"
    return {
        "default.replication.factor": replicas,
        "min.insync.replicas": in_sync,
        "offsets.topic.replication.factor": replicas,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": in_sync,
        "share.coordinator.state.topic.replication.factor": replicas,
        "share.coordinator.state.topic.min.isr": in_sync,
    }


def write_config(
    data: Path, node: int, address: str, controllers: list[str], overrides: dict[str, str]
) -> Path:
    listeners = [f"PLAINTEXT://{address}", f"CONTROLLER://{controllers[node - 1]}"]
    voters = (f"{number}@{controller}" for number, controller in enumerate(controllers, 1))
    settings = {
        **SETTINGS,
        **replication(len(controllers)),
        "node.id": str(node),
        "log.dirs": str(data / "topics"),
        "controller.quorum.voters": ",".join(voters),
        **overrides,
        "listeners": ",".join(filter(None, [*listeners, overrides.get("listeners")])),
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


def run_node(data: Path, port: int, nodes: int, node: int, overrides: dict[str, str]) -> NoReturn:
    cluster_id = uuid.uuid5(uuid.NAMESPACE_URL, data.as_uri()).hex[:22]  # the same for each node
    address = f"{HOST}:{probe_port(port + node - 1)}"
    if nodes == 1:
        # A static quorum is not stored with the data, so its port may change between runs.
        controllers = [f"{HOST}:{probe_port(0)}"]
    else:
        controllers = [f"{HOST}:{port + nodes + number}" for number in range(nodes)]
        data /= f"node-{node}"
    jvm = java_command()
    lock_folder(data)
    config = str(write_config(data, node, address, controllers, overrides))
    if not (data / "topics" / "meta.properties").exists():
        tool = ["kafka.tools.StorageTool", "format", "--ignore-formatted"]
        run([*jvm, *tool, "-c", config, "-t", cluster_id], f"format {data}")
    become_broker([*jvm, "kafka.Kafka", config], data / "broker.log", address)


def run_cluster(nodes: int) -> None:
    """Run this script once for each node. The others go on if one is killed."""
    children = [
        subprocess.Popen(
            [sys.executable, *sys.argv, "--node", str(node)],
            preexec_fn=die_with_parent,
            process_group=0,  # or Ctrl-C would stop all controllers at once
        )
        for node in range(1, nodes + 1)
    ]
    try:
        sys.exit(max(abs(child.wait()) for child in children))
    finally:
        for child in children:
            child.terminate()
            try:
                child.wait(5)
            except subprocess.TimeoutExpired:  # the last ones wait for a quorum that has gone
                child.kill()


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
        "--nodes",
        type=int,
        default=1,
        metavar="N",
        help="clients use the N ports from --port on, and controllers the next N (default: 1)",
    )
    parser.add_argument(
        "--node", type=int, metavar="K", help="run only this one of --nodes, counted from 1"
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
    if args.nodes < 1 or (args.nodes > 1 and not 0 < args.port <= 65536 - 2 * args.nodes):
        parser.error("--nodes must be at least 1, with two ports for each from --port on")
    if args.node is not None and not 1 <= args.node <= args.nodes:
        parser.error("--node must be between 1 and --nodes")
    if "," in str(data):
        parser.error(f"Kafka cannot use a folder with a comma in its path: {data}")

    if args.nodes > 1 and not args.node:
        run_cluster(args.nodes)
    else:
        run_node(data, args.port, args.nodes, args.node or 1, dict(args.set))


if __name__ == "__main__":
    # Before Java takes over, SIGTERM unwinds as Ctrl-C does and removes a partial download.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        fail(str(error))
