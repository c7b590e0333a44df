"""The `report` command."""

import json
import logging
import math
import time
from contextlib import closing
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from ..errors import CommandError
from ..settings.groups import Archiving
from ..settings.loading import Configuration
from . import plots
from .command import AsJson, command

log = logging.getLogger("stream_nb")

_SINCE = "Begin with the period of this time: 2024-02-01, 2024-02-01T12:00, or 7d for 7 days ago."
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


@command(Archiving)
def report(
    config: Configuration,
    by: Annotated[
        Literal["hour", "day", "week"] | None,
        typer.Option(case_sensitive=False, help="By default, what suits the time covered."),
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_SINCE)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="End before this.")] = None,
    zone: Annotated[
        str, typer.Option(metavar="NAME", help="The time zone, as in Europe/Paris.")
    ] = "UTC",
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Show an archive's counts and shares over time, with spikes and examples."""
    from ..archive import Archive, ArchiveError
    from ..archive.report import build
    from ..archive.upkeep import Upkeep
    from .report_views import draw, show

    if not (path := config.get(Archiving).archive):
        raise CommandError("Name the archive with --archive FILE.")
    if plot:
        plots.check(plot)
    clock = _zone(zone)
    start = _time("--since", since, clock) if since else 0
    end = _time("--until", until, clock) if until else math.inf
    if start >= end:
        raise CommandError("--since must be earlier than --until.")
    with closing(Archive.open(Path(path), create=False)) as archive:
        try:  # a labeller that was killed, or is busy with a backlog, has not searched everything
            Upkeep(archive).find_spikes(patient=False)
        except ArchiveError as error:
            log.warning("%s The latest spikes may be missing.", error)
        result = build(archive, by, clock, start, end)
    if as_json:
        print(json.dumps(msgspec.to_builtins(result), indent=2))
    elif result.periods:
        show(result, zone)
    else:
        print(f"{path} has no posts{' in that time' if since or until else ' yet'}.")
    if plot and not result.periods:
        raise CommandError(f"{plot} was not written, as there are no posts to draw.")
    if plot:
        draw(result, zone, plot)


def _zone(name: str) -> tzinfo:
    from dateutil import tz

    if not (name.strip() and (zone := tz.gettz(name))):
        raise CommandError(f"--zone {name} is no time zone. Use a name such as Europe/Paris.")
    return zone


def _time(flag: str, spelled: str, zone: tzinfo) -> float:
    try:
        if unit := _UNITS.get(spelled[-1]):
            return time.time() - abs(int(spelled[:-1])) * unit
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        raise CommandError(
            f"Cannot read {flag} {spelled}. Write it as 2024-02-01, 2024-02-01T12:00 or 7d."
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
