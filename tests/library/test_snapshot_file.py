"""Saving and loading, damage, and the snapshots that every later version must open."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_nb import DamagedSnapshotError, MultinomialNB, SnapshotError, TextClassifier
from support import digest, digest_of, read_lines, sample_events, write_lines

STORED = Path(__file__).parents[1] / "stored"
EVENTS = sample_events(5000)


def teach(model, events):
    for n, event in enumerate(events):
        model.learn_one(event["text"], event["label"], ts=1.6e9 + int(event["id"]) + n % 3)


@pytest.mark.parametrize("options", [{}, {"max_features": 3000}, {"half_life": 50}])
def test_a_loaded_model_goes_on_exactly_as_the_original(tmp_path, options):
    model = TextClassifier(**options)
    teach(model, EVENTS[:3000])
    model.save(tmp_path / "model.zip")
    loaded = TextClassifier.load(tmp_path / "model.zip")
    for each in (model, loaded):
        teach(each, EVENTS[3000:])
    texts = [event["text"] for event in EVENTS[:300]]
    assert (digest(loaded), loaded.predict_proba_many(texts)) == (
        digest(model),
        model.predict_proba_many(texts),
    )


def test_labels_keep_their_types_and_odd_text_survives(tmp_path):
    labels = [2, "2", False, "\ud83d\x00\u2028"]
    model = TextClassifier(priors=dict.fromkeys(labels, 1))
    model.learn_many(["two", "deux", "no", "\ud83d\x00\u2028 odd"], labels)
    model.save(tmp_path / "model.zip")
    loaded = TextClassifier.load(tmp_path / "model.zip")
    assert [(type(c), c) for c in loaded.classes_] == [(type(c), c) for c in labels]
    assert loaded.predict_many(["two", "odd"]) == [2, labels[-1]]


def test_an_empty_model_and_a_count_model_can_be_saved(tmp_path):
    TextClassifier().save(tmp_path / "empty.zip")
    assert TextClassifier.load(tmp_path / "empty.zip").predict_one("hi") is None
    with pytest.raises(SnapshotError, match="holds a TextClassifier"):
        MultinomialNB.load(tmp_path / "empty.zip")


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path):
    model = MultinomialNB()
    model.learn_one({"a": 1}, "kept")
    model.save(tmp_path / "model.zip")
    model.learn_one({"a": 1}, ("not", "storable"))
    with pytest.raises(TypeError, match="labels can be saved"):
        model.save(tmp_path / "model.zip")
    assert MultinomialNB.load(tmp_path / "model.zip").classes_ == ["kept"]
    assert [path.name for path in tmp_path.iterdir()] == ["model.zip"]


@settings(max_examples=300)
@given(st.data())
def test_a_changed_or_cut_file_is_refused_or_read_unchanged(tmp_path_factory, draws):
    whole = bytearray((STORED / "v1-counts.zip").read_bytes())
    at = draws.draw(st.integers(0, len(whole) - 1))
    whole[at] ^= draws.draw(st.integers(1, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(whole[:at] if draws.draw(st.booleans()) else whole)
    try:
        model = MultinomialNB.load(path)
    except DamagedSnapshotError:
        return
    assert digest(model) == digest(MultinomialNB.load(STORED / "v1-counts.zip"))


@pytest.mark.parametrize(
    ("member", "at"), [("names", -1), ("names", 128), ("ledger", -6), ("sizes", -1)]
)
def test_nonsense_under_a_good_checksum_is_refused(tmp_path, member, at):
    with zipfile.ZipFile(next((STORED / "v1").iterdir())) as archive:
        members = {name: bytearray(archive.read(name)) for name in archive.namelist()}
    members[f"{member}.npy"][at] = 255
    with zipfile.ZipFile(tmp_path / "forged.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(DamagedSnapshotError):
        TextClassifier.load(tmp_path / "forged.zip")


@pytest.mark.parametrize("key", ["format_version", "features_version"])
def test_a_future_version_is_refused_by_name_and_not_taken_for_damage(tmp_path, key):
    with zipfile.ZipFile(tmp_path / "future.zip", "w") as archive:
        archive.writestr(
            "manifest.json", json.dumps({"format_version": 1, "features_version": 1, key: 99})
        )
    with pytest.raises(SnapshotError, match=key.replace("_", " ") + " 99") as refusal:
        TextClassifier.load(tmp_path / "future.zip")
    assert not isinstance(refusal.value, DamagedSnapshotError)


class TestVersion1:
    """Never regenerate tests/stored: users hold files like these."""

    def test_a_count_model_opens(self):
        model = MultinomialNB.load(STORED / "v1-counts.zip")
        assert dict(model.feature_counts) == {"a": {1: 2}, ("a", "b"): {1: 1, "x": 0.5}}
        assert model.alpha == 0.5

    def test_a_trainers_folder_opens_with_the_same_counts_and_answers(self):
        model = TextClassifier.load(STORED / "v1")
        assert digest(model) == digest_of(read_lines(STORED / "v1-events.jsonl"))
        for answer in read_lines(STORED / "v1-answers.jsonl"):
            odds = model.predict_proba_one(answer["original"])
            assert odds == pytest.approx(answer["probabilities"], abs=1e-4)

    def test_its_position_and_id_history_still_hold(self, cli, tmp_path):
        shutil.copytree(STORED / "v1", tmp_path / "model")
        events = read_lines(STORED / "v1-events.jsonl")
        assert "Nothing new" in cli("train", STORED / "v1-events.jsonl", "--model", "model").stderr
        changes = [{**events[0], "label": "other"}, events[1], {**events[-1], "forget": True}]
        cli("train", write_lines(tmp_path / "changes.jsonl", changes), "--model", "model")
        assert digest(tmp_path / "model") == digest_of([changes[0], *events[1:-1]])

    def test_a_model_with_a_half_life_opens(self):
        model = TextClassifier.load(STORED / "v1-half-life.zip")
        model.learn_one("newest", "c", ts=1_600_000_120)
        assert model.predict_proba_one("") == pytest.approx({"a": 1 / 7, "b": 2 / 7, "c": 4 / 7})


class TestVersion2:
    """Never regenerate these either."""

    def test_a_count_model_opens(self):
        model = MultinomialNB.load(STORED / "v2-counts.zip")
        assert dict(model.feature_counts) == {"a": {1: 2}, ("a", "b"): {1: 1, "x": 0.5}}
        assert model.alpha == 0.5

    def test_a_model_with_weak_examples_gives_the_same_digest_and_answers(self):
        model = TextClassifier.load(STORED / "v2-text.zip")
        stored = json.loads((STORED / "v2-text.json").read_text())
        assert digest(model) == stored["digest"]
        for text, odds in stored["answers"].items():
            assert model.predict_proba_one(text) == pytest.approx(odds, abs=1e-5)

    def test_it_still_knows_its_examples_and_its_stray_first_time(self):
        model = TextClassifier.load(STORED / "v2-text.zip")
        before = model.predict_proba_one("")["good"]
        model.unlearn_one("stray first row", "good", ts=1.7e9)
        assert before - 0.02 < model.predict_proba_one("")["good"] < before
        model.unlearn_one("kind crew 0", "good", ts=1.6e9)
        assert model.class_counts == {"good": 29, "bad": 30}

    @pytest.mark.parametrize("member", ["weak/counts.npy", "weak/names.npy", "receipts.npy"])
    def test_a_file_that_lacks_a_new_part_is_refused(self, tmp_path, member):
        with (
            zipfile.ZipFile(STORED / "v2-text.zip") as whole,
            zipfile.ZipFile(tmp_path / "cut.zip", "w") as cut,
        ):
            for name in set(whole.namelist()) - {member}:
                cut.writestr(name, whole.read(name))
        with pytest.raises(DamagedSnapshotError):
            TextClassifier.load(tmp_path / "cut.zip")
