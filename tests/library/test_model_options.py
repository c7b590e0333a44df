"""Options that are set later, stored in snapshots, or changed on loading."""

import math
from pathlib import Path

import pytest

from stream_nb import TextClassifier
from stream_nb.internals import StreamModel
from support import digest, sample_events

STORED = Path(__file__).parents[1] / "stored"
EVENTS = sample_events(15)
TEXT = EVENTS[0]["text"] + " qqq"


def teach(model):
    model.learn_many([e["text"] for e in EVENTS], [e["label"] for e in EVENTS], [1.6e9] * 15)
    return model


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 9),
        ("smoothing", "uniform"),
        ("unknown", "score"),
        ("priors", "uniform"),
        ("priors", {"positive": 9, "negative": 1, "neutral": 1}),
        ("calibrate", False),
    ],
)
def test_setting_an_option_is_as_if_it_had_been_given(name, value):
    model = teach(TextClassifier())
    before = model.predict_proba_one(TEXT)
    setattr(model, name, value)
    assert model.predict_proba_one(TEXT) != before
    given = teach(TextClassifier(**{name: value}))
    assert model.predict_proba_one(TEXT) == given.predict_proba_one(TEXT)


@pytest.mark.parametrize(
    ("name", "value"),
    [("preset", "textbook"), ("pairs", False), ("half_life", 60), ("max_features", 50)],
)
def test_an_empty_model_takes_any_option(name, value):
    model = TextClassifier()
    setattr(model, name, value)
    assert digest(teach(model)) == digest(teach(TextClassifier(**{name: value})))


def test_a_lower_cap_evicts_at_once():
    model = teach(TextClassifier())
    model.max_features = 100
    assert model.n_terms == 85


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("alpha", -1, "above 0"),
        ("alpha", math.nan, "above 0"),
        ("preset", "fast", "must be"),
        ("priors", {"positive": 1}, "no prior"),
        ("pieces", False, "train a new model"),
        ("half_life", 60, "train a new model"),
        ("preset", "textbook", "train a new model"),
    ],
)
def test_an_option_that_cannot_be_is_refused_and_changes_nothing(name, value, message, tmp_path):
    model = teach(TextClassifier())
    before = model._get_params(), model.predict_proba_one(TEXT)
    with pytest.raises(ValueError, match=message):
        setattr(model, name, value)
    model.save(tmp_path / "model.zip")
    loaded = TextClassifier.load(tmp_path / "model.zip")
    assert (model._get_params(), loaded.predict_proba_one(TEXT)) == before


def test_a_snapshot_holds_the_presets_values_and_a_new_preset_still_shows():
    snapshot = StreamModel(alpha=3).to_snapshot()
    assert (snapshot.parameters["smoothing"], snapshot.parameters["pairs"]) == (
        "proportional",
        True,
    )
    changed = StreamModel(**snapshot.parameters_with(preset="textbook"))
    assert changed.recipe == StreamModel("textbook", alpha=3).recipe


def test_a_text_forgotten_with_calibration_off_leaves_the_sample():
    model = StreamModel.from_snapshot(teach(StreamModel()).to_snapshot(), calibrate=False)
    model.unlearn_admitted(EVENTS[0]["text"], EVENTS[0]["label"], 0)
    sampled = {text for text, *_ in model.to_snapshot().state.sample}
    assert sampled == {event["text"] for event in EVENTS[1:]}


def test_an_old_model_keeps_its_way_with_links_and_merges_with_a_warning(tmp_path, caplog):
    TextClassifier.load(STORED / "v1").save(tmp_path / "again.zip")
    old, new = TextClassifier.load(tmp_path / "again.zip"), TextClassifier()
    old.alpha = new.alpha = 2
    assert [len(model.explain("bit.ly/x").words) for model in (old, new)] == [5, 1]
    new.learn_one("see bit.ly/x", "new")
    old.merge(new)
    assert "links with no scheme" in caplog.text
    assert (old.class_counts["new"], len(old.explain("bit.ly/x").words)) == (1, 5)
