"""After a class is renamed, merged or dropped, the model is as if it had always been so."""

import pytest

from stream_nb.internals import StreamModel
from support import digest, sample_events

EVENTS = sample_events(900)


def taught(names, **options):
    """`names` maps a label to another, or to None to leave its examples out."""
    model = StreamModel(**options)
    for part, weak in ((EVENTS[:300], True), (EVENTS[300:], False)):
        pairs = [(e["text"], names.get(e["label"], e["label"])) for e in part]
        texts, labels = map(list, zip(*(pair for pair in pairs if pair[1]), strict=True))
        model.learn_admitted(texts, labels, (), weak=weak)
    return model


@pytest.mark.parametrize("new", ["plain", "positive", "neutral", None])
def test_the_counts_and_answers_are_those_of_training_with_the_new_name(new):
    model, expected = taught({}), taught({"neutral": new})
    model.rename_class("neutral", new) if new else model.drop_class("neutral")
    assert (digest(model), model.n_terms) == (digest(expected), expected.n_terms)
    for each in (model, expected):
        each.finish_calibration()
    for event in EVENTS[:20]:
        odds = expected.predict_proba_one(event["text"])
        assert model.predict_proba_one(event["text"]) == pytest.approx(odds, abs=1e-4)


def test_a_class_that_is_not_there_changes_nothing():
    model = taught({})
    model.rename_class("absent", "positive")
    model.drop_class("absent")
    assert digest(model) == digest(taught({}))


def test_a_given_prior_follows_its_class():
    model = StreamModel(priors={"a": 0.9, "b": 0.1})
    model.learn_many(["one", "two"], ["a", "b"])
    model.rename_class("a", "c")
    loaded = StreamModel.from_snapshot(model.to_snapshot())
    assert loaded.predict_proba_one("") == pytest.approx({"c": 0.9, "b": 0.1})
