"""The process's figures, as Prometheus reads them. They are worked out only when it asks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from stream_nb.internals import ABSTENTIONS

from ..archive.recorder import ArchiveCounters
from ..daemons.counters import OUTCOMES
from ..daemons.process import Process
from ..errors import REASONS, SKIP_REASONS
from .arrivals import Arrivals
from .health import OUTAGE_KINDS, age, lags, outages
from .latency import Latency

LabelValues = str | tuple[str, ...]

_PREFIX = "stream_nb_"


class Metrics(Collector):
    """A counter starts at 0, or `rate()` would miss its first step. An unknown gauge is absent."""

    def __init__(
        self,
        process: Process,
        latency: Latency,
        arrivals: Arrivals,
        archive: ArchiveCounters | None,
    ) -> None:
        self._process, self._health, self._counters = process, process.health, process.counters
        self._latency, self._arrivals, self._archive = latency, arrivals, archive

    def collect(self) -> Iterator[Metric]:
        yield from self._outcomes()
        yield from self._reading()
        yield from self._availability()
        yield self._latency.metric()
        yield from self._model()
        yield from self._snapshots()
        if self._archive:
            yield from self._archiving(self._archive)

    def _labelled_classes(self) -> list[str]:
        learner = self._process.model.learner
        labelling = learner and "posts" in self._health.sources
        return list(learner.model.class_counts) if learner and labelling else []

    def _outcomes(self) -> Iterator[Metric]:
        events, labelling = self._counters.training.outcomes, self._counters.labelling
        classes = self._labelled_classes()
        reasons = ABSTENTIONS if "posts" in self._health.sources else ()
        yield _counter("training_events", "Training events applied.", "outcome", OUTCOMES, events)
        yield _counter("labelled", "Posts given a label.", "label", classes, labelling.labelled)
        yield _counter(
            "abstained", "Posts answered without a label.", "reason", reasons, labelling.abstained
        )

    def _reading(self) -> Iterator[Metric]:
        read = {stream: self._counters.reading[stream] for stream in list(self._health.sources)}
        rejected = {(s, why): n for s in read for why, n in dict(read[s].rejected).items()}
        skipped = {(s, why): n for s in read for why, n in dict(read[s].skipped).items()}
        totals = {stream: sum(dict(read[stream].skipped).values()) for stream in read}
        yield _counter(
            "rejected",
            "Messages set aside as unusable.",
            "stream reason",
            product(read, REASONS),
            rejected,
        )
        yield _counter("skipped", "Messages that hold no wanted post.", "stream", (), totals)
        yield _counter(
            "skipped_by_reason",
            "Messages that hold no wanted post, and why.",
            "stream reason",
            product(read, SKIP_REASONS),
            skipped,
        )
        unwritten = {stream: read[stream].unwritten for stream in read}
        yield _counter("unwritten_dead_letters", "Lost to a full disk.", "stream", (), unwritten)
        lag = lags(self._health)
        for unit, kind in (("messages", "topic"), ("bytes", "file")):
            waiting = {stream: size for stream, (size, each) in lag.items() if each == unit}
            yield _family(f"lag_{unit}", f"What waits unread in a {kind}.", waiting, "stream")

    def _availability(self) -> Iterator[Metric]:
        down = Counter(outage.kind for outage in outages(self._health))
        yield _family("broker_up", "0 while Kafka is unreachable, else 1.", int(not down["kafka"]))
        yield _family(
            "outages",
            "Topics, files, platforms and registries that cannot be used now.",
            {kind: down[kind] for kind in OUTAGE_KINDS},
            "kind",
        )
        gaps = sum(dict(self._health.gaps).values())
        yield _family(
            "gaps", "Times that a platform's posts were missed.", gaps, kind=CounterMetricFamily
        )
        yield _family(
            "last_post_age_seconds",
            "Time since this process last labelled a post.",
            age(self._arrivals.last),
        )

    def _archiving(self, archive: ArchiveCounters) -> Iterator[Metric]:
        yield _family(
            "archive_up", "0 while the archive cannot be written, else 1.", int(not archive.trouble)
        )
        for name, about, count in (
            ("archive_failures", "Writes to the archive that failed.", archive.failures),
            ("archive_dropped_posts", "Labelled posts that never reached it.", archive.dropped),
        ):
            yield _family(name, about, count, kind=CounterMetricFamily)
        yield _counter("spikes", "Spikes found.", "label", self._labelled_classes(), archive.spikes)
        yield _counter(
            "notifications",
            "Attempts to tell --notify of a spike.",
            "outcome",
            ("sent", "failed"),
            archive.notifications,
        )
        yield _counter(
            "verdicts", "Verdicts joined or set aside.", "outcome", ("joined",), archive.verdicts
        )

    def _model(self) -> Iterator[Metric]:
        learner = self._process.model.learner
        recent = self._process.counters.training.recent_report(learner)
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
        weak = model.weak_counts if model else {}
        yield _family("model_weak_examples", "Weak examples that it holds.", weak, "label")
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


def _counter(
    name: str, about: str, labels: str, known: Iterable[LabelValues], counts: Mapping[Any, int]
) -> Metric:
    """`known` are the label values whose series are there from the start."""
    return _family(name, about, dict.fromkeys(known, 0) | dict(counts), labels, CounterMetricFamily)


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
