"""What the page is told: spikes, rising words and the sample, on a clock that the test sets."""

import random

import pytest

from stream_nb import TextClassifier
from stream_nb_consumers.events.shapes import Answer, Events
from stream_nb_consumers.web import sample
from stream_nb_consumers.web.timeline import BARS, Timeline
from support import sample_events

START = 1_800_000_000


def spikes(bars):
    timeline = Timeline(5)
    for number, counts in enumerate(bars):
        timeline.add(START + 5 * number, counts)
    report = timeline.report(START + 5 * (len(bars) - 1))
    return {
        (each["label"], spike["bar"] - BARS + len(bars), spike["kind"])
        for each in report["classes"]
        for spike in each["spikes"]
    }


@pytest.mark.parametrize(
    ("usual", "last", "found"),
    [
        ({"a": 10, "b": 30}, {"a": 30, "b": 10}, {("a", 30, "share")}),
        ({"a": 10, "b": 30}, {"a": 50, "b": 150}, {("a", 30, "volume"), ("b", 30, "volume")}),
        ({"a": 100}, {"a": 90, "b": 10}, {("b", 30, "share")}),
        ({"a": 1, "b": 3}, {"a": 4}, set()),
        ({"a": 100_000, "b": 300_000}, {"a": 120_000, "b": 280_000}, set()),
    ],
    ids=["share", "volume", "new class", "too few to tell", "certain but slight"],
)
def test_spike_is_a_rise_that_is_large_and_beyond_chance(usual, last, found):
    assert spikes([usual] * 30 + [last]) == found


def test_start_and_regular_bursts_are_no_spikes():
    assert spikes([{"a": 1}] + [{"a": 500}] * 10) == set()
    assert spikes([{"a": 500}, {}, {}] * 30) == set()


def test_steady_noisy_stream_has_almost_no_spikes():
    chance = random.Random(1)

    def bar():
        labels = chance.choices("abc", (5, 3, 2), k=chance.randint(10, 30))
        return {label: labels.count(label) for label in "abc"}

    assert sum(len(spikes([bar() for _ in range(90)])) for _ in range(50)) <= 5


def test_timeline_forgets_what_left_its_window():
    timeline = Timeline(5)
    for second in range(10_000):
        timeline.add(START + second, {"old" if second < 9000 else "new": 2})
    report = timeline.report(START + 9999)
    assert [each["label"] for each in report["classes"]] == ["new"]
    assert report["totals"] == [10] * BARS
    assert timeline.rate(START + 9999.99) == pytest.approx(2, rel=0.01)
    assert len(timeline._bars) < 2 * BARS


@pytest.fixture(scope="module")
def model():
    model, events = TextClassifier(), sample_events()
    model.learn_many([e["text"] for e in events], [e["label"] for e in events])
    return model


def offer(kept, model, second, texts):
    answers = []
    for text in texts:
        label, odds = model.predict_one(text), model.predict_proba_one(text)
        answers.append(Answer(text[:9], label, odds[label], odds, None, "1"))
    kept.offer(START + second, Events(texts=texts), answers, model)


def test_flood_is_sampled_and_memory_stays_bounded(model):
    kept, texts = sample.Sample(), [event["text"] for event in sample_events()[:50]]
    for second in range(400):
        offer(kept, model, second, texts)
    posts = kept.newest(10**6, None, "")
    assert len(posts) == sample.KEPT
    assert posts[0].number == sample.BURST + 399 * sample.PER_SECOND
    assert {post.text for post in posts} == set(texts)
    offer(kept, model, 500, ["late " * 5000] * 100)
    assert kept.newest(1, None, "")[0].number - posts[0].number < 20
    assert len(kept.newest(1, None, "")[0].text) == sample.LONGEST_TEXT


def test_outage_in_the_sample_shows_in_the_rising_words(model):
    kept = sample.Sample()
    for second, event in enumerate(sample_events()[:570]):
        offer(kept, model, second, [event["text"]])
    rising = kept.rising(since=START)
    assert {"down", "payment"} <= set(rising["negative"])
    assert not {"the", "and", "with", "@forkful"} & {w for words in rising.values() for w in words}
    assert kept.rising(since=START + 1000) == {}


def test_review_offers_each_text_once_least_certain_first(model):
    kept, texts = sample.Sample(), ["awful, rude and late", "a thing", "good but late", "a thing"]
    offer(kept, model, 0, texts)
    order = sorted(set(texts), key=lambda text: max(model.predict_proba_one(text).values()))
    assert [post.text for post in kept.least_certain(9)] == order
    kept.note_label(order[0][:9], order[0], "neutral")
    assert [post.text for post in kept.least_certain(9)] == order[1:]
