"""The archive counts each post once, finds it again, and forgets it when it should."""

import gzip
import multiprocessing
import random
import re
import sqlite3
from pathlib import Path

import pytest
from archives import NOW, Clock, labelled, on_disk, texts_of, totals

from stream_nb_consumers.archive import UNLABELLED, Archive, ArchiveError, Limits, index, sampling

DAY = 86400


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def archive(tmp_path, clock):
    archive = Archive.open(tmp_path / "posts.db", clock=clock)
    yield archive
    archive.close()


def test_redelivery_counts_once_also_after_a_restart(archive, clock):
    archive.add(labelled(["a", "b", "a"]))
    clock.now += 600
    again = Archive.open(archive.path, clock=clock)
    again.add(labelled(["b", "c"]))
    assert totals(again) == {"negative": 3}
    assert again.post("b").time == NOW


def test_later_answer_or_edit_replaces_the_earlier(archive):
    archive.add(labelled(["late", "fine"], ids=[1, 2], labels=None))
    archive.add(labelled(["late", "fine indeed"], ids=[1, 2], labels=["negative", "positive"]))
    assert totals(archive) == {"negative": 1, "positive": 1}
    assert texts_of(archive, label="positive", search="fine") == ["fine indeed"]
    assert texts_of(archive, label=UNLABELLED) == []


@pytest.mark.parametrize("places", [False, True])
def test_two_files_that_number_from_one_are_both_counted(archive, places):
    for _ in range(2):
        archive.add(labelled(["a", "b"], ids=[1, 2], source="monday", places=places))
        archive.add(labelled(["c", "d"], ids=[1, 2], source="tuesday", places=places))
    assert totals(archive) == {"negative": 4}
    assert [post.text for post in archive.with_ids(["1"])["1"]] == ["c", "a"]


def test_new_text_at_an_old_line_number_is_a_new_post(archive):
    archive.add(labelled(["a"], ids=[1], places=True), labelled(["b"], ids=[1], places=True))
    assert totals(archive) == {"negative": 2}


def test_posts_are_placed_by_event_time_and_unwatched_time_is_unknown(archive):
    week_ago = NOW - 7 * DAY
    archive.add(labelled(["b", "a", "c", "d"], [week_ago + 130, week_ago, None, NOW + DAY]))
    counts = archive.counts(week_ago - 60, week_ago + 240, 60)
    assert counts.totals == [0, 1, 0, 1, 0]
    assert counts.known == [False, True, True, True, False]
    assert texts_of(archive) == ["d", "c", "b", "a"]
    archive.watch(NOW - 10, NOW - 7)
    archive.watch(NOW - 7, NOW)
    recent = archive.counts(NOW - 15, NOW + 5, 5)
    assert (recent.totals, recent.known) == ([0, 0, 0, 2], [False, True, True, True])
    assert archive.watched(NOW - DAY, NOW + 1) == [(NOW - 10, NOW)]


def test_counts_agree_at_every_step(archive):
    chance = random.Random(0)
    times = [NOW - chance.uniform(1, 3 * DAY) for _ in range(500)]
    archive.add(labelled([str(time) for time in times], times))
    for start, step in [(NOW - 3 * DAY, 3600), (NOW - DAY - 60, 420), (NOW - 1800, 15)]:
        counts = archive.counts(start, NOW, step)
        edges = [start + bar * step for bar in range(len(counts.totals))]
        assert counts.totals == [sum(edge <= t < edge + step for t in times) for edge in edges]


