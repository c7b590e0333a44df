"""Spikes: found, named and covered, and none in traffic that only looks busy."""

import random
from collections import Counter

import pytest
from archives import NOW, Clock, Traffic, labelled

from stream_nb_consumers.archive import Archive
from stream_nb_consumers.archive.counts import Tally
from stream_nb_consumers.archive.subjects import telling_words
from stream_nb_consumers.archive.upkeep import Upkeep
from support import sample_events

HOUR, DAY = 3600, 86400


def spikes_in_counts(bars):
    """Bars of 5 seconds, with no texts, so that only the shares can tell."""
    archive, tally = Archive.in_memory(Clock()), Tally()
    start = NOW - 5 * len(bars)
    for number, counts in enumerate(bars):
        for label, count in counts.items():
            tally.count([start + 5 * number], [label], count)
    with archive.database.writing() as db:
        tally.write(db, NOW)
    Upkeep(archive).find_spikes()
    return [(s.label, (s.start - start) // 5, (s.end - start) // 5) for s in archive.spikes()]


@pytest.mark.parametrize(
    ("usual", "last", "found"),
    [
        ({"a": 10, "b": 30}, {"a": 30, "b": 10}, [("a", 30, 31)]),
        ({"a": 100}, {"a": 90, "b": 10}, [("b", 30, 31)]),
        ({"a": 1, "b": 3}, {"a": 4}, []),
        ({"a": 100_000, "b": 300_000}, {"a": 120_000, "b": 280_000}, []),
        ({"a": 10, "b": 30}, {"a": 50, "b": 150}, []),
        ({"": 40}, {"a": 30, "b": 10}, []),
    ],
    ids=["share", "new class", "too few", "certain but slight", "same mix", "end of warm-up"],
)
def test_spike_is_a_change_of_mix_that_is_large_and_beyond_chance(usual, last, found):
    assert spikes_in_counts([usual] * 30 + [last]) == found


def test_steady_noisy_stream_has_no_spikes():
    chance = random.Random(1)

    def bar():
        return Counter(chance.choices("abc", (5, 3, 2), k=chance.randint(10, 30)))

    assert not any(spikes_in_counts([bar() for _ in range(700)]) for _ in range(6))


@pytest.mark.parametrize(
    "sizes",
    [
        [60, 0, 0] * 15,
        [20] * 15 + [0] * 18 + [380] + [20] * 6,
        [1500] + [10] * 20,
        [1] + [100] * 15,
    ],
    ids=["batches every 30 s", "pause and resume", "backlog", "start"],
)
def test_uneven_arrival_makes_no_spikes(sizes):
    traffic = Traffic()
    for size in sizes:
        traffic.arrive(traffic.ordinary(size), seconds=10)
    assert traffic.archive.spikes() == []


def test_long_burst_is_one_spike_that_covers_it_and_keeps_its_name():
    traffic = Traffic()
    for _ in range(10):
        traffic.arrive(traffic.ordinary(40), seconds=30)
    began, ids = traffic.clock.now, set()
    for _ in range(12):
        traffic.arrive(traffic.ordinary(40) + traffic.complaints(40, "mouldy"), seconds=30)
        ids |= {spike.id for spike in traffic.archive.spikes()}
    for _ in range(8):
        traffic.arrive(traffic.ordinary(40), seconds=30)
    [spike] = traffic.archive.spikes()
    assert ({spike.id}, spike.label, spike.words[0]) == (ids, "negative", "mouldy")
    assert (spike.start, spike.end) == pytest.approx((began, began + 360), abs=30)
    opened = traffic.archive.posts(label=spike.label, start=spike.start, end=spike.end)
    assert opened.total == spike.count > 480
    assert spike.usual == pytest.approx(spike.count - 480, rel=0.3)
    assert ["mouldy" in post.text for post in traffic.archive.examples(spike)] == [True] * 3


def test_two_subjects_are_two_spikes_and_one_subject_in_two_classes_is_one():
    traffic = Traffic()
    traffic.arrive(traffic.ordinary(400), seconds=300)
    traffic.arrive(traffic.complaints(70, "mouldy") + traffic.complaints(20, "mouldy", "neutral"))
    traffic.arrive(traffic.ordinary(200), seconds=120)
    traffic.arrive(traffic.complaints(70, "lorry"))
    found = [(spike.label, spike.words[0]) for spike in traffic.archive.spikes()]
    assert found == [("negative", "mouldy"), ("negative", "lorry")]


def test_rise_of_every_class_on_one_subject_is_a_spike():
    traffic = Traffic()
    traffic.arrive(traffic.ordinary(600), seconds=600)
    traffic.arrive([(f"{text} merger", label) for text, label in traffic.ordinary(300)], seconds=60)
    assert [spike.words[0] for spike in traffic.archive.spikes()] == ["merger"]


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled", "by class"])
def test_forty_complaints_over_one_a_minute_are_found_in_last_weeks_file(order):
    traffic, start = Traffic(), NOW - 7 * DAY
    chance, burst = traffic.chance, start + 8 * HOUR
    posts = [(start + chance.uniform(0, 12 * HOUR), *post) for post in traffic.ordinary(720)]
    posts += [(burst + chance.uniform(0, 600), *p) for p in traffic.complaints(40, "mouldy")]
    if order != "shuffled":
        posts.sort(reverse=order == "newest first")
    if order == "by class":
        posts.sort(key=lambda post: post[2])
    for first in range(0, len(posts), 100):
        times, texts, labels = map(list, zip(*posts[first : first + 100], strict=True))
        traffic.archive.add(labelled(texts, times, labels, ids=times))
        traffic.upkeep.find_spikes(patient=False)
    traffic.upkeep.finish()
    [spike] = traffic.archive.spikes()
    assert spike.words[0] == "mouldy"
    assert (spike.start, spike.end) == pytest.approx((burst, burst + 600), abs=180)


def test_forty_complaints_on_no_subject_are_a_spike_where_most_posts_are_complaints():
    traffic = Traffic()
    for _ in range(12):
        traffic.arrive(traffic.ordinary(9) + traffic.complaints(6, ""), seconds=900)
    traffic.arrive(traffic.ordinary(6) + traffic.complaints(44, ""), seconds=600)
    assert [(spike.label, spike.words) for spike in traffic.archive.spikes()] == [("negative", [])]


def test_outage_in_the_sample_is_named_without_common_words():
    complaints = [
        (number, event["text"])
        for number, event in enumerate(sample_events()[:570])
        if event["label"] == "negative"
    ]
    during = [text for number, text in complaints if number >= 520]
    words = telling_words(during, [text for number, text in complaints if number < 520])
    assert {"down", "payment"} <= {word.spelling for word in words}
    assert not {"the", "and", "with", "forkful"} & {word.spelling for word in words}


@pytest.mark.parametrize(
    ("alphabet", "glue", "subject"),
    [
        ("送餐太慢了味道很好不错分量少饭菜凉", "", "系统崩溃"),
        ("送餐太慢了味道很好不错分量少饭菜凉", "", "停电"),
        (["खाना", "बहुत", "देर", "ठंडा", "आया"], " ", "बिजली"),
        (["très", "lent", "froid", "l’appli"], " ", "grève"),
    ],
)
def test_subject_is_a_whole_word_in_any_script(alphabet, glue, subject):
    chance = random.Random(0)

    def text(*middle):
        return glue.join([*chance.choices(alphabet, k=6), *middle, *chance.choices(alphabet, k=6)])

    words = telling_words([text(subject) for _ in range(40)], [text() for _ in range(400)])
    assert [word.spelling for word in words] == [subject]
