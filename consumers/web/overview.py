"""What `/api/status` says."""

import os
import socket
import time
from collections.abc import Mapping

from ..archive import ArchiveError
from ..archive.monitor import Monitor
from ..daemons.counters import OUTCOMES
from ..daemons.process import Process
from ..events.fields import read_label
from ..health import Clock
from ..model.answers import warm_up_message
from ..model.learner import Learner
from .arrivals import Arrivals
from .health import age, has_ended, lags, outages, why_unhealthy, why_unready
from .labels import LabelWriter
from .replay import Replay
from .status_shapes import ArchiveStatus, ModelStatus, Status, StreamStatus

_RECENT = ("examples", "accuracy", "majority_baseline", "macro_f1", "classes", "confusion")


class Overview:
    def __init__(
        self,
        process: Process,
        labels: LabelWriter,
        arrivals: Arrivals,
        monitor: Monitor | None,
        replay: Replay | None,
        min_examples: int,
        clock: Clock = time.time,
    ) -> None:
        self._process, self._labels, self._arrivals = process, labels, arrivals
        self._monitor, self._replay = monitor, replay
        self._min_examples, self._clock = min_examples, clock

    def status(self) -> Status:
        process, replay, obstacle = self._process, self._replay, self._labels.obstacle()
        learner, health, counters = process.model.learner, process.health, process.counters
        recent: Mapping[str, object] = counters.training.recent_report(process.model.learner)
        outcomes = counters.training.outcomes.copy()
        unhealthy, unready = why_unhealthy(health), why_unready(process, replay)
        archive = self._archive(self._monitor) if self._monitor else None
        return {
            "process": {
                "host": socket.gethostname(),
                "pid": os.getpid(),
                "replay": replay.origin if replay else None,
                "made_up_until": replay.made_up_until if replay else None,
            },
            "now": self._clock(),
            "healthy": not unhealthy,
            "ready": not unready,
            "ended": has_ended(health, replay),
            "problems": unhealthy + unready,
            "outages": [outage._asdict() for outage in outages(health)],
            "last_post_at": self._arrivals.last or (archive["last_arrival"] if archive else None),
            "model": self._model(learner) if learner else None,
            "snapshot": {
                "age_seconds": age(counters.snapshots.written_at),
                "unsaved_seconds": age(counters.snapshots.unsaved_since) or 0,
                "failures": counters.snapshots.failures,
            },
            "streams": self._streams(),
            "archive": archive,
            "training_events": dict.fromkeys(OUTCOMES, 0) | outcomes,
            "labelled": dict(counters.labelling.labelled),
            "abstained": dict(counters.labelling.abstained),
            "recent": {name: recent[name] for name in _RECENT} if recent["examples"] else None,
            "labels": {"accepted": not obstacle, "reason": obstacle.detail if obstacle else None},
        }

    def _model(self, learner: Learner) -> ModelStatus:
        model = learner.model
        true, weak = model.class_counts, model.weak_counts
        declared = filter(None, map(read_label, learner.checkpoint.rules.labels or ()))
        return {
            "name": learner.name,
            "classes": dict(sorted(true.items())),
            "weak_classes": dict(sorted(weak.items())),
            "labels": sorted({*true, *weak, *declared}),
            "features": model.n_terms,
            "age_seconds": age(learner.updated),
            "warm_up": warm_up_message(model, self._min_examples),
            "confidences_checked": model.confidences_checked,
        }

    def _streams(self) -> dict[str, StreamStatus]:
        health, reading = self._process.health, self._process.counters.reading
        lag = lags(health)
        return {
            stream: {
                "source": ", ".join(source.name for source in sources),
                "partitions": self._arrivals.partitions() if stream == "posts" else None,
                "lag": lag.get(stream, (None, None))[0],
                "lag_unit": lag.get(stream, (None, None))[1],
                "rejected": dict(reading[stream].rejected),
                "skipped": dict(reading[stream].skipped),
                "gaps": sum(health.gaps[source.name] for source in sources),
                "outage": next(filter(None, (health.outages.get(s.name) for s in sources)), None),
            }
            for stream, sources in health.sources.copy().items()
        }

    def _archive(self, monitor: Monitor) -> ArchiveStatus:
        """An archive that cannot be read must not take the rest of the status with it."""
        archive, counters, now = monitor.archive, monitor.counters, self._clock()
        found: ArchiveStatus = {
            "path": str(archive.path) if archive.path else None,
            "first": None,
            "last": None,
            "last_arrival": None,
            "last_minute": None,
            "trouble": counters.trouble,
            "failures": counters.failures,
            "dropped": counters.dropped,
            "spikes": dict(counters.spikes),
            "notifications": dict(counters.notifications),
            "verdicts": dict(counters.verdicts),
        }
        try:
            found["first"], found["last"] = archive.extent() or (None, None)
            found["last_arrival"] = archive.last_arrival()
            # By the posts' own times, so that a backlog is not taken for a flood.
            found["last_minute"] = sum(archive.counts(now - 58, now, 5).totals)
        except ArchiveError as error:
            found["trouble"] = found["trouble"] or str(error)
        return found
