"""Whether the process is alive, whether it is ready, and how far behind it is."""

import time

from ..status import Status

STUCK_AFTER = 60  # seconds; a loop beats even while it waits for posts or for the broker


def why_unhealthy(status: Status) -> list[str]:
    now = time.monotonic()
    return [
        f"The {name} loop has made no progress for {now - beat:.0f} s."
        for name, beat in status.beats.copy().items()
        if now - beat > STUCK_AFTER
    ]


def why_unready(status: Status) -> list[str]:
    """These are served without a token, so they name no address."""
    reasons = ["Kafka is unreachable."] if status.outages else []
    if status.learner is None:
        reasons.append("No model is loaded yet.")
    elif not status.caught_up:
        reasons.append("The model is still catching up with the training stream.")
    if status.stop.is_set():
        reasons.append("The process is stopping.")
    return reasons


def lags(status: Status) -> dict[str, tuple[int, str]]:
    """What waits in each stream, and its unit. A pipe's is not known."""
    return {
        stream: (backlog[1], "messages" if source.name.startswith("kafka://") else "bytes")
        for stream, source in status.sources.copy().items()
        if (backlog := source.backlog)
    }


def age(moment: float | None) -> float | None:
    return None if moment is None else max(time.time() - moment, 0.0)
