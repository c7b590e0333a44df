"""Threads, forks, and code that calls the model from inside a call."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stream_nb import MultinomialNB, TextClassifier
from support import sample_events

EVENTS = sample_events(2000)
TEXTS, LABELS = [e["text"] for e in EVENTS], [e["label"] for e in EVENTS]


def test_a_batch_is_scored_by_one_model_while_another_thread_grows_it():
    model, done = TextClassifier(max_features=5000), threading.Event()
    model.learn_many(TEXTS[:50], LABELS[:50])

    def score():
        while True:
            answers = model.predict_proba_many([TEXTS[0] + " &lt; ж"] * 300)
            assert answers == answers[:1] * 300
            if done.is_set():
                return

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(score) for _ in range(2)]
        for start in range(0, 2000, 50):
            model.learn_many(TEXTS[start : start + 50], [f"class {start % 450}"] * 50)
        done.set()
        for reader in readers:
            reader.result()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_while_threads_use_the_model_gets_it_whole_and_unlocked():
    model, done = TextClassifier(), threading.Event()

    def repeat(work):
        while not done.is_set():
            work()

    def child():
        assert model.class_counts.total() % len(TEXTS) == 0
        model.learn_one("in the child", "child")

    with ThreadPoolExecutor(2) as pool:
        pool.submit(repeat, lambda: model.learn_many(TEXTS, LABELS))
        pool.submit(repeat, lambda: model.predict_many(TEXTS))
        children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(4)]
        for each in children:
            each.start()
        done.set()
    for each in children:
        each.join(30)
        each.kill()
    assert [each.exitcode for each in children] == [0] * 4


@pytest.mark.parametrize("batch", [False, True])
def test_a_count_that_calls_the_model_as_it_is_read_is_counted_rightly(batch):
    model = MultinomialNB()
    model.learn_one({"gone": 1}, "first")

    class Meddling:
        def __float__(self):
            model.predict_one({f"other{n}": 1 for n in range(5000)})
            model.unlearn_one({"gone": 1}, "first")
            return 2.0

    x = {"a": 1, "b": Meddling(), "c": 3}
    model.learn_many([x], ["x"]) if batch else model.learn_one(x, "x")
    assert dict(model.feature_counts) == {"a": {"x": 1}, "b": {"x": 2}, "c": {"x": 3}}


def test_a_signal_handler_may_use_the_model_in_the_middle_of_a_batch():
    model, seen = TextClassifier(), []
    model.learn_many(TEXTS, LABELS)
    earlier = signal.signal(signal.SIGVTALRM, lambda *_: seen.append(model.class_counts.total()))
    try:
        while len(seen) < 3:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
            model.predict_many(TEXTS * 5)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert set(seen) == {len(TEXTS)}
