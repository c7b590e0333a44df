"""The first day: macro-F1 from seed words and few labels, and the review queue against chance.

Each stream's last 1,500 posts are the test. Words go through `seed`'s rule, posts are chosen by
the page's queue, and both reach the model as training events.
"""

import random
from collections import Counter
from contextlib import closing
from statistics import mean

from common import ROOT, Targets, read, table
from stream_nb.internals import StreamModel
from stream_nb_consumers.events.shapes import Events, Example
from stream_nb_consumers.model.checkpoint import Checkpoint
from stream_nb_consumers.model.learner import CurrentModel, Learner
from stream_nb_consumers.review.gain import measure_gain
from stream_nb_consumers.review.labelled import Labelled
from stream_nb_consumers.review.pile import Post
from stream_nb_consumers.review.queue import Queue
from stream_nb_consumers.review.seeding import Seeding
from stream_nb_consumers.review.words import read_words
from stream_nb_consumers.streams.records import Batch

SEEDED = ["airline", "semeval", "sentiment140", "sms"]
STREAMS = ["airline", "davidson", "offensive", "semeval", "sentiment140", "sms", "waimai"]
WORDS = ROOT.parent / "shared" / "data" / "seed_words"
TEST, SEED_PILE, REVIEW_PILE = 1500, 5000, 3000
RUNS, RANDOM_RUNS, AT_ONCE = 16, 64, 20


class Stream:
    def __init__(self, name: str) -> None:
        texts, labels = read(f"streams/{name}")
        examples = list(map(Example, texts, map(str, range(len(texts))), labels))
        self.name, self.pile, self.test = name, examples[:-TEST], examples[-TEST:]

    def macro_f1(self, learner: Learner) -> float:
        guesses = learner.model.predict_many([example.text for example in self.test])
        truth = [example.label for example in self.test]
        hits = Counter(label for label, guess in zip(truth, guesses, strict=True) if label == guess)
        sizes = Counter([*truth, *guesses])
        return 100 * mean(2 * hits[label] / sizes[label] for label in set(truth))


def teach(learner: Learner, examples: list[Example]) -> Learner:
    events = Events(Batch(examples), list(range(len(examples))))
    for example in examples:
        events.ids.append(str(example.id))
        events.texts.append(example.text)
        events.labels.append(learner.classes.admit(example.label))
        events.times.append(None)
        events.forgets.append(False)
        events.weak.append(example.weak)
    learner.apply(events)
    return learner


def finished(examples: list[Example]) -> Learner:
    """As a trainer leaves the model at its end."""
    learner = teach(Learner(StreamModel(), Checkpoint()), examples)
    learner.model.finish_calibration()
    return learner


def from_words(stream: Stream) -> list[float]:
    pile = stream.pile[:SEED_PILE]
    with closing(Seeding(read_words(str(WORDS / f"{stream.name}.csv"), None))) as seeding:
        weak = seeding.events_for([str(post.id) for post in pile], [post.text for post in pile])

    def with_labels(seeds: list[Example], count: int) -> float:
        runs = [pile[run * count : (run + 1) * count] for run in range(4)]
        return mean(stream.macro_f1(finished([*seeds, *labels])) for labels in runs)

    starts: list[list[Example]] = [[], weak]
    mixed = [with_labels(seeds, count) for count in (100, 1000) for seeds in starts]
    return [stream.macro_f1(finished(weak)), *mixed]


def reviewed(pile: list[Example], chance: random.Random) -> list[Example]:
    """300 labels, in the order in which the page asks for them."""
    learner = Learner(StreamModel(), Checkpoint())
    labelled, by_id = Labelled(CurrentModel(learner)), {post.id: post for post in pile}
    posts = [Post(str(post.id), post.text) for post in pile]
    queue, given = Queue(lambda: posts, labelled, chance), list[Example]()
    while len(given) < 300:
        examples = [by_id[post.id] for post in queue.first(AT_ONCE)]
        labelled.note(examples)
        teach(learner, examples)
        given += examples
    return given


def by_order(stream: Stream) -> tuple[list[float], list[tuple[float, float, float]]]:
    """Macro-F1 at 100 and 300 labels; and the page's gain, its margin and the true gain."""
    pile = stream.pile[:REVIEW_PILE]
    drawn = [random.Random(run).sample(pile, 300) for run in range(RANDOM_RUNS)]
    queued = [reviewed(pile, random.Random(run)) for run in range(RUNS)]
    scores = [
        mean(stream.macro_f1(finished(labels[:count])) for labels in runs)
        for count in (100, 300)
        for runs in (drawn, queued)
    ]
    return scores, [gains(pile, labels) for labels in queued[:4]]


def gains(pile: list[Example], labels: list[Example]) -> tuple[float, float, float]:
    given = {label.id for label in labels}
    rest = [post for post in pile if post.id not in given]
    texts = [post.text for post in rest]

    def accuracy(examples: list[Example]) -> float:
        guesses = finished(examples).model.predict_many(texts)
        return float(mean(guess == post.label for guess, post in zip(guesses, rest, strict=True)))

    gain = measure_gain([(each.text, str(each.label)) for each in labels], [], texts, StreamModel)
    true = accuracy(labels) - accuracy(labels[: len(labels) // 2])
    return 100 * gain.accuracy, 100 * gain.margin, 100 * true


def with_mean(headers: list[str], rows: dict[str, list[float]]) -> list[float]:
    means = [mean(column) for column in zip(*rows.values(), strict=True)]
    lines = [*rows.items(), ("mean", means)]
    table(["", *headers], [[name, *(f"{value:.1f}" for value in row)] for name, row in lines])
    return means


def main() -> None:
    streams, targets = {name: Stream(name) for name in STREAMS}, Targets()
    words, _, hundred, alone, thousand = with_mean(
        ["words", "100 labels", "words + 100", "1,000 labels", "words + 1,000"],
        {name: from_words(streams[name]) for name in SEEDED},
    )
    targets.at_least("Words alone", words, 62, "")
    targets.at_least("Words and 100 labels", hundred, 68.5, "")
    targets.at_most("What words cost at 1,000 labels", alone - thousand, 0.3, "")

    results = {name: by_order(stream) for name, stream in streams.items()}
    *_, drawn, queued = with_mean(
        ["random, 100", "queue, 100", "random, 300", "queue, 300"],
        {name: scores for name, (scores, _) in results.items()},
    )
    targets.at_least("The queue's lead over random at 300 labels", queued - drawn, 2, "")

    print("Points of accuracy that labels 151 to 300 gained:\n")
    with_mean(
        ["the page says", "give or take", "true"],
        {name: list(map(mean, zip(*runs, strict=True))) for name, (_, runs) in results.items()},
    )
    runs = [run for _, each in results.values() for run in each]
    within = sum(abs(said - true) <= margin for said, margin, true in runs)
    print(f"The true gain is within the page's margin in {within} of {len(runs)} runs.\n")
    targets.finish()


if __name__ == "__main__":
    main()
