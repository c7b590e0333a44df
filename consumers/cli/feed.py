"""The `feed` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..settings.groups import Archiving, Connection, Reading, Selection, Streaming
from ..settings.loading import Configuration
from .command import Forget, Sources, command, sources_of, summarise, switch

if TYPE_CHECKING:
    from ..daemons.process import Process


@command(Reading, Selection, Streaming, Connection, Archiving, omit=("until_end", "group"))
def feed(
    config: Configuration,
    sources: Sources = None,
    to: Annotated[
        str, typer.Option(metavar="SINK", help="A topic, a file to append to, or -.")
    ] = "-",
    forget: Forget = False,
    labels: Annotated[bool, switch(help="Without them, the events are posts to label.")] = True,
    rate: Annotated[
        float | None, typer.Option(min=0.01, metavar="N", help="Events a second.")
    ] = None,
) -> None:
    """Publish files or live sources as events, keyed by id."""
    from ..programs import feed as program
    from ..streams.addresses import parse_address
    from .progress import execute

    addresses, sink = list(map(parse_address, sources_of(config, sources))), parse_address(to)

    def work(process: "Process") -> None:
        program.feed(config, process, addresses, sink, forget=forget, labels=labels, rate=rate)

    done, _ = execute(config, work, bar=to != "-")
    summarise(f"{done}, to {'standard output' if to == '-' else to}.")
