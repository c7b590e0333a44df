"""Turns a function and some groups of settings into a command, and errors into messages."""

import inspect
import io
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from msgspec import Struct, structs

from .. import logs
from ..configuration import Configuration, choices_of
from ..errors import CommandError
from ..settings import Location, Logging

log = logging.getLogger("stream_nb")

app = typer.Typer(
    help="An online Naive Bayes text classifier for Kafka, files and pipes.\n\n"
    "A SOURCE or SINK is a path, - or kafka://host:port/topic. Try: stream-nb demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Action = Callable[..., None]
_SOURCE = typer.Argument(
    metavar="SOURCE", show_default=False, help="A file, - or kafka://host:port/topic."
)
Sources = Annotated[list[str] | None, _SOURCE]
Source = Annotated[str | None, _SOURCE]


def switch(*names: str, help: str, **more: Any) -> Any:
    """Without the empty metavar, typer's help suggests that it takes a value."""
    return typer.Option(*names, help=help, metavar="", **more)


AsJson = Annotated[bool, switch("--json", help="Print JSON.")]

_CONFIG = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Read settings from a TOML file.")
]


def command(*groups: type[Struct], omit: tuple[str, ...] = ()) -> Callable[[Action], Action]:
    """The function takes a Configuration, then its own typer parameters."""

    def register(action: Action) -> Action:
        own = list(inspect.signature(action).parameters.values())[1:]
        names = {parameter.name for parameter in own}

        def run(config: _CONFIG, **values: Any) -> None:
            configuration = Configuration(
                {k: v for k, v in values.items() if k not in names}, config
            )
            logs.configure(configuration.get(Logging))
            action(configuration, **{name: values[name] for name in names})

        # Building a flag takes time, so only the command that is being run gets its flags.
        wanted: list[type[Struct]] = [*groups, Logging] if action.__name__ in sys.argv[1:2] else []
        flags = [flag for group in wanted for flag in _flags(group) if flag.name not in omit]
        run.__signature__ = inspect.Signature([*own, _keyword("config", _CONFIG), *flags])  # type: ignore[attr-defined]
        app.command(action.__name__, help=inspect.getdoc(action))(run)
        return action

    return register


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=annotation)


def _flags(group: type[Struct]) -> list[inspect.Parameter]:
    """Values stay strings here: Configuration checks those of flags, variables and files alike."""
    flags = []
    for field in structs.fields(group):
        if not hasattr(field.type, "__metadata__"):
            continue
        about, name = field.type.__metadata__[-1], "--" + field.name.replace("_", "-")
        kind = get_args(field.type)[0]
        on_off = bool in (kind, *get_args(kind))
        text = about.description
        if choices := choices_of(field.type):
            text += f" One of: {', '.join(choices)}."
        option = typer.Option(
            f"{name}/--no-{name[2:]}" if on_off and field.default is None else name,
            help=_plain(
                text + ("" if on_off or field.default is None else f" (default: {field.default})")
            ),
            metavar="" if on_off else about.extra["value"] or "CHOICE",
            show_default=False,
            rich_help_panel=_plain(group.__doc__ or ""),
        )
        value = bool | None if on_off else str | None
        flags.append(_keyword(field.name, Annotated[value, option]))
    return flags


def _plain(text: str) -> str:
    return text.replace("[", "\\[")


def model_of(config: Configuration) -> str:
    model = config.get(Location).model
    if not model:
        raise CommandError("Name the model's folder with --model DIR.")
    return model


def sources_of(config: Configuration, given: list[str] | str | None) -> list[str]:
    sources = [given] if isinstance(given, str) else given or config.sources
    if not sources:
        raise CommandError("Name a SOURCE: a file, - or kafka://host:port/topic.")
    return sources


def source_of(config: Configuration, given: str | None) -> str:
    first, *others = sources_of(config, given)
    if others:
        raise CommandError("This command reads one source, but the settings name several.")
    return first


def summarise(message: str) -> None:
    log.info("%s", message, extra={"final": True})


def guarded(work: Callable[[], object]) -> None:
    """Exit with a message, and a traceback only for a fault of ours under --verbose."""
    try:
        work()
    except BrokenPipeError:  # as under `| head`
        os._exit(0)
    except Exception as error:
        log.error("%s", _explain(error), extra={"final": True})
        log.debug("Where it happened:", exc_info=True)
        sys.exit(1)


def _explain(error: Exception) -> str:
    from stream_nb import SnapshotError

    if isinstance(error, CommandError | SnapshotError):
        return str(error).strip()
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    if isinstance(error, MemoryError):
        return "Out of memory. Lower --max-features, --max-classes or --history."
    return f"Unexpected {type(error).__name__}: {error}. Run with --verbose for the traceback."


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"stream-nb {version('stream-nb')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, switch("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The fits are tiny; a pool of BLAS threads would only slow the start and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that is not UTF-8 still gets tables
        sys.stdout.reconfigure(errors="replace")
    logs.configure(Logging())
    guarded(lambda: app(prog_name="stream-nb"))
