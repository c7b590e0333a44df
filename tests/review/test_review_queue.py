"""Which posts are offered, and the measure of whether more labels help."""
# ruff: noqa: F811

import random

import pytest
from desks import EVENTS, desk, distinct_posts  # noqa: F401

from stream_nb.internals import StreamModel
from stream_nb_consumers.events.shapes import Example
from stream_nb_consumers.review.copies import NearCopies
from stream_nb_consumers.review.gain import measure_gain
from stream_nb_consumers.review.labelled import Labelled
from stream_nb_consumers.review.order import most_useful_first
from stream_nb_consumers.review.pile import Post
from stream_nb_consumers.review.queue import Queue
from support import read_lines, until, write_lines

both = pytest.mark.parametrize("command", ["review", "run"])
PRIZE = "You have won a free holiday, call {} today to claim it"


@pytest.mark.parametrize(
    ("text", "other", "is_copy"),
    [
        ("Lost my bag again", "RT @ann: lost my BAG again!! https://t.example/1", True),
        (PRIZE.format(123), PRIZE.format(456), True),
        ("送餐太慢了，等了两个小时，菜都凉了", "送餐太慢了，等了三个小时，菜都凉了！", True),
        ("Потеряли мой багаж снова", "@air потеряли мой багаж снова", True),
        ("good flight", "not good flight", False),
        ("好吃不贵", "贵不好吃", False),
        ("😀", "😡", False),
        ("@ann http://a.example", "@bob http://b.example", False),
    ],
)
def test_near_copies(text, other, is_copy):
    seen = NearCopies()
    seen.add(text)
    assert text in seen
    assert (other in seen) == is_copy


@both
def test_close_calls_come_first_and_near_copies_once(desk, command):
    sure = [{"text": f"awful awful{n} one{n} two{n}"} for n in range(10)]
    copies = [{"text": PRIZE.format(n)} for n in range(30)]
    site = desk(command, [*sure, *copies, {"text": "awful lovely"}])
    queue = site.json("/page/review")
    assert len(queue) == 12
    assert {post["text"][:7] for post in queue[:3]} >= {"You hav", "awful l"}
    site.label(next(post for post in queue if "won" in post["text"]), "bad")
    assert len(site.restart().json("/page/review")) == (11 if command == "review" else 0)


@both
def test_after_forty_skips_the_rest_come_once_and_then_the_skipped(desk, command):
    posts, seen = distinct_posts(50), []
    site = desk(command, posts)
    while post := site.next():
        seen.append(post["text"])
        if len(seen) <= 40:
            site.json("/page/review/skip", {"text": post["text"]})
        else:
            site.label(post, "good")
    assert sorted(seen) == sorted(post["text"] for post in posts)
    site.next(restore_skipped=True)
    assert {post["text"] for post in site.json("/page/review")} == set(seen[:40])


def test_labelled_text_that_comes_again_after_a_restart_is_not_offered(desk, tmp_path):
    site = desk("run", [{"text": "the old one"}])
    site.label(first := site.next(), "good")
    site.restart()
    again = [{"text": "the old one"}, {"id": "x", "text": "the old one"}, {"text": "news"}]
    write_lines(tmp_path / "posts.jsonl", again, "a")
    assert [post["text"] for post in until(lambda: site.json("/page/review"))] == ["news"]
    found = site.json("/page/review/find", again[1])
    assert (found["id"], found["given"]) == (first["id"], "good")


def test_review_creates_its_file_and_goes_on_where_it_stopped(desk):
    site = desk("review", [{"text": post["text"]} for post in distinct_posts(4)] * 2, None)
    done = [site.label(post := site.next(), label) and post["text"] for label in "ab"]
    assert [event["text"] for event in read_lines(site.training)] == done
    left = [post["text"] for post in site.restart().json("/page/review")]
    assert len({*left, *done}) == len(left + done) == 4
    progress = site.json("/page/review/progress")
    assert (progress["labelled"], progress["posts"], progress["gain"]) == (2, 4, None)


def examples(count, vocabulary, seed):
    """Each word belongs to one class, so the more words there are, the more labels it takes."""
    chance = random.Random(seed)
    labels = [chance.choice("ab") for _ in range(count)]
    return [(f"{label}{chance.randrange(vocabulary)}", label) for label in labels]


@pytest.mark.parametrize(("vocabulary", "verdict"), [(150, "helping"), (3, "levelled")])
def test_gain_agrees_with_what_doubling_the_labels_really_gains(vocabulary, verdict):
    true, pile = examples(300, vocabulary, 1), examples(1000, vocabulary, 2)
    texts = [text for text, _ in pile]

    def new_model():
        return StreamModel("textbook")

    def accuracy(count):
        model = new_model()
        model.learn_many(*map(list, zip(*true[:count], strict=True)))
        return sum(model.predict_one(text) == label for text, label in pile) / len(pile)

    gain = measure_gain(true, [], texts, new_model)
    assert gain.verdict == verdict
    assert abs(gain.accuracy - (accuracy(300) - accuracy(150))) <= gain.margin


def test_progress_gets_a_verdict_once_there_are_enough_labels(desk):
    events = [event | {"text": f"{event['text']} {n}"} for n in range(2) for event in EVENTS]
    site = desk("review", [{"text": f"awful x{n}"} for n in range(30)], events)
    gain = until(lambda: site.json("/page/review/progress")["gain"])
    assert (gain["labels"], gain["verdict"]) == (60, "levelled")


def test_of_equally_close_calls_the_class_that_is_seldom_given_comes_first():
    model = StreamModel("textbook")
    model.learn_many(["awful", "great"], ["bad", "good"])
    texts = ["awful"] * 25 + ["great"] + ["awful"] * 25
    for seed in range(5):
        assert most_useful_first(texts, model, random.Random(seed))[0] == 25


def test_a_replay_offers_the_posts_that_it_has_learned_until_they_are_labelled_here(desk):
    site = desk("review", distinct_posts(1))
    posts = [Post(event["id"], event["text"]) for event in EVENTS[:2]]
    assert Queue(lambda: posts, Labelled(site.process.model)).first(5) == []
    labelled = Labelled(site.process.model, replay=True)
    labelled.note([Example(posts[0].text, posts[0].id, "good")])
    assert Queue(lambda: posts, labelled).first(5) == posts[1:]


def test_an_empty_queue_rests_between_searches(desk):
    now, posts = [0.0], []
    labelled = Labelled(desk("review", distinct_posts(1)).process.model)
    queue = Queue(lambda: posts, labelled, clock=lambda: now[0])
    assert queue.next_for("a") is None
    posts.append(Post("1", "news"))
    assert queue.next_for("a") is None
    now[0] = 60
    assert queue.next_for("a") == posts[0]
