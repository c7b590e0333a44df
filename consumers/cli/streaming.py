"""The commands that read a stream: demo, train, label, run and feed."""

import functools
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import logs
from ..configuration import Configuration
from ..errors import CommandError
from ..settings import (
    Connection,
    Labelling,
    Location,
    Logging,
    Method,
    Reading,
    Rules,
    Scaling,
    Serving,
    Streaming,
    Training,
)
from .app import (
    Source,
    Sources,
    command,
    guarded,
    model_of,
    source_of,
    sources_of,
    summarise,
    switch,
)

if TYPE_CHECKING:
    from ..programs import Program
    from ..streams import Sink
    from ..trainer import Trainer

Forget = Annotated[bool, switch("--forget", help="Remove these examples from the model.")]


@command(Reading, Method, Serving)
def demo(
    config: Configuration,
    source: Annotated[
        str | None, typer.Argument(metavar="FILE", show_default=False, help="Labelled posts.")
    ] = None,
    folder: Annotated[
        Path, typer.Option("--model", metavar="DIR", help="The demo's folder, emptied each run.")
    ] = Path("demo-model"),
    watch: Annotated[bool, switch("--watch", help="Replay slowly, in the browser.")] = False,
    rate: Annotated[
        float, typer.Option(min=0.01, metavar="N", help="Posts a second, with --watch.")
    ] = 3,
) -> None:
    """See the trainer and labeller at work, on a bundled sample or your own file."""
    from .. import demo as replayer
    from .progress import execute
    from .views import DemoView

    config = config.without(Labelling, Training, Streaming)
    if watch and not config.get(Serving).http:
        config = config.overridden(http="127.0.0.1:0")

    def work(program: "Program") -> None:
        status = program.status
        examples = replayer.load(config, source or replayer.SAMPLE, status)
        view = DemoView(source, examples)
        status.replay = Path(source).name if source else "a model-written, model-labelled sample"
        pace, show = (rate, lambda *_: None) if watch else (None, view.show_round)
        view.finish(replayer.replay(config, examples, folder, status, pace, show))

    summarise(execute(config, work, bar=False) + ".")


@command(Location, Reading, Streaming, Rules, Training, Method, Connection, Serving)
def train(config: Configuration, sources: Sources = None, forget: Forget = False) -> None:
    """Learn from labelled events, and write snapshots. Goes on where it left off."""
    from .progress import execute

    addresses, model, trainers = sources_of(config, sources), model_of(config), []
    done = execute(config, lambda program: trainers.append(program.train(addresses, model, forget)))
    summarise(f"{done}{_stored(trainers)}.")


@command(
    Location,
    Labelling,
    Scaling,
    Reading,
    Streaming,
    Connection,
    Serving,
    omit=("label_field", "time_field"),
)
def label(config: Configuration, source: Source = None) -> None:
    """Label posts with the newest snapshot, taking up newer ones as they appear."""
    from ..streams import topic_of

    address, workers = source_of(config, source), config.get(Scaling).workers
    if workers == 1:
        _label(config, address)
        return
    from ..workers import run_workers

    if not (topic_of(address) and topic_of(config.get(Labelling).to)):
        raise CommandError("--workers shares out partitions, so it works from a topic to a topic.")
    run_workers(workers, functools.partial(_worker, config, address))


def _label(config: Configuration, address: str, bar: bool = True) -> None:
    from .progress import execute

    model = model_of(config)
    summarise(
        execute(config, lambda program: program.label(address, model), bar and _bar(config)) + "."
    )


def _worker(config: Configuration, address: str, number: int) -> None:
    logs.configure(config.get(Logging))
    host, colon, port = (config.get(Serving).http or "").rpartition(":")
    if port.isdecimal() and int(port):  # each worker serves on the next port
        config = config.overridden(http=f"{host}{colon}{int(port) + number}")
    guarded(lambda: _label(config, address, bar=False))


@command(Location, Labelling, Reading, Streaming, Rules, Training, Method, Connection, Serving)
def run(config: Configuration, source: Source = None) -> None:
    """Label the posts of SOURCE and learn from --training, in one process."""
    from .progress import execute

    address, model, trainers = source_of(config, source), model_of(config), []
    done = execute(
        config, lambda program: trainers.append(program.run(address, model)), _bar(config)
    )
    summarise(f"{done}{_stored(trainers)}.")


@command(Reading, Streaming, Connection, omit=("until_end", "group"))
def feed(
    config: Configuration,
    sources: Sources = None,
    to: Annotated[
        str, typer.Option(metavar="SINK", help="A topic, a file to append to, or -.")
    ] = "-",
    forget: Forget = False,
    labels: Annotated[bool, switch(help="Without them, the events are posts to label.")] = True,
    rate: Annotated[
        float | None, typer.Option(min=0.01, metavar="N", help="Events a second.")
    ] = None,
) -> None:
    """Publish a file as events, keyed by id."""
    from ..feed import feed as publish
    from ..files.examples import ExampleFile
    from ..parser import Classes, Parser
    from .progress import execute

    addresses = sources_of(config, sources)

    def work(program: "Program") -> None:
        for address in addresses:
            program.reserve(address)
        sink: Sink = program.sink(to)
        if Path(to).is_file() and Path(to).stat().st_size:
            sink = ExampleFile(to, Reading())
        parser = Parser(config.get(Reading), Classes(Rules()), forget, optional_labels=True)
        for address in addresses:
            intake = program.intake(address, parser, labelled=None if labels else False)
            publish(intake, sink, program.status, labels, rate)

    summarise(
        f"{execute(config, work, bar=to != '-')}, to {'standard output' if to == '-' else to}."
    )


def _bar(config: Configuration) -> bool:
    """A bar would garble labels that go to the same terminal, or posts typed into it."""
    return not (config.get(Labelling).to == "-" and sys.stdout.isatty())


def _stored(trainers: list["Trainer"]) -> str:
    for trainer in trainers:
        examples = trainer.learner.model.class_counts
        place = os.fspath(trainer.last_path or trainer.folder.path)
        return f"; {place} holds {examples.total():,} examples in {len(examples)} classes"
    return ""
