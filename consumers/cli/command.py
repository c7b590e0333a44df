"""Turns a function and some groups of settings into a command."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from msgspec import Struct, structs

from ..daemons import logs
from ..errors import CommandError
from ..settings.groups import Location, Logging
from ..settings.loading import Configuration
from ..settings.values import choices_of, is_list, shown_default
from .errors import guarded

log = logging.getLogger("stream_nb")

# The help shows these first, beside a command's own options.
_MOST_NEEDED = (
    *("model", "to", "training", "text_field", "label_field", "follow", "until_end"),
    *("min_confidence", "match", "archive", "http"),
)

Action = Callable[..., None]
_SOURCE = typer.Argument(
    metavar="SOURCE",
    show_default=False,
    help="A file, - or kafka://host:port/topic; for posts also bluesky:, mastodon:URL or x:.",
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


Forget = Annotated[bool, switch("--forget", help="Remove these examples from the model.")]


@dataclass(frozen=True)
class Command:
    action: Action  # takes a Configuration, then its own typer parameters
    groups: tuple[type[Struct], ...]  # the settings that it has flags for
    omit: tuple[str, ...]

    def add_to(self, app: typer.Typer, panel: str, with_flags: bool) -> None:
        own = list(inspect.signature(self.action).parameters.values())[1:]
        names = {parameter.name for parameter in own}

        def run(config: _CONFIG, **values: Any) -> None:
            settings = {name: _joined(name, values[name]) for name in values.keys() - names}
            configuration = Configuration(settings, config)
            logs.configure(configuration.get(Logging))
            # Guarded here too, or typer would take a closed pipe for a failure.
            guarded(lambda: self.action(configuration, **{name: values[name] for name in names}))

        groups: list[type[Struct]] = [*self.groups, Logging] if with_flags else []
        flags = [flag for group in groups for flag in _flags(group) if flag.name not in self.omit]
        run.__signature__ = inspect.Signature([*own, *flags, _keyword("config", _CONFIG)])  # type: ignore[attr-defined]
        app.command(self.action.__name__, help=inspect.getdoc(self.action), rich_help_panel=panel)(
            run
        )


def command(*groups: type[Struct], omit: tuple[str, ...] = ()) -> Callable[[Action], Command]:
    return lambda action: Command(action, groups, omit)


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
                text
                + ("" if on_off or field.default is None else f" (default: {shown_default(field)})")
            ),
            metavar="" if on_off else about.extra["value"] or "CHOICE",
            show_default=False,
            rich_help_panel=None if field.name in _MOST_NEEDED else _plain(group.__doc__ or ""),
        )
        repeatable = is_list(field.name) or field.name == "model"
        value = bool | None if on_off else list[str] | None if repeatable else str | None
        flags.append(_keyword(field.name, Annotated[value, option]))
    return flags


def _joined(name: str, value: object) -> object:
    """The values of a flag that was given several times."""
    if not isinstance(value, list):
        return value
    if name == "model" and len(set(value)) > 1:
        raise CommandError(
            "--model was given more than once, and a command takes one model. To apply several, "
            "chain labellers: let one write with --enrich what the next one reads."
        )
    return ",".join(value if is_list(name) else value[:1])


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
