"""demo, evaluate, explain, inspect, export, abstention, and merging files."""

import csv
import io
import json
import re

import pytest

from stream_nb import TextClassifier
from support import SAMPLE, digest, digest_of, read_lines, sample_events, write_lines

EVENTS = sample_events()


@pytest.fixture
def model(cli):
    cli("train", SAMPLE, "--model", "model")
    return "--model", "model"


def test_the_demo_improves_writes_a_snapshot_and_can_run_again(cli, tmp_path):
    for _ in range(2):
        shown = cli("demo").stdout
        assert digest(tmp_path / "demo-model") == digest_of(EVENTS)
    accuracy = [int(share) for share in re.findall(r"^ *\d+ +(\d+)%", shown, re.MULTILINE)]
    assert accuracy[1] + 10 < accuracy[-1]
    assert all(words in shown for words in ("model-written", "Snapshot written", "Try next"))


def test_the_demo_takes_a_users_file_and_spares_a_users_model(cli, tmp_path, model):
    (tmp_path / "mine.csv").write_text("Kind;Note\n" + "a;apples\nb;bananas\n" * 30)
    cli("demo", "mine.csv", "--text-field", "note", "--label-field", "kind")
    assert TextClassifier.load(tmp_path / "demo-model").class_counts == {"a": 30, "b": 30}
    assert "not the demo's" in cli("demo", *model, code=1).stderr
    assert digest(tmp_path / "model") == digest_of(EVENTS)


def test_evaluate_predicts_each_event_before_learning_it(cli):
    library, right = TextClassifier(), 0
    for event in EVENTS:
        right += library.predict_one(event["text"]) == event["label"]
        library.learn_one(event["text"], event["label"])
    done = cli("evaluate", SAMPLE, "--json")
    assert json.loads(done.stdout)["accuracy"] == right / len(EVENTS)
    assert "sorted" not in done.stderr


def test_evaluate_scores_a_given_model_without_changing_it(cli, tmp_path):
    cli("train", write_lines(tmp_path / "train.jsonl", EVENTS[:500]), "--model", "model")
    test = write_lines(tmp_path / "test.jsonl", EVENTS[500:])
    report = json.loads(cli("evaluate", test, "--model", "model", "--json").stdout)
    guesses = TextClassifier.load(tmp_path / "model").predict_many(EVENTS[500:])
    right = sum(guess == event["label"] for guess, event in zip(guesses, EVENTS[500:], strict=True))
    assert report["accuracy"] == right / 220
    assert digest(tmp_path / "model") == digest_of(EVENTS[:500])


def test_evaluate_prints_its_tables_draws_and_warns_of_a_sorted_file(cli, tmp_path):
    ordered = write_lines(tmp_path / "sorted.jsonl", sorted(EVENTS, key=lambda e: e["label"]))
    done = cli("evaluate", ordered, "--plot", "curves.png")
    for heading in ("precision", "recall", "Confusion matrix", "Majority baseline", "coverage"):
        assert heading in done.stdout
    assert "sorted by label" in done.stderr
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_explain_speaks_in_the_words_of_the_text(cli, model):
    text = "COLD fries, [bold]zzyzx \x1b[2J"
    answer = json.loads(cli("explain", text, *model, "--json").stdout)
    assert (answer["label"], answer["words"][0]["word"]) == ("negative", "COLD")
    assert "zzyzx" in answer["unknown"]
    shown = cli("explain", text, *model).stdout
    assert ("COLD" in shown, "\x1b" in shown) == (True, False)
    (labelled,) = read_lines(cli("label", "-", *model, "--explain", stdin=text).stdout)
    assert labelled["explanation"]["words"] == answer["words"]


def test_inspect_reports_classes_telling_words_and_evictions(cli, model):
    report = json.loads(cli("inspect", *model, "--json").stdout)
    assert (report["events"], report["digest"]) == (720, digest_of(EVENTS))
    assert report["classes"] == {"negative": 286, "neutral": 194, "positive": 240}
    assert "love" in report["top_features"]["positive"]
    assert "line 720" in cli("inspect", *model).stdout
    cli("train", SAMPLE, "--model", "capped", "--max-features", 500)
    capped = json.loads(cli("inspect", "--model", "capped", "--json").stdout)
    assert capped["features"] <= 500 < capped["evicted"]


