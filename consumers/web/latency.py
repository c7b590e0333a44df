"""The histogram of how long posts wait for their labels."""

import time
from bisect import bisect_left
from itertools import accumulate

from prometheus_client.core import HistogramMetricFamily
from prometheus_client.metrics_core import Metric

from ..events.shapes import Answer, Events
from ..health import Clock

_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_TIMED_PER_BATCH = 8  # each stands for its neighbours, as timing all would slow the stream


class Latency:
    """From a post's Kafka timestamp, or else from its being read, until its answer is written."""

    def __init__(self, clock: Clock = time.time) -> None:
        self._clock = clock
        self._counts, self._sum = [0] * (len(_BOUNDS) + 1), 0.0

    def observe(self, events: Events, answers: list[Answer]) -> None:
        now, batch, count = self._clock(), events.batch, len(answers)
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
            "stream_nb_label_latency_seconds",
            self.__doc__ or "",
            buckets=list(zip(bounds, accumulate(self._counts.copy()), strict=True)),
            sum_value=self._sum,
        )
