"""`seed`: the table of words, the rule, and running it again."""

import pytest

from stream_nb.internals import StreamModel
from stream_nb_consumers.daemons.process import Process
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.programs.seed import seed
from stream_nb_consumers.review.words import read_words
from stream_nb_consumers.settings.loading import Configuration
from stream_nb_consumers.streams.addresses import parse_address
from support import read_lines, train, write_lines

WORDS = "label,word\nbad,late\nbad,lost bag\ngood,thanks\ngood,好吃\n"
TEXTS = [
    "LATE again ",
    "Thanks!",
    "see you later",
    "thanks, but late",
    "late, lost bag, thanks",
    "很好吃",
]


@pytest.fixture
def run_seed(tmp_path):
    def run(words, posts, to="training.jsonl"):
        (tmp_path / "words.csv").write_text(words)
        source = parse_address(str(write_lines(tmp_path / "posts.jsonl", posts)))
        sink = parse_address(to if "://" in to else str(tmp_path / to))
        return seed(Configuration({}, None), Process(), str(tmp_path / "words.csv"), source, sink)

    return run


def numbered(texts):
    return [{"id": str(n), "text": text} for n, text in enumerate(texts)]


def counts(folder, training="training.jsonl"):
    train(folder / training, model=folder / "model")
    model = StreamModel.load(folder / "model")
    return model.class_counts, model.weak_counts


@pytest.mark.parametrize(
    "content",
    [
        "label,word\nbad,late\nbad,lost bag\ngood,thanks\n",
        "\ufeffMy words\r\n\r\nKeyword;Class\r\nLate ;Bad\r\n\r\nlost  bag;bad\r\nthanks;good\r\n",
        "bad,late\nbad,lost bag\ngood,thanks",
        'label\twords\nbad\t"late, lost bag"\ngood\tthanks\n',
    ],
    ids=["clean", "from a spreadsheet", "no header", "several in a cell"],
)
def test_words_are_read_as_people_save_them(tmp_path, content):
    (path := tmp_path / "words.csv").write_text(content)
    assert read_words(str(path), None).labels == {
        "late": "bad",
        "lost bag": "bad",
        "thanks": "good",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no words"),
        ("label,word\nbad,late\n", "only for 'bad'"),
        ("label,word\nbad,late\ngood,LATE\n", "both 'bad' and 'good'"),
        ("label,word\nbad,late\n,lost\ngood,thanks\n", "line 3"),
        ("label,text\nbad,this is a whole post and no word\n", "WORDS comes before POSTS"),
        ("late\nthanks\n", "header label,word"),
        ("bad,good\nlate,thanks\nlost,love\nrude,great\n", "which column holds the classes"),
        ("bad,late,lost\ngood,thanks,love\n", "header label,word"),
    ],
)
def test_unusable_words_are_refused_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "words.csv").write_text(content)
    with pytest.raises(CommandError, match=cause):
        read_words(str(path), None)


def test_the_class_with_most_whole_words_wins_and_ids_are_kept(run_seed, tmp_path):
    catch = run_seed(WORDS, posts := numbered(TEXTS)).catch
    labels = {0: "bad", 1: "good", 4: "bad", 5: "good"}
    assert read_lines(tmp_path / "training.jsonl") == [
        posts[n] | {"label": label, "weak": True} for n, label in labels.items()
    ]
    assert catch.by_word == {"late": 3, "thanks": 3, "lost bag": 1, "好吃": 1}
    assert (catch.by_class, catch.ties) == ({"bad": 2, "good": 2}, 1)


@pytest.mark.parametrize("to", ["training.jsonl", "training.csv"])
@pytest.mark.parametrize(
    "posts", [numbered(TEXTS), [{"text": t} for t in TEXTS]], ids=["ids", "none"]
)
def test_seeding_again_leaves_just_what_the_new_words_give(run_seed, tmp_path, posts, to):
    run_seed(WORDS, posts, to)
    before = (tmp_path / to).read_bytes()
    run_seed(WORDS, posts, to)
    assert (tmp_path / to).read_bytes() == before
    assert counts(tmp_path, to) == ({}, {"bad": 2, "good": 2})
    catch = run_seed("label,word\nother,lost bag\ngood,later\n", posts, to).catch
    assert (catch.written, catch.withdrawn) == (2, 3)
    assert counts(tmp_path, to) == ({}, {"other": 1, "good": 1})


def test_seeding_a_topic_again_withdraws_too(run_seed, topic):
    run_seed(WORDS, posts := numbered(TEXTS), to := topic())
    catch = run_seed("label,word\nbad,late\ngood,later\n", posts, to).catch
    assert (catch.written, catch.withdrawn) == (2, 2)


def test_seeding_leaves_true_labels_alone(run_seed, tmp_path):
    run_seed(WORDS, posts := numbered(TEXTS))
    write_lines(tmp_path / "training.jsonl", [post | {"label": "true"} for post in posts[:2]], "a")
    run_seed("label,word\ngood,again\nbad,nothing\n", posts)
    assert counts(tmp_path) == ({"true": 2}, {})


def test_suggested_words_are_typical_of_a_class_and_catch_further_posts(run_seed):
    texts = ["the #late delayed", "the thanks lovely", "the delayed", *["the end"] * 5]
    seeding = run_seed(WORDS, numbered(texts * 10))
    assert seeding.suggester.suggest(seeding.words, 5) == {"bad": ["delayed"], "good": []}


def test_table_that_cannot_mark_an_event_weak_is_left_alone(run_seed, tmp_path):
    (tmp_path / "labels.csv").write_text(before := "id,text,label\n9,fine,good\n")
    with pytest.raises(CommandError, match="no weak column"):
        run_seed(WORDS, numbered(TEXTS), "labels.csv")
    assert (tmp_path / "labels.csv").read_text() == before