def test_export_writes_the_counts_and_keeps_formulas_as_text(cli):
    rows = "text,label\n=cmd good,=evil\ngood,fine\n"
    cli("train", "-", "--model", "model", "--no-pieces", stdin=rows)
    table = list(csv.reader(io.StringIO(cli("export", "--model", "model").stdout)))
    assert table[0] == ["kind", "feature", "'=evil", "fine"]
    assert ["word", "good", "1", "1"] in table
    assert ["pair", "'= cmd", "1", "0"] in table


def test_the_labeller_abstains_with_a_reason_and_sends_those_posts_for_review(cli, tmp_path, model):
    posts = ["cold food and a rude driver, never again", "zzyzx qwfp! @someone", "the food"]
    options = "--min-confidence", 0.9, "--review", "review.jsonl"
    answers = read_lines(cli("label", "-", *model, *options, stdin="\n".join(posts)).stdout)
    expected = [("negative", None), (None, "no_known_words"), (None, "low_confidence")]
    assert [(answer["label"], answer["reason"]) for answer in answers] == expected
    assert [each["text"] for each in read_lines(tmp_path / "review.jsonl")] == posts[1:]
    cli("train", write_lines(tmp_path / "few.jsonl", EVENTS[:5]), "--model", "young")
    (answer,) = read_lines(cli("label", "-", "--model", "young", stdin=posts[0]).stdout)
    assert (answer["label"], answer["reason"]) == (None, "warming_up")


def test_a_model_saved_by_the_library_serves_the_commands(cli, tmp_path):
    library = TextClassifier()
    library.learn_many(["apples", "bananas"] * 20, [1, "Fruit"] * 20)
    library.save(tmp_path / "saved.zip")
    answers = read_lines(cli("label", "-", "--model", "saved.zip", stdin="apples\nbananas").stdout)
    assert [answer["label"] for answer in answers] == ["1", "fruit"]


def test_merged_file_trainers_equal_one_and_can_go_on(cli, tmp_path):
    first = write_lines(tmp_path / "a.jsonl", EVENTS[:300])
    second = write_lines(tmp_path / "b.jsonl", sorted(EVENTS[300:600], key=lambda e: e["label"]))
    cli("train", first, "--model", "a")
    cli("train", second, "--model", "b")
    cli("merge", "a", "b", "--model", "both")
    assert digest(tmp_path / "both") == digest_of(EVENTS[:600])
    correction = {**EVENTS[400], "label": "other"}
    write_lines(second, [*EVENTS[600:], correction], mode="a")
    assert "Learned 120, corrected 1 in" in cli("train", first, second, "--model", "both").stderr
    assert digest(tmp_path / "both") == digest_of([*EVENTS[:400], correction, *EVENTS[401:]])
    assert "overlaps" in cli("merge", "a", "both", "--model", "again", code=1).stderr
    cli("train", second, "--model", "plain", "--no-pieces")
    assert "pieces" in cli("merge", "a", "plain", "--model", "again", code=1).stderr


def test_train_reports_its_recent_accuracy_unless_the_file_is_sorted(cli, tmp_path):
    accuracy = json.loads(cli("evaluate", SAMPLE, "--json").stdout)["accuracy"]
    assert f"accuracy {accuracy:.1%} on the last 720" in cli("train", SAMPLE, "--model", "a").stderr
    ordered = write_lines(tmp_path / "sorted.jsonl", sorted(EVENTS, key=lambda e: e["label"]))
    assert "accuracy" not in cli("train", ordered, "--model", "b").stderr
    large = write_lines(tmp_path / "large.jsonl", sample_events(60_000))
    assert "on the last 2,000" in cli("train", large, "--model", "c").stderr
