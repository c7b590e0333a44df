"""The list of commands, and the entry point."""

import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..daemons import logs
from ..settings.groups import Logging
from .command import Command, switch
from .errors import guarded, occupy_closed_streams

# The panels of the help, and in each the commands with their modules.
_PANELS = {
    "Get started": {"demo": "demo", "seed": "seed", "review": "review"},
    "Learn and label": {"train": "train", "label": "label", "run": "label", "feed": "feed"},
    "Look at results": {
        "evaluate": "evaluate",
        "explain": "inspect",
        "inspect": "inspect",
        "report": "report",
        "export": "inspect",
    },
    "Look after a model": {
        "classes": "classes",
        "rollback": "models",
        "merge": "models",
        "erase": "erase",
        "topics": "topics",
    },
}
COMMANDS = {
    name: (panel, module) for panel, each in _PANELS.items() for name, module in each.items()
}


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """Building a flag takes time, so only the command that `arguments` name gets its flags."""
    app = typer.Typer(
        help="An online Naive Bayes text classifier for Kafka, files and pipes.\n\n"
        "A SOURCE or SINK is a path, - or kafka://host:port/topic. Try: stream-nb demo",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    chosen = [name for name in arguments[:1] if name in COMMANDS]
    for name in chosen or COMMANDS:
        panel, module = COMMANDS[name]
        command: Command = getattr(importlib.import_module(f".{module}", __package__), name)
        command.add_to(app, panel, with_flags=bool(chosen))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that `arguments` spell, by default the process's own. Ends in SystemExit."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    occupy_closed_streams()
    # The fits are tiny; a pool of BLAS threads would only slow the start and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that is not UTF-8 still gets tables
        sys.stdout.reconfigure(errors="replace")
    logs.configure(Logging())
    guarded(lambda: build_app(words)(words, prog_name="stream-nb"))


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"stream-nb {version('stream-nb')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, switch("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
