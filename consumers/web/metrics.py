"""The process's figures, as Prometheus reads them. They are worked out only when it asks."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from stream_nb.internals import ABSTENTIONS

from ..daemons.counters import OUTCOMES
from ..daemons.process import Process
from ..errors import REASONS
from ..events.shapes import Answer, Events
from .health import age, lags

_PREFIX = "stream_nb_"
_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_TIMED_PER_BATCH = 8  # each stands for its neighbours, as timing all would slow the stream


class Latency:
    """From a post's Kafka timestamp, or else from its being read, until its answer is written."""

    def __init__(self) -> None:
        self._counts, self._sum = [0] * (len(_BOUNDS) + 1), 0.0

    def observe(self, events: Events, answers: list[Answer]) -> None:
        now, batch, count = time.time(), events.batch, len(answers)
        stride = -(-count // _TIMED_PER_BATCH)
        for start in range(0, count, stride):
            weight = min(stride, count - start)
            stamp = batch.stamp(events.origins[start + weight // 2]) or batch.read_at
            seconds = max(now - stamp, 0.0)
            self._counts[bisect_left(_BOUNDS, seconds)] += weight
            self._sum += seconds * weight

    def metric(self) -> Metric:
        bounds = [*(str(float(bound)) for bound in _BOUNDS), "+Inf"]
        return HistogramMetricFamily(
            f"{_PREFIX}label_latency_seconds",
            self.__doc__ or "",
            buckets=list(zip(bounds, accumulate(self._counts.copy()), strict=True)),
            sum_value=self._sum,
        )


class Metrics(Collector):
    """A counter starts at 0, or `rate()` would miss its first step. An unknown gauge is absent."""

    def __init__(self, process: Process, latency: Latency) -> None:
        self._health, self._counters, self._current = (
            process.health,
            process.counters,
            process.model,
        )
        self._latency = latency

    def collect(self) -> Iterator[Metric]:
        yield from self._streams()
        yield self._latency.metric()
        yield from self._model()
        yield from self._snapshots()

    def _streams(self) -> Iterator[Metric]:
        counters, learner = self._counters, self._current.learner
        streams, lag = list(self._health.sources), lags(self._health)
        read = {stream: counters.reading[stream] for stream in streams}
        rejected = {
            (s, reason): n for s in streams for reason, n in read[s].rejected.copy().items()
        }
        skipped = {stream: read[stream].skipped.copy().total() for stream in streams}
        labelling = "posts" in streams
        classes = learner.model.class_counts if learner and labelling else ()
        for name, about, labels, known, counts in (
            (
                "training_events",
                "Training events applied.",
                "outcome",
                OUTCOMES,
                counters.training.outcomes,
            ),
            ("labelled", "Posts given a label.", "label", classes, counters.labelling.labelled),
            (
                "abstained",
                "Posts answered without a label.",
                "reason",
                ABSTENTIONS if labelling else (),
                counters.labelling.abstained,
            ),
            (
                "rejected",
                "Messages set aside as unusable.",
                "stream reason",
                [(stream, reason) for stream in streams for reason in REASONS],
                rejected,
            ),
            ("skipped", "Messages that hold no post.", "stream", streams, skipped),
        ):
            values: dict[Any, int] = dict.fromkeys(known, 0)
            values.update(counts.copy())
            yield _family(name, about, values, labels, CounterMetricFamily)
        for unit, kind in (("messages", "topic"), ("bytes", "file")):
            waiting = {stream: size for stream, (size, each) in lag.items() if each == unit}
            yield _family(f"lag_{unit}", f"What waits unread in a {kind}.", waiting, "stream")
        yield _family(
            "broker_up", "0 while Kafka is unreachable, else 1.", int(not self._health.outages)
        )

    def _model(self) -> Iterator[Metric]:
        learner, recent = self._current.learner, self._counters.training.recent_report()
        model = learner.model if learner else None
        yield _family(
            "recent_accuracy_ratio",
            "Accuracy on the latest training events, each predicted before it was learned.",
            recent["accuracy"] if recent["examples"] else None,
        )
        recalls = {label: each["recall"] for label, each in recent["classes"].items()}
        yield _family("recent_recall_ratio", "Each class's recall on those.", recalls, "label")
        yield _family("recent_examples", "Events behind the recent figures.", recent["examples"])
        examples = model.class_counts if model else {}
        yield _family("model_examples", "Examples that the model holds.", examples, "label")
        yield _family("features", "Features in the model.", model.n_terms if model else None)
        yield _family(
            "evicted_features",
            "Features dropped at --max-features, over the model's life.",
            model.evicted if model else 0,
            kind=CounterMetricFamily,
        )
        yield _family(
            "model_age_seconds",
            "Time since the model last took a training event, or its snapshot was made.",
            age(learner.updated if learner else None),
        )

    def _snapshots(self) -> Iterator[Metric]:
        snapshots = self._counters.snapshots
        yield _family(
            "snapshot_age_seconds",
            "Age of the snapshot last written or loaded.",
            age(snapshots.written_at),
        )
        yield _family(
            "unsaved_seconds",
            "How long the trainer has held events that are in no snapshot.",
            age(snapshots.unsaved_since) or 0,
        )
        yield _family(
            "snapshot_duration_seconds",
            "Time that the last snapshot took to write.",
            snapshots.seconds or None,
        )
        yield _family(
            "snapshot_failures",
            "Snapshots that could not be written or published.",
            snapshots.failures,
            kind=CounterMetricFamily,
        )


def _family(
    name: str,
    about: str,
    values: Mapping[Any, float] | float | None,
    labels: str = "",
    kind: type[GaugeMetricFamily | CounterMetricFamily] = GaugeMetricFamily,
) -> Metric:
    family = kind(_PREFIX + name, about, labels=labels.split())
    if isinstance(values, Mapping):
        for key, value in values.items():
            family.add_metric(key if isinstance(key, tuple) else [key], value)
    elif values is not None:
        family.add_metric([], values)
    return family
