"""The `evaluate` command."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import CommandError
from ..settings.groups import Connection, Location, Method, Reading, Rules, Streaming
from ..settings.loading import Configuration
from .command import AsJson, Source, command, source_of, summarise

if TYPE_CHECKING:
    from stream_nb.internals import Evaluation

    from ..daemons.process import Process

log = logging.getLogger("stream_nb")


@command(Location, Reading, Streaming, Rules, Method, Connection, omit=("follow", "group"))
def evaluate(
    config: Configuration,
    source: Source = None,
    as_json: AsJson = False,
    precision: Annotated[
        float,
        typer.Option(min=0.01, max=1, metavar="SHARE", help="Find the thresholds that reach this."),
    ] = 0.9,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Draw the learning curve and reliability, as PNG or SVG."
        ),
    ] = None,
) -> None:
    """Predict each event and then learn it; or, with --model, score that model as it is."""
    from ..model import scoring
    from ..model.resume import resume
    from ..programs.inputs import newest_snapshot, open_once, open_streams
    from ..streams.addresses import parse_address
    from . import plots
    from .progress import execute

    address, model = parse_address(source_of(config, source)), config.get(Location).model
    if plot:
        plots.check(plot)
    snapshot = newest_snapshot(config, model) if model else None
    learner, _ = resume(snapshot, config.get(Method), config.get(Rules))

    def work(process: "Process") -> "Evaluation":
        score = scoring.held_out if model else scoring.predict_then_learn
        with open_streams(config, process) as streams:
            reader = open_once(
                config,
                process,
                streams,
                address,
                learner.parser(reading=config.get(Reading)),
                labelled=True,
            )
            return score(reader, learner, process.stop, process.counters.training.outcomes)

    done, evaluation = execute(config, work)
    if not (evaluation and evaluation.examples):
        raise CommandError(f"There are no labelled examples in {address}.")
    report, thresholds = evaluation.report(), evaluation.thresholds(precision)
    report["sorted_by_label"] &= not model  # the order means nothing to a model that stays as it is
    if report["sorted_by_label"]:
        log.warning(
            "%s is sorted by label, which makes predict-then-learn figures meaningless. Shuffle "
            "it, or score a trained --model on held-out data. Training on it is fine.", address,
        )  # fmt: skip
    if as_json:
        print(json.dumps({**report, "precision": precision, "thresholds": thresholds}, indent=2))
    else:
        from .views import show_evaluation, show_thresholds

        show_evaluation(report)
        show_thresholds(thresholds, precision)
    if plot:
        plots.draw(report, plot)
    summarise(f"{done}; accuracy {report['accuracy']:.1%}.")
