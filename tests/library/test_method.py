"""The formulas: worked examples, the plain-Python oracle, and the edges."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle import Oracle, softmax
from stream_nb import TextClassifier

MOVIES = [
    ("I loved the movie", "+"),
    ("I hated the movie", "-"),
    ("a great movie. good movie", "+"),
    ("poor acting", "-"),
    ("great acting. a good movie", "+"),
]


def trained(examples, *preset, **options):
    model = TextClassifier(*preset, **options)
    for text, label in examples:
        model.learn_one(text, label)
    return model


def test_the_movie_example_gives_the_textbook_numbers():
    model = trained(MOVIES, "textbook")

    def p(word, label):
        prior = model.joint_log_likelihood("")[label]
        return math.exp(model.joint_log_likelihood(word)[label] - prior)

    assert model.n_terms == 10
    assert [p("movie", "+"), p("hated", "+"), p("poor", "-")] == pytest.approx(
        [5 / 24, 1 / 24, 2 / 16]
    )
    joint = model.joint_log_likelihood("I hated the poor acting")
    assert [f"{math.exp(joint[label]):.2e}" for label in "+-"] == ["6.03e-07", "1.22e-05"]
    assert model.predict_one("I hated the poor acting") == "-"


def test_the_abuse_example_is_fine_and_names_its_unknown_words():
    posts = [
        ("my dog has flea problems help please", "fine"),
        ("my dalmation is so cute I love him", "fine"),
        ("mr licks ate my steak how to stop him", "fine"),
        ("maybe not take him to dog park stupid", "abusive"),
        ("stop posting stupid worthless garbage", "abusive"),
        ("quit buying worthless dog food stupid", "abusive"),
    ]
    explanation = trained(posts, "textbook", presence=True).explain("I love my dog and my family")
    assert (explanation.label, explanation.unknown) == ("fine", ["and", "family"])


words = st.sampled_from(
    ["a", "not", "good", "goodness", "bad", "never", "día", "ужас", "x" + "yz" * 15]
)
texts = st.lists(words, min_size=1, max_size=9)
options = st.fixed_dictionaries(
    {
        "tokenizer": st.sampled_from(["tweets", "words"]),
        "pairs": st.booleans(),
        "pieces": st.booleans(),
        "presence": st.booleans(),
        "alpha": st.sampled_from([0.01, 1, 2.5]),
        "smoothing": st.sampled_from(["uniform", "proportional"]),
        "unknown": st.sampled_from(["score", "ignore"]),
        "priors": st.sampled_from(["learned", "softened", "uniform"]),
        "calibrate": st.booleans(),
    }
)


@given(options, st.lists(st.tuples(texts, st.sampled_from("abcd")), min_size=1, max_size=12), texts)
def test_every_combination_of_options_agrees_with_the_oracle(options, examples, query):
    model = trained([(" ".join(text), label) for text, label in examples], **options)
    oracle = Oracle(model._counts.recipe)
    for text, label in examples:
        oracle.learn(text, label)
    assert set(model._counts.export().features()) == set(oracle.counts)
    assert model.joint_log_likelihood(" ".join(query)) == pytest.approx(
        oracle.joint(query), abs=1e-9
    )
    expected = oracle.calibrated(query) if options["calibrate"] else softmax(oracle.joint(query))
    # Calibrated scores are single precision, and the root in the weight magnifies rounding near 0.
    tolerance = 1e-3 if options["calibrate"] else 1e-9
    assert model.predict_proba_one(" ".join(query)) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("preset", ["tweets", "textbook"])
class TestEdges:
    def test_an_empty_model_has_no_answer(self, preset):
        model = TextClassifier(preset)
        assert (model.predict_one("hi"), model.predict_proba_one("hi")) == (None, {})
        assert (model.joint_log_likelihood("hi"), model.predict_many(["hi"])) == ({}, [None])
        assert (model.explain("hi").label, model.explain("hi").unknown) == (None, ["hi"])

    def test_one_class_is_certain(self, preset):
        assert trained(MOVIES[:1], preset).predict_proba_one("anything") == {"+": 1.0}

    def test_empty_text_gets_the_priors(self, preset):
        assert trained(MOVIES, preset).predict_proba_one("") == pytest.approx({"+": 0.6, "-": 0.4})

    def test_a_class_of_empty_texts_does_not_break_the_others(self, preset):
        model = trained([*MOVIES, ("", "blank")], preset)
        assert model.predict_one("great good movie") == "+"
        assert trained([("", "a"), ("", "b")], preset).predict_proba_one("x") == {
            "a": 0.5,
            "b": 0.5,
        }

    def test_five_thousand_words_do_not_underflow(self, preset):
        model = trained(MOVIES, preset)
        odds = model.predict_proba_one("poor hated " * 2500)
        assert odds["-"] > odds["+"]
        assert sum(odds.values()) == pytest.approx(1)
        assert all(map(math.isfinite, model.joint_log_likelihood("poor hated " * 2500).values()))

    def test_the_words_contributions_add_up_to_the_decision(self, preset):
        model = trained(MOVIES, preset)
        explanation = model.explain("I HATED the poor, poor acting & plot")
        odds = explanation.probabilities
        assert (explanation.label, explanation.runner_up) == ("-", "+")
        assert explanation.unknown == ["plot"]
        total = sum(word.weight for word in explanation.words) + math.log(0.4 / 0.6)
        assert total == pytest.approx(math.log(odds["-"] / odds["+"]), abs=1e-5)
        assert all(explanation.text[slice(*w.span)] == w.word for w in explanation.words)
        assert max(explanation.words, key=lambda word: word.weight).word in ("poor", "HATED")


def test_given_priors_are_used_and_must_cover_every_class():
    model = trained(MOVIES, "textbook", priors={"+": 0.1, "-": 0.9})
    assert model.predict_proba_one("") == pytest.approx({"+": 0.1, "-": 0.9})
    with pytest.raises(ValueError, match="no prior"):
        model.learn_one("so so", "neutral")


@pytest.mark.parametrize(
    "options",
    [
        *({"alpha": alpha} for alpha in (0, -1, math.nan, math.inf, "1")),
        *({"max_features": n} for n in (0, 1.5)),
        {"half_life": 0},
        {"preset": "fast"},
        {"priors": {"a": 0}},
        {"smoothing": "none"},
        {"pairs": "yes"},
    ],
)
def test_a_senseless_option_is_refused(options):
    with pytest.raises(ValueError, match="must be"):
        TextClassifier(**options)
