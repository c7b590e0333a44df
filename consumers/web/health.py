"""Whether the process is alive, whether it is ready, and how far behind it is."""

import time
from typing import NamedTuple

from ..daemons.process import Process
from ..health import Health
from .replay import Replay

OUTAGE_KINDS = ("kafka", "platform", "registry", "file")

# The kind and name of a service, by the scheme of its address. Any other address is a file's.
_SERVICES = {
    "kafka": ("kafka", "Kafka"),
    "bluesky": ("platform", "Bluesky"),
    "mastodon": ("platform", "Mastodon"),
    "x": ("platform", "X"),
    "http": ("registry", "The schema registry"),
    "https": ("registry", "The schema registry"),
}


class Outage(NamedTuple):
    address: str
    cause: str
    kind: str
    summary: str  # names no address, as /readyz is served without a token


def outages(health: Health) -> list[Outage]:
    streams = {s.name: stream for stream, each in health.sources.copy().items() for s in each}
    found = []
    for address, cause in health.outages.copy().items():
        scheme, colon, _ = address.partition(":")
        if colon and scheme.lower() in _SERVICES:
            kind, service = _SERVICES[scheme.lower()]
            found.append(Outage(address, cause, kind, f"{service} is unreachable."))
        else:
            file = f"The {streams[address]} file" if address in streams else "A file"
            found.append(Outage(address, cause, "file", f"{file} cannot be read."))
    return found


def why_unhealthy(health: Health) -> list[str]:
    return [
        f"The {name} loop has made no progress for {seconds:.0f} s."
        for name, seconds in health.stuck_loops().items()
    ]


def why_unready(process: Process, replay: Replay | None) -> list[str]:
    reasons = list(dict.fromkeys(outage.summary for outage in outages(process.health)))
    if process.model.learner is None:
        reasons.append("No model is loaded yet.")
    elif not process.model.caught_up:
        reasons.append("The model is still catching up with the training stream.")
    elif has_ended(process.health, replay):
        reasons.append("The replay is over." if replay else "The source of posts has ended.")
    if process.stop.is_set():
        reasons.append("The process is stopping.")
    return reasons


def has_ended(health: Health, replay: Replay | None) -> bool:
    """Whether no more posts will come."""
    if replay:
        return replay.over
    sources = health.sources.get("posts", [])
    return bool(sources) and all(source.caught_up and not source.endless for source in sources)


def lags(health: Health) -> dict[str, tuple[int, str]]:
    """What waits in each stream, and its unit. A pipe's is not known."""
    lags = {}
    for stream, sources in health.sources.copy().items():
        if backlogs := [backlog for source in sources if (backlog := source.backlog)]:
            unit = backlogs[0].unit
            lags[stream] = sum(each.waiting for each in backlogs if each.unit == unit), unit
    return lags


def age(moment: float | None) -> float | None:
    return None if moment is None else max(time.time() - moment, 0.0)