TEXTS = [
    "The APP is down", "so happy", "the app's icon", "l’app est lente", "Café crème",
    "I can’t log in", "you can log out", "送餐太慢了", "餐送到了", "great 👍🏽!", "AT&amp;T",
    "ＦＵＬＬ Straße", "مَرْحَبًا بكم",
    "नमस्ते दुनिया", "word " * 1500 + "finale",
]  # fmt: skip


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("app", [0, 2, 3]), ("CAFE creme", [4]), ("cafe\u0301", [4]), ("cant", [5]), ("can't", [5]),
        ("can", [6]), ('"log in"', [5]), ('"in log"', []), ("in log", [5]), ("送餐", [7]),
        ("餐", [7, 8]), ("👍", [9]), ("at&t", [10]), ("full strasse", [11]), ("مرحبا", [12]),
        ("नमस्ते", [13]), ("नमस", []), ("finale", [14]), ("app OR happy", []), ('ap* "', []),
        ("?!", []), ("\ue000", []), ("app\x00\ud800", [0, 2, 3]),
    ],
)  # fmt: skip
def test_search_finds_whole_words_and_phrases(search, found):
    archive = Archive.in_memory()
    archive.add(labelled(TEXTS))
    assert texts_of(archive, search=search)[::-1] == [TEXTS[at] for at in found]


def test_paging_reaches_every_match_while_posts_arrive(archive):
    texts = [f"app {number}" for number in range(262)]
    archive.add(labelled(texts, NOW - 5), labelled(["app x"], labels="positive"))
    seen, before = [], None
    while True:
        found = archive.posts(label="negative", search="app", end=NOW, before=before)
        assert (found.total, found.missing, found.sampled) == (262, 0, False)
        seen += [post.text for post in found.posts]
        archive.add(labelled([f"app new {len(seen)}"]))
        if not (before := found.next):
            break
    assert seen == texts[::-1]


def test_review_offers_each_text_once_and_none_that_was_labelled(archive):
    archive.add(labelled(["a", "b", "a", " ", "c"], ids=range(5)))
    assert [post.text for post in archive.unreviewed()] == ["c", "a", "b"]
    archive.note_label("0", "a", "neutral")
    assert [post.text for post in archive.unreviewed()] == ["c", "b"]
    assert archive.post("0").given == "neutral"
    archive.note_label("0", "a", None)
    assert len(archive.unreviewed()) == 3


def test_erased_post_leaves_no_trace_and_does_not_come_back(archive):
    for round in range(30):
        archive.add(labelled([f"filler {round} {number}" for number in range(50)]))
        if round == 3:
            archive.add(labelled(["my xylophone", "a quagga"], ids=["alice-1", "alice-2"]))
    assert b"ylophone" in on_disk(archive.path)
    assert archive.erase(ids=["alice-1", "nobody"], texts=["a quagga"]) == 2
    archive.add(labelled(["my xylophone, edited"], ids=["alice-1"]))
    assert not any(word in on_disk(archive.path) for word in (b"ylophone", b"uagga", b"alice"))
    assert totals(archive) == {"negative": 1502}
    assert (archive.posts().total, archive.posts().missing) == (1500, 2)


def test_shuffled_posts_in_many_shards_are_paged_in_order_and_erased(archive, monkeypatch):
    monkeypatch.setattr(index, "_LARGEST", 20_000)
    chance = random.Random(0)
    numbers = chance.sample(range(3000), 3000)
    texts = {n: f"post zq{n}qz " + "and so on " * chance.randint(0, 20) for n in range(3000)}
    for first in range(0, 3000, 50):
        some = numbers[first : first + 50]
        archive.add(labelled([texts[n] for n in some], [NOW - n for n in some], ids=some))
    assert archive.erase(map(str, range(0, 3000, 2))) == 1500
    assert not any(int(n) % 2 == 0 for n in re.findall(rb"zq(\d+)qz ", on_disk(archive.path)))
    first = archive.posts(search="post", most=5)
    second = archive.posts(search="post", most=5, before=first.next)
    assert [int(post.id) for post in first.posts + second.posts] == list(range(1, 20, 2))
    assert second.total == 1500


