"""What `/api/status` says."""

import os
import socket
from typing import Any

from ..status import OUTCOMES, Status
from .health import age, lags, why_unhealthy, why_unready
from .labels import LabelWriter

_RECENT = ("examples", "accuracy", "majority_baseline", "macro_f1", "classes", "confusion")


def overview(status: Status, labels: LabelWriter) -> dict[str, Any]:
    learner, recent, lag = status.learner, status.recent_report(), lags(status)
    unhealthy, unready, obstacle = why_unhealthy(status), why_unready(status), labels.obstacle()
    rejected, outcomes = status.rejected.copy(), status.outcomes.copy()
    return {
        "process": {"host": socket.gethostname(), "pid": os.getpid(), "replay": status.replay},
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
            "age_seconds": age(status.snapshot_written),
            "unsaved_seconds": age(status.unsaved_since) or 0,
            "failures": status.snapshot_failures,
        },
        "streams": {
            stream: {
                "source": source.name,
                "lag": lag.get(stream, (None, None))[0],
                "lag_unit": lag.get(stream, (None, None))[1],
                "rejected": {reason: n for (at, reason), n in rejected.items() if at == stream},
                "outage": status.outages.get(source.name),
            }
            for stream, source in status.sources.copy().items()
        },
        "training_events": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "labelled": dict(status.labelled),
        "abstained": dict(status.abstained),
        "recent": {name: recent[name] for name in _RECENT} if recent["examples"] else None,
        "labels": {"accepted": not obstacle, "reason": obstacle and obstacle.detail},
    }
