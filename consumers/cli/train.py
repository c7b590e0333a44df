"""The `train` command."""

from ..settings.groups import (
    Connection,
    Location,
    Method,
    Reading,
    Rules,
    Serving,
    Streaming,
    Training,
)
from ..settings.loading import Configuration
from .command import Forget, Sources, command, model_of, sources_of, summarise


@command(Location, Reading, Streaming, Rules, Training, Method, Connection, Serving)
def train(config: Configuration, sources: Sources = None, forget: Forget = False) -> None:
    """Learn from labelled events, and write snapshots. Goes on where it left off."""
    from ..programs import train as program
    from ..streams.addresses import parse_address
    from .progress import execute, holdings

    addresses, model = list(map(parse_address, sources_of(config, sources))), model_of(config)
    done, trainer = execute(
        config, lambda process: program.train(config, process, addresses, model, forget)
    )
    summarise(f"{done}{holdings(trainer)}.")
