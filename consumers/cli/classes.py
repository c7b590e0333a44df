"""The `classes` command."""

import json
import shlex
from typing import Annotated

import typer

from ..settings.groups import Connection, Location
from ..settings.loading import Configuration
from .command import AsJson, command, model_of, summarise


@command(Location, Connection)
def classes(
    config: Configuration,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Rename a class. If NEW exists, the two are merged."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Remove a class, and pass over its later events."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a model's classes; or rename, merge and drop them, also while the trainer runs."""
    from ..model.contents import class_list
    from ..model.learner import Learner
    from ..programs.classes import change_classes
    from ..programs.inputs import newest_snapshot

    model = model_of(config)
    if rename or drop:
        before, learner = change_classes(model, rename or [], drop or [])
        summarise(
            f"Generation {learner.checkpoint.generation} has the change. To undo it, and skip any "
            f"events since: stream-nb rollback --model {shlex.quote(model)} --to {before}"
        )
    else:
        learner = Learner.restore(newest_snapshot(config, model))
    if as_json:
        print(json.dumps(class_list(learner), indent=2))
    else:
        from .views import show_classes

        show_classes(class_list(learner))
