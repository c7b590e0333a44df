"""The `topics` command."""

from typing import Annotated

import typer

from ..settings.groups import Connection
from ..settings.loading import Configuration
from .command import command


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
    from ..daemons.process import Process
    from ..programs.inputs import open_streams
    from ..streams.kafka import topics as creation

    network = open_streams(config, Process()).network
    for topic, its_role in creation.plan(addresses, prefix, role):
        outcome = creation.create(topic.cluster(network), topic, its_role, count, replicas or -1)
        print(f"{topic}: {outcome}")
