"""The commands that look at a model: `explain`, `inspect` and `export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..settings.groups import Connection, Location
from ..settings.loading import Configuration
from .command import AsJson, command, model_of, summarise


@command(Location, Connection)
def explain(
    config: Configuration,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A post, in quotes.")],
    as_json: AsJson = False,
) -> None:
    """Show what drove a text's label, word by word."""
    from stream_nb.internals import describe

    from ..events.fields import well_formed
    from ..model.learner import Learner
    from ..programs.inputs import newest_snapshot

    explanation = Learner.restore(newest_snapshot(config, model_of(config))).model.explain(
        well_formed(text)
    )
    if as_json:
        answer = {"label": explanation.label, "probabilities": explanation.probabilities}
        print(json.dumps(answer | describe(explanation), indent=2))
    else:
        from .views import show_explanation

        show_explanation(explanation)


@command(Location, Connection)
def inspect(
    config: Configuration,
    as_json: AsJson = False,
    top: Annotated[int, typer.Option(min=0, help="Telling words to show for each class.")] = 10,
) -> None:
    """Show a model's classes, most telling words, positions and snapshots."""
    from ..model.contents import overview
    from ..programs.inputs import newest_snapshot

    model = model_of(config)
    snapshot = newest_snapshot(config, model)
    report = overview(snapshot, Path(model), top)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        from ..model.checkpoint import Checkpoint
        from .views import show_overview

        show_overview(report, Checkpoint.of(snapshot).positions)


@command(Location, Connection)
def export(
    config: Configuration,
    to: Annotated[str, typer.Option(metavar="FILE", help="A CSV file, or -.")] = "-",
) -> None:
    """Write the counts as CSV: a row for each feature, a column for each class."""
    from ..model.contents import write_counts
    from ..programs.inputs import newest_snapshot

    state = newest_snapshot(config, model_of(config)).state
    with open(1 if to == "-" else to, "w", encoding="utf-8", newline="", closefd=to != "-") as file:
        rows = write_counts(state, file)
    summarise(f"Exported {rows:,} features in {len(state.all_labels())} classes.")
