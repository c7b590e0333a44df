"""Both classes as river estimators, and MultinomialNB against river's own."""

import copy
import csv
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from river import checks, compose, evaluate, feature_extraction, metrics, naive_bayes

from stream_nb import MultinomialNB, TextClassifier
from support import sample_events

TEXTS = [event["text"] for event in sample_events()]
LABELS = [event["label"] for event in sample_events()]


def test_multinomial_nb_passes_rivers_checks_with_no_skips():
    assert MultinomialNB()._unit_test_skips() == set()
    checks.check_estimator(MultinomialNB())


def test_multinomial_nb_gives_rivers_numbers_on_the_airline_tweets(data):
    ours, theirs = MultinomialNB(alpha=0.5), naive_bayes.MultinomialNB(alpha=0.5)
    words = feature_extraction.BagOfWords(ngram_range=(1, 2))
    with (data / "airline" / "Tweets.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            x = words.transform_one(row["text"])
            expected = theirs.joint_log_likelihood(x)
            assert ours.joint_log_likelihood(x) == pytest.approx(expected, rel=0, abs=1e-9)
            ours.learn_one(x, row["airline_sentiment"])
            theirs.learn_one(x, row["airline_sentiment"])
    assert ours.predict_proba_one(x) == pytest.approx(theirs.predict_proba_one(x), abs=1e-9)
    for name in ("classes_", "n_terms", "class_counts", "class_totals"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert dict(ours.feature_counts) == dict(theirs.feature_counts)
    for label in theirs.classes_:
        assert ours.p_class(label) == theirs.p_class(label)
        for feature in ("flight", ("late", "flight"), "never-seen"):
            assert ours.p_feature_given_class(feature, label) == theirs.p_feature_given_class(
                feature, label
            )


def test_multinomial_nb_has_all_of_rivers_public_attributes():
    public = {name for name in dir(naive_bayes.MultinomialNB()) if not name.startswith("_")}
    assert public <= set(dir(MultinomialNB()))


def test_odd_keys_zero_counts_and_a_changed_alpha_behave_as_in_river():
    ours, theirs = MultinomialNB(), naive_bayes.MultinomialNB()
    for model in (ours, theirs):
        model.learn_one({1: 2, "1": 1, ("a", 2): 0.5, "zero": 0, "\ud83d": 1}, True)
        model.learn_one({1.0: 1, np.str_("1"): 3, None: 1}, False)
        model.alpha = 3
    query = {True: 1, "1": 2, ("a", 2): 1, "new": 4}
    assert ours.predict_proba_one(query) == pytest.approx(
        theirs.predict_proba_one(query), abs=1e-12
    )
    assert dict(ours.feature_counts) == dict(theirs.feature_counts)
    assert ours.p_class_many().iloc[0].to_dict() == {True: 0.5, False: 0.5}
    assert ours.explain(query).unknown == ["new"]


@pytest.mark.parametrize("count", [-1, math.nan, math.inf, "3", None])
def test_a_bad_count_is_refused_and_changes_nothing(count):
    model = MultinomialNB()
    with pytest.raises((ValueError, TypeError), match="count"):
        model.learn_one({"fine": 1, "bad": count}, "a")
    with pytest.raises((ValueError, TypeError), match="count"):
        model.learn_many([{"fine": 1}, {"bad": count}], ["a", "b"])
    assert (model.classes_, model.n_terms) == ([], 0)


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (feature_extraction.BagOfWords() | MultinomialNB(), str),
        (TextClassifier(), str),
        (compose.FuncTransformer(str.upper) | TextClassifier(), str),
        (compose.Select("body") | TextClassifier(on="body"), lambda text: {"body": text, "n": 1}),
    ],
)
def test_models_work_in_pipelines_and_progressive_validation(model, shape):
    stream = zip(map(shape, TEXTS), LABELS, strict=True)
    assert evaluate.progressive_val_score(stream, model, metrics.Accuracy()).get() > 0.7


def test_a_clone_is_empty_and_a_copy_is_whole_and_independent():
    model = TextClassifier(alpha=2, priors=dict.fromkeys(LABELS, 1))
    model.learn_many(TEXTS, LABELS)
    assert (model.clone().n_terms, model.clone()._get_params()) == (0, model._get_params())
    expected = model.predict_proba_many(TEXTS)
    for twin in (
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        model.clone(include_attributes=True),
    ):
        assert twin.predict_proba_many(TEXTS) == expected
        twin.learn_one("something else", LABELS[0])
        assert model.predict_proba_many(TEXTS) == expected


def test_text_batches_take_frames_and_answer_in_kind():
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS}, index=range(1000, 1000 + len(TEXTS)))
    model, listed = TextClassifier(), TextClassifier()
    model.learn_many(frame, frame["label"])
    listed.learn_many(np.array(TEXTS), np.array(LABELS))
    assert [type(label) for label in listed.classes_] == [str] * 3
    assert model.predict_many(frame["text"]).to_dict() == dict(
        zip(frame.index, listed.predict_many(TEXTS), strict=True)
    )
    assert model.predict_proba_many(frame).to_dict("records") == listed.predict_proba_many(TEXTS)


@pytest.mark.parametrize("sparse", [True, False])
def test_count_batches_equal_single_calls(sparse):
    words, numbers = (
        feature_extraction.BagOfWords(),
        [len(label) % 3 + (label[0] == "p") for label in LABELS[:200]],
    )
    frame = words.transform_many(pd.Series(TEXTS[:200]))
    frame = frame if sparse else frame.sparse.to_dense().fillna(0)
    batch, single = MultinomialNB(), MultinomialNB()
    batch.learn_many(frame, pd.Series(numbers))
    for text, number in zip(TEXTS[:200], numbers, strict=True):
        single.learn_one(words.transform_one(text), number)
    assert batch.classes_ == single.classes_
    rows = batch.predict_proba_many(frame).to_dict("records")
    for row, text in zip(rows, TEXTS, strict=False):
        assert row == pytest.approx(single.predict_proba_one(words.transform_one(text)), abs=1e-12)
