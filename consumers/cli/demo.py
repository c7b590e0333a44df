"""The `demo` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..settings.groups import Labelling, Method, Reading, Serving, Streaming, Training
from ..settings.loading import Configuration
from .command import command, summarise, switch

if TYPE_CHECKING:
    from ..daemons.process import Process


@command(Reading, Method, Serving)
def demo(
    config: Configuration,
    source: Annotated[
        str | None, typer.Argument(metavar="FILE", show_default=False, help="Labelled posts.")
    ] = None,
    folder: Annotated[
        Path, typer.Option("--model", metavar="DIR", help="The demo's folder, emptied each run.")
    ] = Path("demo-model"),
    watch: Annotated[bool, switch("--watch", help="Replay slowly, in the browser.")] = False,
    rate: Annotated[
        float, typer.Option(min=0.01, metavar="N", help="Posts a second, with --watch.")
    ] = 3,
) -> None:
    """See the trainer and labeller at work, on a bundled sample or your own file."""
    from ..programs import demo as program
    from .demo_view import DemoView
    from .progress import execute

    config = config.without(Labelling, Training, Streaming)
    if watch and not config.get(Serving).http:
        config = config.overridden(http="127.0.0.1:0")

    def work(process: "Process") -> None:
        examples = program.load(config, source or program.SAMPLE, process)
        view = DemoView(source, examples)
        pace, show = (rate, lambda *_: None) if watch else (None, view.show_round)
        view.finish(program.replay(config, examples, source, folder, process, pace, show))

    done, _ = execute(config, work, bar=False)
    summarise(f"{done}.")
