"""The commands that change a model or a cluster by hand: merge, rollback and topics."""

from contextlib import closing
from typing import Annotated

import typer

from ..configuration import Configuration
from ..errors import CommandError
from ..settings import Connection, Location, Training
from .app import command, model_of, summarise
from .reports import newest


@command(Location, Connection)
def merge(
    config: Configuration,
    parts: Annotated[list[str], typer.Argument(metavar="DIR", help="The models' folders.")],
) -> None:
    """Add up models that read different partitions or files, into a new --model."""
    from .. import history
    from ..store import FolderWriter

    snapshots = [(part, newest(config, part)) for part in parts]
    with closing(FolderWriter(model_of(config), config.get(Training))) as folder:
        examples = history.merge(snapshots, folder).model.class_counts.total()
    summarise(f"Merged {len(parts)} models into {folder.path}, which holds {examples:,} examples.")


@command(Location)
def rollback(
    config: Configuration,
    to: Annotated[
        int | None,
        typer.Option(
            metavar="GENERATION", help="As `inspect` lists them; by default the previous."
        ),
    ] = None,
) -> None:
    """Return to an earlier snapshot, skipping the events read since. Stop the trainer first."""
    from pathlib import Path

    from .. import history
    from ..store import FolderWriter

    model = model_of(config)
    if not Path(model).is_dir():
        raise CommandError(f"{model} is not a trainer's folder.")
    with closing(FolderWriter(model, config.get(Training))) as folder:
        number, skipped, learner = history.rollback(folder, to)
    summarise(
        f"Generation {learner.name} has the counts of generation {number}; "
        f"the {skipped:,} messages read since then are skipped."
    )


@command(Connection)
def topics(
    config: Configuration,
    addresses: Annotated[
        list[str], typer.Argument(metavar="ADDRESS", help="kafka://host:port, or a topic there.")
    ],
    count: Annotated[
        int, typer.Option("--partitions", min=1, help="Partitions of each topic.")
    ] = 3,
    replicas: Annotated[
        int | None, typer.Option(min=1, help="Copies of each; by default the broker decides.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="Put this before the usual names.")] = "",
    role: Annotated[
        str | None, typer.Option(help="For a named topic: training, snapshots or stream.")
    ] = None,
) -> None:
    """Create topics with the right settings.

    Without a topic's name: training, tweets, labelled, review, dead-letters and snapshots.
    """
    from ..kafka import topics as creation
    from ..kafka.cluster import Cluster
    from ..status import Status

    for topic, its_role in creation.plan(addresses, prefix, role):
        cluster = Cluster(topic.servers, config.get(Connection), Status())
        print(f"{topic}: {creation.create(cluster, topic, its_role, count, replicas or -1)}")
