"""The `review` command."""

import os
import socket
import sys
from contextlib import suppress
from typing import Annotated

import typer

from ..errors import CommandError
from ..settings.groups import (
    Connection,
    Labelling,
    Location,
    Method,
    Reading,
    Rules,
    Serving,
    Training,
)
from ..settings.loading import Configuration
from .command import command, model_of, source_of, summarise

_PORT = 8000


@command(
    Location,
    Reading,
    Rules,
    Training,
    Method,
    Connection,
    Serving,
    omit=("label_field", "time_field", "publish", "partitions"),
)
def review(
    config: Configuration,
    posts: Annotated[
        str | None,
        typer.Argument(metavar="POSTS", show_default=False, help="A file of posts to label."),
    ] = None,
    training: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Where the labels are kept. Created if it is missing."),
    ] = None,
) -> None:
    """Label a pile of posts on a page, the most useful first. Goes on where it stopped."""
    from ..programs import review as program
    from ..streams.addresses import parse_address
    from .progress import execute, holdings

    if not (training := training or config.get(Labelling).training):
        raise CommandError("Name the file for the labels, as in --training labels.jsonl.")
    source, labels = parse_address(source_of(config, posts)), parse_address(training)
    model, port = model_of(config), None if config.get(Serving).http else _free_port()
    if port:
        config = config.overridden(http=str(port))
    done, trainer = execute(
        config,
        lambda process: program.review(config, process, source, labels, model, lambda: _open(port)),
        bar=False,
    )
    summarise(f"{done}{holdings(trainer)}.")


def _free_port() -> int:
    """The usual one if possible, since a browser keeps the number keys for each port."""
    with suppress(OSError), socket.create_server(("127.0.0.1", _PORT)):
        return _PORT
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _open(port: int | None) -> None:
    """Only for somebody at a desktop: elsewhere a text browser could take over the terminal."""
    has_desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if port and has_desktop and sys.stderr.isatty():
        import webbrowser

        webbrowser.open(f"http://127.0.0.1:{port}/")
