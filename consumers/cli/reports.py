"""The commands that look at a model: evaluate, explain, inspect and export."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..configuration import Configuration
from ..errors import CommandError
from ..settings import Connection, Location, Method, Reading, Rules
from .app import AsJson, Source, command, model_of, source_of, summarise

if TYPE_CHECKING:
    from stream_nb._snapshot import Snapshot

    from ..programs import Program

log = logging.getLogger("stream_nb")


def newest(config: Configuration, model: str) -> "Snapshot":
    from ..programs import Program
    from ..status import Status

    with Program(config, Status()) as program:
        snapshot = program.snapshots(model).newer()
    if snapshot is None:
        raise CommandError(f"There is no snapshot in {model}. Make one with: stream-nb train")
    return snapshot


@command(Location, Reading, Rules, Method, Connection)
def evaluate(
    config: Configuration,
    source: Source = None,
    as_json: AsJson = False,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Draw the learning curve and reliability, as PNG or SVG."
        ),
    ] = None,
) -> None:
    """Predict each event and then learn it; or, with --model, score that model as it is."""
    from .. import scoring
    from ..resume import resume
    from . import plots
    from .progress import execute

    address, model = source_of(config, source), config.get(Location).model
    if plot:
        plots.check(plot)
    snapshot = newest(config, model) if model else None
    learner, _ = resume(snapshot, config.get(Method), config.get(Reading), config.get(Rules))
    report: dict[str, Any] = {}

    def work(program: "Program") -> None:
        score = scoring.held_out if model else scoring.predict_then_learn
        intake = program.intake(address, learner.parser(), labelled=True)
        report.update(score(intake, learner, program.status))

    done = execute(config, work)
    if not report["examples"]:
        raise CommandError(f"There are no labelled examples in {address}.")
    if report["sorted_by_label"]:
        log.warning(
            "%s is sorted by label, which makes predict-then-learn figures meaningless. Shuffle "
            "it, or score a trained --model on held-out data. Training on it is fine.", address,
        )  # fmt: skip
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        from .views import show_evaluation

        show_evaluation(report)
    if plot:
        plots.draw(report, plot)
    summarise(f"{done}; accuracy {report['accuracy']:.1%}.")


@command(Location, Connection)
def explain(
    config: Configuration,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A post, in quotes.")],
    as_json: AsJson = False,
) -> None:
    """Show what drove a text's label, word by word."""
    from ..fields import well_formed
    from ..labeller import describe
    from ..learner import Learner

    explanation = Learner.restore(newest(config, model_of(config))).model.explain(well_formed(text))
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
    from ..contents import overview

    model = model_of(config)
    report = overview(newest(config, model), Path(model), top)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        from .views import show_overview

        show_overview(report)


@command(Location, Connection)
def export(
    config: Configuration,
    to: Annotated[str, typer.Option(metavar="FILE", help="A CSV file, or -.")] = "-",
) -> None:
    """Write the counts as CSV: a row for each feature, a column for each class."""
    from ..contents import write_counts

    state = newest(config, model_of(config)).state
    with open(1 if to == "-" else to, "w", encoding="utf-8", newline="", closefd=to != "-") as file:
        write_counts(state, file)
    summarise(f"Exported {len(state.counts):,} features in {len(state.labels)} classes.")
