"""The command of docs/live.md, from a stand-in firehose to one notification, through a kill."""

import contextlib
import json
import random
import shutil
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

from manual import commands

import platforms
from serving import Site
from support import SAMPLE, read_lines, sample_events, until


@contextlib.contextmanager
def webhook():
    """Yields an Apprise address, and the list of the messages that reach it."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}", messages
        server.shutdown()


def test_one_notification_names_the_subject_and_all_counts_agree_after_a_kill(cli, spawn, tmp_path):
    (tmp_path / "consumers").mkdir()
    shutil.copy(SAMPLE, tmp_path / "consumers")
    output, now, pick = tmp_path / "labelled.jsonl", time.time(), random.Random(1).choice
    usual = sample_events()[:450]
    complaints = [event["text"] for event in usual if event["label"] == "negative"]
    with platforms.Bluesky() as firehose, webhook() as (receiver, messages):
        heading, firehose.repeat = "From a stand-in firehose to an alert", 20
        (command,) = commands(
            "live.md", heading, tmp_path, FIREHOSE=firehose.address_v2, RECEIVER=receiver
        )
        command[command.index("8000")] = "0"

        def post_usual(count):
            return [firehose.post(pick(usual)["text"]) for _ in range(count)]

        first = spawn(*command)
        firehose.wait_for_client()
        ids = []
        for ago in range(3 * 3600, 0, -5):  # three hours of a post in 20 s, ending in a burst
            if ago % 20 == 0:
                ids.append(firehose.post(pick(usual)["text"], at=now - ago))
            elif ago < 300:
                ids.append(firehose.post(f"salmonella! {pick(complaints)}", at=now - ago))
        firehose.post("comida fría", lang="es")
        until(lambda: messages)
        firehose.drop()
        ids += post_usual(5)
        until(lambda: len(read_lines(output)) >= len(ids))
        first.kill()
        ids += post_usual(5)

        site = Site(spawn(*command))
        until(lambda: len(read_lines(output)) >= len(ids))
        start = int(now // 3600 - 4) * 3600
        trends = f"/page/trends?start={start}&end={start + 6 * 3600}&step=3600"
        until(lambda: sum(site.json(trends)["totals"]) >= len(ids))
        page = site.json(trends)
        site.daemon.stop()

    answers = read_lines(output)
    assert [answer["id"] for answer in answers] == ids
    written = Counter(answer["label"] for answer in answers)
    report = json.loads(cli("report", "--archive", "posts.db", "--json").stdout)
    assert sum((Counter(period["counts"]) for period in report["periods"]), Counter()) == written
    assert {label: sum(bars) for label, bars in page["classes"].items()} == written
    (message,), (spike,) = messages, report["spikes"]
    assert "negative: salmonella" in message["title"]
    assert (spike["label"], spike["words"][0]) == ("negative", "salmonella")