def test_posts_last_thirty_days_and_counts_a_year(archive, clock):
    batch = labelled(["old", "recent", "new"], [NOW - 31 * DAY, NOW - 29 * DAY, NOW - 1])
    for _ in range(2):
        archive.add(batch)
        archive.expire()
        assert (texts_of(archive), totals(archive)) == (["new", "recent"], {"negative": 3})
    clock.now += 31 * DAY
    archive.expire()
    assert (texts_of(archive), totals(archive)) == ([], {"negative": 3})
    clock.now += 335 * DAY
    archive.expire()
    assert (archive.extent(), archive.watched(0, clock.now)) == (None, [])


def test_old_file_gets_its_thirty_days(archive, clock):
    archive.add(labelled(["2015", "undated"], [1_424_000_000, None]))
    clock.now += 29 * DAY
    archive.expire()
    assert texts_of(archive) == ["undated", "2015"]
    clock.now += 2 * DAY
    archive.expire()
    assert (texts_of(archive), totals(archive)) == ([], {"negative": 2})


def test_size_limit_drops_the_oldest_posts_and_keeps_their_counts(tmp_path, clock):
    archive = Archive.open(tmp_path / "posts.db", Limits(size=1024**2), clock)
    chance = random.Random(0)
    for _ in range(60):
        clock.now += 1
        texts = [" ".join(f"w{chance.randrange(5000)}" for _ in range(20)) for _ in range(100)]
        archive.add(labelled(texts, ids=[hash(text) for text in texts]))
    found = archive.posts()
    assert found.posts[0].text == texts[-1]
    assert 1000 < found.total == 6000 - found.missing < 6000
    archive.close()
    assert len(on_disk(archive.path)) <= 1024**2


def test_in_memory_counts_are_exact_and_posts_a_sample_that_says_so(clock):
    archive = Archive.in_memory(clock)
    archive.add(labelled([f"first {number}" for number in range(1000)]))
    assert (archive.posts().total, archive.posts().sampled) == (1000, False)
    for second in range(10):
        clock.now += 1
        archive.add(labelled([f"{second} {number}" for number in range(3000)]))
    found = archive.posts()
    assert totals(archive) == {"negative": 31_000}
    assert found.total == sampling.BURST + 10 * sampling.PER_SECOND
    assert (found.sampled, found.missing) == (True, 31_000 - found.total)


def write_share(path, worker):
    archive = Archive.open(path)
    for round in range(20):
        archive.add(labelled([f"all {round}", f"{worker} {round}"]))
    archive.close()


def test_workers_create_and_share_one_file(tmp_path):
    path, context = tmp_path / "posts.db", multiprocessing.get_context("spawn")
    workers = [context.Process(target=write_share, args=(path, each)) for each in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert totals(Archive.open(path)) == {"negative": 80}


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("PRAGMA user_version = 2", "has version 2"),
        ("PRAGMA application_id = 0", "not a stream-nb archive"),
        (None, "damaged, or no archive"),
    ],
)
def test_other_file_is_refused_and_left_as_it_is(tmp_path, statement, complaint):
    path = tmp_path / "posts.db"
    if statement:
        Archive.open(path).close()
        other = sqlite3.connect(path)
        other.execute(statement)
        other.close()
    else:
        path.write_text("text,label\n" * 100)
    before = path.read_bytes()
    with pytest.raises(ArchiveError, match=complaint):
        Archive.open(path)
    assert path.read_bytes() == before


def test_archive_of_version_one_still_opens_whole(tmp_path, clock):
    path = tmp_path / "posts.db"
    path.write_bytes(gzip.decompress((Path(__file__).parent / "version-1.db.gz").read_bytes()))
    archive = Archive.open(path, clock=clock)
    assert totals(archive) == {"negative": 45, "positive": 100}
    assert [spike.words for spike in archive.spikes()] == [["mouldy", "bread"]]
    assert texts_of(archive, search="cafe 送餐 dont") == ["Café: don’t 送餐"]
    archive.add(labelled(["deleted"], ids=["gone"]))
    assert archive.delete(["odd"]) == 1
    assert (archive.posts(search="cafe").total, archive.posts().total) == (0, 143)
