"""The commands that label posts: `label` and `run`."""

import functools
import sys
from typing import TYPE_CHECKING

from ..daemons import logs
from ..errors import CommandError
from ..settings.groups import (
    Archiving,
    Connection,
    Labelling,
    Location,
    Logging,
    Method,
    Monitoring,
    Reading,
    Rules,
    Scaling,
    Selection,
    Serving,
    Streaming,
    Training,
)
from ..settings.loading import Configuration
from .command import (
    Sources,
    command,
    model_of,
    sources_of,
    summarise,
)
from .errors import guarded

if TYPE_CHECKING:
    from ..streams.addresses import Address


@command(
    Location,
    Labelling,
    Scaling,
    Reading,
    Selection,
    Streaming,
    Connection,
    Archiving,
    Monitoring,
    Serving,
    omit=("label_field",),
)
def label(config: Configuration, sources: Sources = None) -> None:
    """Label posts with the newest snapshot, taking up newer ones as they appear."""
    posts, workers = _posts(config, sources), config.get(Scaling).workers
    if workers == 1:
        _label(config, posts, _wants_bar(config))
        return
    from ..daemons.workers import run_workers
    from ..programs.outputs import destination, topic_of
    from ..streams.kafka.address import TopicAddress

    ends = *posts, topic_of(destination(config.get(Labelling)))
    if not all(isinstance(address, TopicAddress) for address in ends):
        raise CommandError("--workers shares out partitions, so it works from a topic to a topic.")
    run_workers(workers, functools.partial(_worker, config, posts))


def _label(config: Configuration, posts: list["Address"], bar: bool) -> None:
    from ..programs import label as program
    from .progress import execute

    model = model_of(config)
    done, _ = execute(config, lambda process: program.label(config, process, posts, model), bar)
    summarise(f"{done}.")


def _worker(config: Configuration, posts: list["Address"], number: int) -> None:
    logs.configure(config.get(Logging))
    host, colon, port = (config.get(Serving).http or "").rpartition(":")
    if port.isdecimal() and int(port):  # each worker serves on the next port
        config = config.overridden(http=f"{host}{colon}{int(port) + number}")
    guarded(lambda: _label(config, posts, bar=False))


@command(
    Location,
    Labelling,
    Reading,
    Selection,
    Streaming,
    Rules,
    Training,
    Method,
    Connection,
    Archiving,
    Monitoring,
    Serving,
)
def run(config: Configuration, sources: Sources = None) -> None:
    """Label the posts of SOURCE and learn from --training, in one process."""
    from ..programs import label as program
    from .progress import execute, holdings

    posts, model = _posts(config, sources), model_of(config)
    done, trainer = execute(
        config, lambda process: program.run(config, process, posts, model), _wants_bar(config)
    )
    summarise(f"{done}{holdings(trainer)}.")


def _posts(config: Configuration, given: list[str] | None) -> list["Address"]:
    from ..streams.addresses import parse_address

    return list(map(parse_address, sources_of(config, given)))


def _wants_bar(config: Configuration) -> bool:
    """A bar would garble labels that go to the same terminal, or posts typed into it."""
    return not (config.get(Labelling).to == "-" and sys.stdout.isatty())
