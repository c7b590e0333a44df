"""What `/api/status` says."""

import os
import socket
from typing import Any

from ..daemons.counters import OUTCOMES
from ..daemons.process import Process
from .health import age, lags, why_unhealthy, why_unready
from .labels import LabelWriter

_RECENT = ("examples", "accuracy", "majority_baseline", "macro_f1", "classes", "confusion")


def overview(process: Process, labels: LabelWriter, replay: str | None) -> dict[str, Any]:
    learner, health, counters = process.model.learner, process.health, process.counters
    recent, outcomes = counters.training.recent_report(), counters.training.outcomes.copy()
    unhealthy, unready, obstacle = why_unhealthy(health), why_unready(process), labels.obstacle()
    lag = lags(health)
    return {
        "process": {"host": socket.gethostname(), "pid": os.getpid(), "replay": replay},
        "healthy": not unhealthy,
        "ready": not unready,
        "problems": unhealthy + unready,
        "model": learner
        and {
            "name": learner.name,
            "classes": dict(sorted(learner.model.class_counts.items())),
            "features": learner.model.n_terms,
            "age_seconds": age(learner.updated),
        },
        "snapshot": {
            "age_seconds": age(counters.snapshots.written_at),
            "unsaved_seconds": age(counters.snapshots.unsaved_since) or 0,
            "failures": counters.snapshots.failures,
        },
        "streams": {
            stream: {
                "source": ", ".join(source.name for source in sources),
                "lag": lag.get(stream, (None, None))[0],
                "lag_unit": lag.get(stream, (None, None))[1],
                "rejected": dict(counters.reading[stream].rejected),
                "outage": next(filter(None, (health.outages.get(s.name) for s in sources)), None),
            }
            for stream, sources in health.sources.copy().items()
        },
        "training_events": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "labelled": dict(counters.labelling.labelled),
        "abstained": dict(counters.labelling.abstained),
        "recent": {name: recent[name] for name in _RECENT} if recent["examples"] else None,
        "labels": {"accepted": not obstacle, "reason": obstacle and obstacle.detail},
    }
