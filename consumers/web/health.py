"""Whether the process is alive, whether it is ready, and how far behind it is."""

import time

from ..daemons.process import Process
from ..health import Health


def why_unhealthy(health: Health) -> list[str]:
    return [
        f"The {name} loop has made no progress for {seconds:.0f} s."
        for name, seconds in health.stuck_loops().items()
    ]


def why_unready(process: Process) -> list[str]:
    """These are served without a token, so they name no address."""
    reasons = ["Kafka is unreachable."] if process.health.outages else []
    if process.model.learner is None:
        reasons.append("No model is loaded yet.")
    elif not process.model.caught_up:
        reasons.append("The model is still catching up with the training stream.")
    if process.stop.is_set():
        reasons.append("The process is stopping.")
    return reasons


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
