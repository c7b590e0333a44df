"""`review` and `run` on a thread of the test's own process, which starts far quicker."""

import socket
import threading

import pytest

from serving import Site
from stream_nb_consumers.daemons.process import Process
from stream_nb_consumers.programs.label import run
from stream_nb_consumers.programs.review import review
from stream_nb_consumers.settings.loading import Configuration
from stream_nb_consumers.streams.addresses import parse_address
from support import read_lines, until, write_lines

EVENTS = [
    {"id": f"{label}{n}", "text": f"{word} {word}{n}", "label": label}
    for label, word in [("bad", "awful"), ("fine", "okay"), ("good", "lovely")]
    for n in range(10)
]


def distinct_posts(count):
    return [{"id": f"p{n}", "text": f"post{n} about{n} thing{n}"} for n in range(count)]


class Desk(Site):
    def __init__(self, folder, command, training, flags):
        self.folder, self.command, self.flags = folder, command, flags
        self.training = folder / training
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"

    def start(self):
        self.process = Process()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()
        until(self._answers)
        return self.ready()

    def stop(self):
        self.process.stop.set()
        self._thread.join(30)

    def restart(self):
        self.stop()
        return self.start()

    def label(self, post, label, code=202, **more):
        body = {"id": post.get("id"), "text": post["text"], "label": label, **more}
        return self.json("/api/labels", body, code)

    def undo(self, post, code=202, **more):
        return self.json(
            "/api/labels/undo", {"id": post.get("id"), "text": post["text"], **more}, code
        )

    def next(self, tab="a", **more):
        return self.json("/page/review/next", {"tab": tab, **more})["post"]

    def written(self):
        """The text and label of each event that was added to EVENTS."""
        events = [event for event in read_lines(self.training) if event not in EVENTS]
        return [(e["text"], None if e.get("forget") else e["label"]) for e in events]

    def settles_on(self, **counts):
        """Once the trainer has read all, the model has these true examples."""
        source = self.process.health.source("training")
        until(lambda: not source.backlog.waiting)
        until(lambda: self.process.model.learner.model.class_counts == counts, 10)

    def _work(self):
        posts, model = parse_address(str(self.folder / "posts.jsonl")), str(self.folder / "model")
        flags = {"http": str(self.port), **self.flags}
        if self.command == "review":
            training = parse_address(str(self.training))
            review(Configuration(flags, None), self.process, posts, training, model, lambda: None)
        else:
            out = str(self.folder / "out.jsonl")
            flags |= {"training": str(self.training), "follow": True, "to": out}
            run(Configuration(flags, None), self.process, [posts], model)

    def _answers(self):
        assert self._thread.is_alive()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def desk(tmp_path):
    """Starts a command on these posts. `events` of None leaves the training file as it is."""
    desks = []

    def start(command, posts, events=EVENTS, training="training.jsonl", **flags):
        write_lines(tmp_path / "posts.jsonl", posts)
        if events is not None:
            write_lines(tmp_path / training, events)
        desks.append(Desk(tmp_path, command, training, flags))
        site = desks[-1].start()
        if command == "run":
            until(lambda: site.json("/page/review"))
        return site

    yield start
    for each in desks:
        each.stop()
