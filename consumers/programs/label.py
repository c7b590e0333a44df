"""`label` and `run`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import structs

from ..daemons.follower import Follower
from ..daemons.labeller import Labeller
from ..daemons.outputs import Observer, Recorder
from ..daemons.process import Process
from ..daemons.threads import alongside
from ..daemons.trainer import Trainer
from ..errors import CommandError
from ..settings.groups import Labelling, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address, parse_address
from ..streams.opening import OpenStreams
from .archiving import archiving
from .inputs import open_snapshots, open_streams
from .labelling import Labellers
from .serving import serving
from .tail import TrainingTail
from .train import open_trainer, open_training

log = logging.getLogger("stream_nb")


def label(config: Configuration, process: Process, posts: Sequence[Address], model: str) -> None:
    training = _training_stream(config)
    if training and not training.replayable:
        raise CommandError("--training must be a file or topic: each snapshot rereads its end.")
    with open_streams(config, process) as streams:
        tail = (
            TrainingTail(config, process, streams, training, _is_live(config, posts))
            if training
            else None
        )
        follower = Follower(
            open_snapshots(streams, model),
            tail.open if tail else None,
            process.model,
            process.stop,
            process.health,
            process.counters,
        )
        _label_beside(follower.run, "follower", config, process, streams, posts)


def run(config: Configuration, process: Process, posts: Sequence[Address], model: str) -> Trainer:
    training = _training_stream(config)
    if not (training and training.replayable):
        raise CommandError("Name the file or topic of training events with --training.")
    # --group and --until-end are about the posts. Training goes on for as long as they come.
    as_trainer = config.without(Streaming).overridden(follow=_is_live(config, posts))
    with open_streams(config, process) as streams:
        trainer = open_trainer(config, process, streams, model, [training])
        _create_if_missing(training)
        events = open_training(as_trainer, process, streams, trainer, training)
        _label_beside(lambda: trainer.run(events), "trainer", config, process, streams, posts)
    return trainer


def _label_beside(
    keep_model: Callable[[], None],
    name: str,
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    posts: Sequence[Address],
) -> None:
    """Label, archive and serve, while a thread of this `name` keeps the model up to date."""
    training, observers = _training_stream(config), list[Observer]()
    with archiving(config, process, streams, training, _is_live(config, posts)) as monitor:
        recorders = [monitor.recorder] if monitor else []
        labellers = Labellers(config, process, streams, posts, observers, recorders)
        with (
            serving(config, process, training, observers, monitor=monitor),
            alongside(keep_model, name, process.stop, process.health),
        ):
            labellers.run()


def open_labeller(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    posts: Address,
    observers: list[Observer],
    recorders: Sequence[Recorder] = (),
) -> Labeller:
    """For a caller that steps it."""
    return Labellers(config, process, streams, [posts], observers, recorders).open[0]


def _training_stream(config: Configuration) -> Address | None:
    training = config.get(Labelling).training
    return parse_address(training) if training else None


def _create_if_missing(training: Address) -> None:
    """A new project has no labels yet. They will come from the page, or from another program."""
    if isinstance(path := training.identity, Path) and not path.exists():
        if not path.parent.is_dir():
            raise CommandError(f"Cannot create {training}: its folder does not exist.")
        separator = {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower())
        path.write_text(separator.join(["id", "text", "label", "forget\n"]) if separator else "")
        log.info("Created %s, for the training events to come.", training)


def _is_live(config: Configuration, posts: Sequence[Address]) -> bool:
    """Whether posts may come for long enough that new training events should be followed."""
    streaming = structs.replace(config.get(Streaming), until_end=False)
    return any(not each.replayable or each.is_endless(streaming) for each in posts)
