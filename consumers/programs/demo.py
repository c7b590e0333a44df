"""The demo: a real trainer and labeller, on files that it appends to as if posts were arriving."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from importlib import resources
from pathlib import Path

from ..daemons.outputs import Observer
from ..daemons.process import Process
from ..daemons.trainer import Trainer
from ..errors import CommandError
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.shapes import Answer, Example
from ..model.store import FolderWriter
from ..settings.groups import Archiving, Monitoring, Reading, Rules, Training
from ..settings.loading import Configuration
from ..streams.addresses import parse_address
from ..streams.files.address import FileAddress
from ..streams.options import WriteOptions
from ..web.replay import Replay
from .archiving import archiving
from .inputs import open_once, open_streams
from .label import open_labeller
from .serving import serving
from .train import open_trainer, open_training

log = logging.getLogger("stream_nb")

SAMPLE = str(resources.files("stream_nb_consumers") / "sample.jsonl")
MOST_EXAMPLES = 100_000  # of a user's file; `train` has no such limit

_ROUNDS = 12
_HEAD_START = 0.15  # the share of a watched replay that is learned before it starts
_TRAINING, _POSTS, _LABELLED = "demo-training.jsonl", "demo-posts.jsonl", "demo-labelled.jsonl"
_ARCHIVE = "demo-archive.db"

Round = Callable[[list[Example], list[Answer]], None]


def load(config: Configuration, address: str, process: Process) -> list[Example]:
    examples: list[Example] = []
    with open_streams(config, process) as streams:
        parser = Parser(config.get(Reading), Classes(config.get(Rules)))
        reader = open_once(config, process, streams, parse_address(address), parser, True)
        while not (reader.finished or process.stop.is_set()) and len(examples) < MOST_EXAMPLES:
            events = reader.read(0.1)
            rows = zip(events.texts, events.ids, events.labels, events.forgets, strict=True)
            examples += [Example(text, id, label) for text, id, label, forget in rows if not forget]
    if not examples:
        raise CommandError(f"There are no labelled posts in {address}.")
    for number, example in enumerate(examples, 1):
        example.id = example.id or str(number)
    return examples[:MOST_EXAMPLES]


def replay(
    config: Configuration,
    examples: list[Example],
    source: str | None,
    folder: Path,
    process: Process,
    rate: float | None,
    on_round: Round,
) -> Trainer:
    """Label each post, then learn it. With a `rate`, go on serving until a stop is asked for.

    The `source` of the examples is None for the bundled sample.
    """
    _clear(folder)
    training, posts = FileAddress(str(folder / _TRAINING)), FileAddress(str(folder / _POSTS))
    config = config.without(Reading, Archiving, Monitoring).overridden(
        follow=True, to=str(folder / _LABELLED), training=str(training)
    )
    if rate:
        config = config.overridden(archive=str(folder / _ARCHIVE))
    origin = Path(source).name if source else "a model-written, model-labelled sample"
    shown = Replay(origin, {str(example.id): str(example.label) for example in examples})
    with ExitStack() as stack:
        streams = stack.enter_context(open_streams(config, process))
        training_sink, post_sink = (streams.sink(to, WriteOptions()) for to in (training, posts))
        trainer = open_trainer(config, process, streams, str(folder))
        events = open_training(config, process, streams, trainer, training)
        answers: list[Answer] = []
        observers: list[Observer] = [lambda _, batch: answers.extend(batch)]
        monitor = stack.enter_context(archiving(config, process, streams, training))
        recorders = [monitor.recorder] if monitor else []
        labeller = open_labeller(config, process, streams, posts, observers, recorders)
        if monitor and rate and not source:
            from .demo_past import make_up_past

            log.info("Making up a week of traffic from the same posts, to have a past to browse.")
            shown.made_up_until = time.time()
            make_up_past(monitor.archive, examples, shown.made_up_until)

        def drain(step: Callable[[], bool]) -> None:
            while step() and not process.stop.is_set():
                pass

        def learn(part: list[Example]) -> None:
            training_sink.write(part)
            drain(lambda: trainer.step(events, 0))

        def idle_until(moment: float) -> None:
            """Labels from the page arrive meanwhile, and the labeller keeps its archive fresh."""
            while (left := moment - time.monotonic()) > 0 and not process.stop.is_set():
                trainer.step(events, min(left, 0.1))
                labeller.step(0)

        start = min(int(len(examples) * _HEAD_START), 1000) if rate else 0
        size = 1 if rate else -(-len(examples) // _ROUNDS)
        learn(examples[:start])
        process.counters.training.recent.clear()  # the page scores only the posts that it shows
        with serving(config, process, training, observers, shown, monitor=monitor):
            for at in range(start, len(examples), size):
                part, began = examples[at : at + size], time.monotonic()
                answers.clear()
                post_sink.write([Example(example.text, example.id) for example in part])
                drain(lambda: labeller.step(0))
                learn(part)
                on_round(part, answers)
                if rate:
                    idle_until(began + 1 / rate)
                if process.stop.is_set():
                    break
            if rate and not process.stop.is_set():
                shown.over = True
                log.info("The replay is over. The page stays up until you press Ctrl-C.")
                idle_until(math.inf)
        trainer.finish()
    return trainer


def _clear(folder: Path) -> None:
    """Start afresh, but only in a folder that an earlier demo made."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _TRAINING).exists():
        raise CommandError(f"{folder} holds files that are not the demo's; choose another --model.")
    with closing(FolderWriter(str(folder), Training())):
        for path in [*folder.glob("snapshot-*.zip"), *folder.glob("demo-*")]:
            path.unlink()
    (folder / _TRAINING).touch()
    (folder / _POSTS).touch()
