"""Idle connections to --http are capped and timed out."""

import resource
import socket
from contextlib import ExitStack
from types import SimpleNamespace

from serving import Site
from stream_nb_consumers.web.connections import IDLE_TIMEOUT, Connections
from support import learned, sample_events, until, write_lines


def connect(connections, closed, *clients):
    for client in clients:
        connections.opened(client, SimpleNamespace(abort=lambda c=client: closed.append(c)))


def test_at_the_cap_the_longest_idle_goes_and_never_one_that_waits_for_its_answer():
    connections, closed = Connections(3), []
    connect(connections, closed, "busy", "answered", "silent")
    connections.mark_busy("busy")
    connections.mark_idle("answered")
    connect(connections, closed, "probe", "next")
    assert closed == ["silent", "answered"]


def test_an_idle_connection_times_out():
    now, closed = 0, []
    connections = Connections(10, lambda: now)
    connect(connections, closed, "old", "busy", "left")
    connections.mark_busy("busy")
    connections.closed("left")
    now = IDLE_TIMEOUT - 1
    connect(connections, closed, "young")
    connections.close_expired()
    assert closed == []
    now = IDLE_TIMEOUT
    connections.close_expired()
    assert closed == ["old"]


def test_more_idle_connections_than_files_leave_the_trainer_and_its_probes_at_work(spawn, tmp_path):
    training = write_lines(tmp_path / "training.jsonl", sample_events(50))
    options = ["--follow", "--model", "model", "--http", 0, "--snapshot-every", 0.1]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    starts = [
        b"",
        b"GET /heal",
        b"POST /api/predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        b"Content-Length: 99\r\n\r\n{",
    ]
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))  # the trainer inherits it
        daemon = spawn("train", training, *options)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
        site = Site(daemon).ready()
        log = daemon.log
        for number in range(1100):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            client.sendall(starts[number % 3])
        assert site.request("/readyz").code == 200
        write_lines(training, sample_events(60)[50:], "a")
        until(lambda: learned(tmp_path / "model") == 60)
        assert daemon.log == log
        daemon.stop()
    assert "Traceback" not in daemon.log
