"""Plain helpers for tests."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from stream_nb import TextClassifier
from stream_nb_consumers.daemons.process import Process
from stream_nb_consumers.events.classes import Classes
from stream_nb_consumers.events.parser import Parser
from stream_nb_consumers.programs.train import train as programs_train
from stream_nb_consumers.settings.groups import Reading, Rules, Streaming
from stream_nb_consumers.settings.loading import Configuration
from stream_nb_consumers.streams.addresses import parse_address
from stream_nb_consumers.streams.files.source import FileSource
from stream_nb_consumers.streams.options import ReadOptions

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
SAMPLE = ROOT / "consumers" / "sample.jsonl"
COMMAND = [sys.executable, "-m", "stream_nb_consumers"]


def train(*sources, model, forget=False, **flags):
    """`stream-nb train` in this process, which is much quicker. Returns the events' outcomes."""
    process, addresses = Process(), [parse_address(str(source)) for source in sources]
    programs_train(Configuration(flags, None), process, addresses, str(model), forget)
    return process.counters.training.outcomes


def unavailable(reason):
    """Skip a test that cannot run here; in CI that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def environment(extra=None):
    ours = {name: value for name, value in os.environ.items() if not name.startswith("STREAM_NB_")}
    return ours | (extra or {})


def until(condition, seconds=60):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


@contextlib.contextmanager
def suspended(*processes):
    """During the block the processes stand still, wherever they were."""
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def read_lines(source):
    """The complete JSON lines of a string or of a path, which need not exist yet."""
    if isinstance(source, Path):
        source = source.read_bytes().decode(errors="replace") if source.exists() else ""
    return [json.loads(line) for line in source.split("\n")[:-1]]


def write_lines(path, events, mode="w"):
    with path.open(mode) as file:
        file.writelines(json.dumps(event) + "\n" for event in events)
    return path


def read_events(path, content, labelled=True, **options):
    """Write a file, and return its (id, text, label) rows and its (line, reason) rejections."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    reading, rows, rejected = Reading(**options), [], []
    parser = Parser(reading, Classes(Rules()) if labelled else None)
    how = ReadOptions(reading, Streaming(), labelled, batch_size=100)
    with contextlib.closing(FileSource(str(path), how)) as source:
        while not source.caught_up:
            parsed = parser.parse(batch := source.read(0))
            labels = parsed.events.labels or [None] * len(parsed.events.ids)
            rows += zip(parsed.events.ids, parsed.events.texts, labels, strict=True)
            rejected += [(batch.place(at)["line"], why.reason) for at, why in parsed.rejections]
    return rows, rejected


def sample_events(count=None):
    """The bundled sample; or `count` distinct events made from it."""
    events = read_lines(SAMPLE)
    if count is None:
        return events
    return [
        {"id": str(n), "text": f"{event['text']} tag{n % 5000}", "label": event["label"]}
        for n in range(count)
        for event in [events[n % len(events)]]
    ]


def digest(model):
    """The digest of a model, or of the newest snapshot in a folder."""
    model = TextClassifier.load(model) if isinstance(model, Path) else model
    return model._counts.export().digest()


def digest_of(events, **options):
    """The digest that the library gives for these events, with no stream in between."""
    model = TextClassifier(**options)
    model.learn_many([event["text"] for event in events], [event["label"] for event in events])
    return digest(model)


def learned(folder):
    """The examples in a folder's newest snapshot; 0 while there is none."""
    try:
        return TextClassifier.load(folder).class_counts.total()
    except FileNotFoundError:
        return 0


class Daemon:
    """A running `stream-nb`, with its output and log in files."""

    def __init__(self, arguments, folder, env=None, **options):
        name = uuid.uuid4().hex[:8]
        self.output, self._log = folder / f"{name}.out", folder / f"{name}.log"
        with self.output.open("w") as output, self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *map(str, arguments)],
                **{"stdin": subprocess.DEVNULL, "stdout": output, "stderr": log} | options,
                cwd=folder,
                env=environment(env),
            )

    def __str__(self):
        arguments, code = self.process.args[len(COMMAND) :], self.process.poll()
        state = "running" if code is None else f"exit status {code}"
        return f"$ stream-nb {' '.join(arguments)}  # {state}\n{self.log[-3000:]}"

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def says(self, words, seconds=60):
        until(lambda: self.process.poll() is not None or words in self.log, seconds)
        assert words in self.log, self.log

    def wait(self, code=0, seconds=120):
        assert self.process.wait(seconds) == code, self.log
        assert "Traceback" not in self.log
        assert "Unexpected" not in self.log

    def stop(self, number=signal.SIGTERM):
        """Signal it, and insist on a clean exit within the promised 10 s."""
        self.process.send_signal(number)
        self.wait(seconds=10)

    def kill(self):
        self.process.kill()
        self.process.wait()
