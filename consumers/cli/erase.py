"""The `erase` command."""

from typing import Annotated

import typer

from ..settings.groups import Archiving, Connection, Location, Reading
from ..settings.loading import Configuration
from .command import command, model_of, summarise


@command(
    Location, Archiving, Reading, Connection, omit=("label_field", "time_field", "max_rejected")
)
def erase(
    config: Configuration,
    posts: Annotated[
        str, typer.Argument(metavar="POSTS", help="A file of the posts, with their ids and texts.")
    ],
) -> None:
    """Remove posts for good from snapshots, archive and dead letters. Stop the trainer first."""
    from ..programs import erase as program

    for line in program.erase(config, posts, model_of(config)):
        summarise(line)
