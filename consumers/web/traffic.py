"""Watches the labeller for the page. Its work on that thread does not grow with the rate."""

import time
from typing import Any

from ..daemons.counters import LabellingCounters
from ..events.shapes import Answer, Events
from ..model.learner import CurrentModel
from .sample import Sample
from .timeline import BARS, WINDOWS, Label, Timeline

_LATELY = 300  # seconds
_RISING_EVERY = 5  # seconds: finding the rising words is the page's dearest question


class Traffic:
    def __init__(self, counters: LabellingCounters, model: CurrentModel) -> None:
        self.sample = Sample()
        self._counters, self._model = counters, model
        self._timelines = {window: Timeline(step) for window, step in WINDOWS.items()}
        self._counted: dict[Label, int] = {}
        self._partitions: dict[int, float] = {}  # when each last gave a post
        self._rising: dict[str, tuple[float, dict[Label, list[str]]]] = {}

    def observe(self, events: Events, answers: list[Answer]) -> None:
        counters, now = self._counters, time.time()
        totals: dict[Label, int] = dict(counters.labelled.items())
        totals[None] = counters.abstained.total()
        new = {
            label: count
            for label, total in totals.items()
            if (count := total - self._counted.get(label, 0))
        }
        self._counted = totals
        for timeline in self._timelines.values():
            timeline.add(now, new)
        if events.batch.partitions:
            self._partitions.update(dict.fromkeys(events.batch.partitions, now))
        assert self._model.learner
        self.sample.offer(now, events, answers, self._model.learner.model)

    def report(self, window: str) -> dict[str, Any]:
        now = time.time()
        found, rising = self._rising.get(window, (0.0, {}))
        if abs(now - found) > _RISING_EVERY:
            rising = self.sample.rising(now - WINDOWS[window] * BARS)
            self._rising[window] = now, rising
        report = self._timelines[window].report(now)
        for each in report["classes"]:
            each["rising"] = rising.get(each["label"], [])
        return report | {
            "rate": self._timelines["5m"].rate(now),
            "sampled": now - self.sample.last_skipped < _LATELY,
            "partitions": sorted(
                p for p, at in self._partitions.copy().items() if now - at < _LATELY
            ),
        }
