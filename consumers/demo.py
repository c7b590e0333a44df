"""The demo: a real trainer and labeller, on files that it appends to as if posts were arriving."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from importlib import resources
from pathlib import Path

from .configuration import Configuration
from .errors import CommandError
from .messages import Answer, Example
from .parser import Classes, Parser
from .programs import Program
from .settings import Reading, Rules, Streaming, Training
from .status import Status
from .store import FolderWriter
from .trainer import Trainer

log = logging.getLogger("stream_nb")

SAMPLE = str(resources.files(__package__) / "sample.jsonl")
MOST_EXAMPLES = 100_000  # of a user's file; `train` has no such limit

_ROUNDS = 12
_HEAD_START = 0.15  # the share of a watched replay that is learned before it starts
_TRAINING, _POSTS, _LABELLED = "demo-training.jsonl", "demo-posts.jsonl", "demo-labelled.jsonl"

Round = Callable[[list[Example], list[Answer]], None]


def load(config: Configuration, address: str, status: Status) -> list[Example]:
    examples: list[Example] = []
    with Program(config, status) as program:
        parser = Parser(config.get(Reading), Classes(config.get(Rules)))
        intake = program.intake(address, parser, labelled=True)
        while not (intake.finished or status.stop.is_set()) and len(examples) < MOST_EXAMPLES:
            events = intake.read(0.1)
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
    folder: Path,
    status: Status,
    rate: float | None,
    on_round: Round,
) -> Trainer:
    """Label each post, then learn it. With a `rate`, go on serving until a stop is asked for."""
    _clear(folder)
    training, posts = str(folder / _TRAINING), str(folder / _POSTS)
    config = config.without(Reading).overridden(
        follow=True, to=str(folder / _LABELLED), training=training
    )
    with Program(config, status) as program:
        training_sink, post_sink = program.sink(training), program.sink(posts)
        trainer = program.trainer(str(folder))
        events = program.training(trainer, training, Streaming(follow=True), False, program)
        labeller = program.labeller(posts)
        answers: list[Answer] = []
        status.observers.append(lambda _, batch: answers.extend(batch))

        def drain(step: Callable[[], bool]) -> None:
            while step() and not status.stop.is_set():
                pass

        def learn(part: list[Example]) -> None:
            training_sink.write(part)
            drain(lambda: trainer.step(events, 0))

        def idle_until(moment: float) -> None:
            """Labels from the page arrive meanwhile."""
            while (left := moment - time.monotonic()) > 0 and not status.stop.is_set():
                trainer.step(events, min(left, 0.1))

        start = min(int(len(examples) * _HEAD_START), 1000) if rate else 0
        size = 1 if rate else -(-len(examples) // _ROUNDS)
        learn(examples[:start])
        with program.serving(training):
            for at in range(start, len(examples), size):
                part, began = examples[at : at + size], time.monotonic()
                answers.clear()
                post_sink.write([Example(example.text, example.id) for example in part])
                drain(lambda: labeller.step(0))
                learn(part)
                on_round(part, answers)
                if rate:
                    idle_until(began + 1 / rate)
                if status.stop.is_set():
                    break
            if rate and not status.stop.is_set():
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
