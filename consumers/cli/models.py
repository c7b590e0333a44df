"""The commands that make a new generation by hand: `merge` and `rollback`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ..errors import CommandError
from ..settings.groups import Connection, Location
from ..settings.loading import Configuration
from .command import command, model_of, summarise


@command(Location, Connection)
def merge(
    config: Configuration,
    parts: Annotated[list[str], typer.Argument(metavar="DIR", help="The models' folders.")],
) -> None:
    """Add up models that read different partitions or files, into a new --model."""
    from ..model.merge import merge_models
    from ..model.store import FolderWriter
    from ..programs.inputs import newest_snapshot

    snapshots = [(part, newest_snapshot(config, part)) for part in parts]
    with closing(FolderWriter(model_of(config))) as folder:
        examples = merge_models(snapshots, folder).model.class_counts.total()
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
    from ..model.rollback import roll_back
    from ..model.store import FolderWriter

    model = model_of(config)
    if not Path(model).is_dir():
        raise CommandError(f"{model} is not a trainer's folder.")
    with closing(FolderWriter(model)) as folder:
        number, skipped, learner = roll_back(folder, to)
    summarise(
        f"Generation {learner.name} has the counts of generation {number}; "
        f"the {skipped:,} messages read since then are skipped."
    )
