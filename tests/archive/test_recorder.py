"""The recorder: what it writes for a labeller, and how it rides out a failing archive."""

from types import SimpleNamespace

import pytest
from archives import NOW, Clock, texts_of, totals

from stream_nb_consumers.archive import Archive, recorder
from stream_nb_consumers.archive.recorder import ArchiveCounters, Recorder
from stream_nb_consumers.events.shapes import Answer, Events
from stream_nb_consumers.health import Health
from stream_nb_consumers.streams.records import Batch


class Bench:
    def __init__(self, path):
        self.clock, self.health, self.counters = Clock(), Health(), ArchiveCounters()
        self.archive = Archive.open(path, clock=self.clock)
        self.recorder = Recorder(self.archive, self.health, self.counters)
        self.source = SimpleNamespace(name="bluesky:", endless=True, caught_up=True)

    def read(self, texts=(), deleted=(), seconds=1):
        texts = list(texts)
        events = Events(Batch(texts), ids=texts, texts=texts, times=[None] * len(texts))
        events.deleted = list(deleted)
        answers = [Answer(text, "a", 0.9, {"a": 0.9}, None, "1") for text in texts]
        self.recorder.record(self.source, events, answers)
        self.recorder.flush()
        self.clock.now += seconds

    def fill_disk(self, full=True):
        with self.archive.database.writing() as db:
            db.execute(f"PRAGMA max_page_count = {1 if full else 10**6}")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "posts.db")


def test_deletion_removes_the_text_and_keeps_the_count(bench):
    bench.read(["one", "two"], deleted=["one"])
    bench.read(deleted=["two", "never seen"])
    assert (texts_of(bench.archive), totals(bench.archive)) == ([], {"a": 2})


def test_quiet_time_is_watched_but_an_outage_or_a_suspension_is_not(bench):
    for seconds in (1, 1, 60, 1, 1):
        bench.read(seconds=seconds)
    bench.health.outages["bluesky:"] = "unreachable"
    for _ in range(3):
        bench.read()
    assert bench.archive.watched(0, NOW + 999) == [(NOW, NOW + 2), (NOW + 62, NOW + 63)]


def test_backlog_without_times_is_placed_at_one_moment(bench):
    bench.source.caught_up = False
    for batch in range(3):
        bench.read((f"{batch} {number}" for number in range(300)), seconds=10)
    bench.source.caught_up = True
    bench.read()
    bench.read(["live"])
    assert bench.archive.counts(NOW, NOW + 40, 10).totals == [900, 0, 0, 1]


def test_full_disk_is_reported_and_posts_are_held_as_far_as_they_fit(bench, monkeypatch):
    monkeypatch.setattr(recorder, "_MOST_HELD", 400)
    bench.fill_disk()
    for batch in range(3):
        bench.read(f"{batch} {number}" for number in range(200))
    assert "full" in bench.counters.trouble
    bench.fill_disk(False)
    bench.clock.now += 60
    bench.read()
    assert (bench.counters.trouble, bench.counters.dropped) == (None, 200)
    assert totals(bench.archive) == {"a": 400}
