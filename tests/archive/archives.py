"""What the archive's tests share."""

import itertools
import json
import random
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stream_nb_consumers.archive import Archive, Labelled
from stream_nb_consumers.archive.upkeep import Upkeep
from support import sample_events

NOW = 1_790_000_000 // 86400 * 86400 + 12 * 3600  # noon, UTC


class Clock:
    def __init__(self, now=NOW):
        self.now = now

    def __call__(self):
        return self.now


def labelled(texts, times=None, labels="negative", ids=None, source="posts", places=False):
    """A value that is no list stands for every post. Ids are the texts, unless given."""

    def column(value):
        return value if isinstance(value, list) else [value] * len(texts)

    labels = column(labels)
    return Labelled(
        [str(each) for each in ids or texts],
        texts,
        column(times),
        labels,
        column(0.8),
        [None if label else "low_confidence" for label in labels],
        [{"other": 0.2, label or "negative": 0.8} for label in labels],
        source,
        column(True) if places else None,
    )


def totals(archive):
    start, end = archive.extent()
    counts = archive.counts(start, end, 86400)
    return {label: sum(bars) for label, bars in counts.classes.items()}


def texts_of(archive, **query):
    return [post.text for post in archive.posts(most=10**6, **query).posts]


def on_disk(path):
    return b"".join(each.read_bytes() for each in path.parent.glob(f"{path.name}*"))


class Traffic:
    """Posts like the demo's, arriving in an archive that is searched as they come."""

    def __init__(self, path=None):
        self.clock, self.chance = Clock(), random.Random(0)
        self.archive = (
            Archive.open(path, clock=self.clock) if path else Archive.in_memory(self.clock)
        )
        self.upkeep = Upkeep(self.archive)
        self._pool = [(event["text"], event["label"]) for event in sample_events()[:480]]
        self._ids = itertools.count()

    def ordinary(self, count):
        return self.chance.choices(self._pool, k=count)

    def complaints(self, count, word, label="negative"):
        texts = [text for text, other in self._pool if other == label]
        return [(f"{text} {word}", label) for text in self.chance.choices(texts, k=count)]

    def arrive(self, posts, seconds=5):
        times = [self.clock.now + self.chance.uniform(0, seconds) for _ in posts]
        self.clock.now += seconds
        texts, labels = [text for text, _ in posts], [label for _, label in posts]
        self.archive.add(labelled(texts, times, labels, ids=[next(self._ids) for _ in posts]))
        self.archive.watch(self.clock.now - seconds, self.clock.now)
        self.upkeep.find_spikes()


@contextmanager
def webhook():
    """A receiver on loopback. It answers with `status`, once `open` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.open.wait()
            (server.messages if server.status == 200 else server.refused).append(body)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.refused, server.status = [], [], 200
        server.url = f"json://user:hunter2@127.0.0.1:{server.server_port}/s3cret"
        server.open = threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
