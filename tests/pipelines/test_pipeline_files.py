"""Several sources, enriched records, a file for each label, and thresholds by class."""

import csv
import json
import math
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_nb import TextClassifier
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.streams.routing import Router, Template
from support import read_lines, sample_events, train, until, write_lines

POSTS = [{"id": event["id"], "text": event["text"]} for event in sample_events(60)]
ODD_LABELS = ["../up", "a/b", "a_b", "a b", "..", "-", "unlabelled", "x.gz", "好", "坏", "長" * 99]


def rows_of(name):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_files_are_labelled_in_turn_and_their_places_stay_apart(label_here):
    for name in "abc":
        Path(f"{name}.txt").write_text("great food\ncold food\n")
    label_here("a.txt", "b.txt", "c.txt", to="out.jsonl")
    ids = [answer["id"] for answer in read_lines(Path("out.jsonl"))]
    assert ids == [f"{name}.txt:{line}" for name in "abc" for line in (1, 2)]


@pytest.mark.parametrize(
    ("sources", "flags", "message"),
    [
        (["a.jsonl", "b.jsonl"], {}, "Cannot read b.jsonl"),
        (["a.jsonl", "./a.jsonl"], {}, "named twice"),
        (["a.jsonl", "out.jsonl"], {}, "both input and output"),
        (["a.jsonl"], {"enrich": " "}, "needs the key"),
        (["a.jsonl"], {"review": "{label}.jsonl"}, "works in --to"),
        (["a.jsonl"], {"to": "nowhere/{label}.jsonl"}, "folder does not exist"),
        (["a.jsonl"], {"to": "kafka://{label}:1/out"}, "belongs in the topic's name"),
        (["a.jsonl"], {"to": "bluesky:ws://127.0.0.1:1"}, "can only be read"),
        (["bluesky:ws://127.0.0.1:1"], {"until_end": True}, "has no end"),
    ],
)
def test_a_mistake_is_named_before_the_output_is_touched(label_here, sources, flags, message):
    write_lines(Path("a.jsonl"), POSTS)
    Path("out.jsonl").write_text("earlier\n")
    with pytest.raises(CommandError, match=message):
        label_here(*sources, **{"to": "out.jsonl"} | flags)
    assert Path("out.jsonl").read_text() == "earlier\n"


def test_followed_files_are_read_at_once_and_each_goes_on_where_it_stopped(
    spawn, tmp_path, sample_model
):
    one, other, output = (tmp_path / f"{name}.jsonl" for name in ("one", "other", "out"))
    for start in (0, 30):
        write_lines(one, POSTS[start : start + 10], "a")
        write_lines(other, POSTS[start + 10 : start + 30], "a")
        labeller = spawn("label", one, other, "--follow", "--model", sample_model, "--to", output)
        until(lambda: len(read_lines(output)) >= start + 30)  # noqa: B023
        labeller.stop()
    assert sorted(int(answer["id"]) for answer in read_lines(output)) == list(range(60))


def test_enriching_changes_no_byte_of_the_original(label_here):
    lines = [
        '{"id":18446744073709551615,"text":"cold food","price":1.10,"big":-9007199254740993}',
        '{ "text" : "caf\\u00e9 was great", "nested": {"mood": [1e2, null]} }',
    ]
    Path("in.jsonl").write_text("\n".join(lines))
    label_here("in.jsonl", to="out.jsonl", enrich="mood")
    label_here("in.jsonl", to="plain.jsonl")
    enriched, plain = read_lines(Path("out.jsonl")), read_lines(Path("plain.jsonl"))
    assert [record.pop("mood") for record in enriched] == plain
    assert enriched == [json.loads(line) for line in lines]
    written = Path("out.jsonl").read_text()
    assert written.startswith(lines[0][:-1])
    assert "[1e2, null]" in written


@pytest.mark.parametrize("key", ["mood", "é", 'a"b'])
def test_enriching_again_replaces_the_answer(label_here, key):
    write_lines(Path("in.jsonl"), [{key: "old", "text": "cold food"}])
    label_here("in.jsonl", to="out.jsonl", enrich=key)
    members = json.loads(Path("out.jsonl").read_text(), object_pairs_hook=list)
    assert [name for name, _ in members] == [key, "text"]
    assert dict(members[0][1])["label"] == "negative"


@pytest.mark.parametrize(
    ("name", "content", "originals"),
    [
        ("in.txt", 'a "cold" {meal}\n', [{"text": 'a "cold" {meal}'}]),
        ("in.jsonl", '{"data":[{"text":"a"},{"text":"b"}]}', [{"text": "a"}, {"text": "b"}]),
        ("in.json", '[\n{"text": "a",\n "n": 1}\n]', [{"text": "a", "n": 1}]),
        ("in.csv", "text,n\na,007\n", [{"text": "a", "n": "007"}]),
    ],
)
def test_every_kind_of_post_is_enriched_as_an_object(label_here, name, content, originals):
    Path(name).write_text(content)
    label_here(name, to="out.jsonl", enrich="mood")
    records = read_lines(Path("out.jsonl"))
    assert all("confidence" in record.pop("mood") for record in records)
    assert records == originals


def test_a_table_keeps_its_cells_and_gains_columns(label_here):
    Path("in.csv").write_text('id,text,note\n007,"@forkful cold, late\nfood", =1+1\n')
    label_here("in.csv", to="out.csv", enrich="mood")
    (before,), (after,) = rows_of("in.csv"), rows_of("out.csv")
    assert list(after.items())[:4] == [*before.items(), ("mood.label", "negative")]


def test_json_enriched_into_a_table_stays_text(label_here):
    Path("in.jsonl").write_text('{"text":"=cold food","n":9007199254740993,"tags":["a"],"x":null}')
    label_here("in.jsonl", to="out.csv", enrich="mood")
    cells = list(rows_of("out.csv")[0].values())
    assert cells[:4] == ["'=cold food", "9007199254740993", '["a"]', ""]


@pytest.mark.parametrize("to", ["{label}.jsonl", "{label}/posts.jsonl"])
def test_each_label_gets_its_file_and_a_second_run_leaves_nothing_stale(label_here, to):
    write_lines(Path("in.jsonl"), [*POSTS, {"id": "?", "text": "zzzqqq"}])
    label_here("in.jsonl", to="plain.jsonl")
    label_here("in.jsonl", to=to)
    plain = read_lines(Path("plain.jsonl"))
    for label in ("positive", "neutral", "negative", None):
        expected = [answer for answer in plain if answer["label"] == label]
        assert expected
        assert read_lines(Path(to.format(label=label or "unlabelled"))) == expected
    label_here("in.jsonl", to=to, min_examples=10_000)
    assert not read_lines(Path(to.format(label="positive")))
    assert len(read_lines(Path(to.format(label="unlabelled")))) == len(plain)


def test_odd_labels_stay_in_their_folder_and_apart(label_here, tmp_path):
    model, texts = TextClassifier(), [letter * 6 for letter in "abcdefghijk"]
    model.learn_many(texts * 20, ODD_LABELS * 20)
    model.save("odd.zip")
    Path("in.txt").write_text("\n".join(texts))
    Path("out").mkdir()
    label_here("in.txt", model="odd.zip", to="out/{label}")
    assert {path.name for path in tmp_path.iterdir()} == {"odd.zip", "in.txt", "out"}
    labels = [[answer["label"] for answer in read_lines(path)] for path in Path("out").iterdir()]
    assert sorted(labels) == [[label] for label in sorted(ODD_LABELS)]


@given(st.lists(st.text() | st.text("./\\-_ a{}:\n\0"), min_size=2, max_size=2, unique=True))
def test_any_labels_have_legal_names_of_their_own(labels):
    topics = [Template("kafka://host:1/{label}").address(label) for label in (*labels, None)]
    files = [Template("{label}").address(label) for label in (*labels, None)]
    assert len(set(topics)) == len(set(files)) == 3
    assert all(re.fullmatch(r"(?a)[\w-][\w.-]{0,248}", topic.name) for topic in topics)
    assert all(file.identity.parent == Path.cwd() for file in files)


def test_a_label_that_spells_anothers_name_is_refused():
    template = Template("kafka://host:1/{label}")
    router = Router(template, lambda address: address, [])
    with pytest.raises(CommandError, match="would both be written to"):
        router.sink(router.sink("a/b").name)


@pytest.mark.parametrize("use", ["source", "review"])
def test_a_label_never_overwrites_a_file_in_use(label_here, use):
    source = write_lines(Path("negative.jsonl" if use == "source" else "in.jsonl"), POSTS)
    review = {"review": "negative.jsonl"} if use == "review" else {}
    with pytest.raises(CommandError, match="uses for something else"):
        label_here(source, to="{label}.jsonl", **review)
    assert read_lines(source) == POSTS


def test_each_class_has_its_threshold_and_an_unknown_one_is_reported(label_here):
    write_lines(Path("in.jsonl"), POSTS)
    label_here("in.jsonl", to="plain.jsonl")
    log = label_here("in.jsonl", to="out.jsonl", min_confidence="0.6,Negative=1,spma=0.9")
    assert "unknown class: spma. The model's classes are negative, neutral, positive" in log
    expected = [
        each["label"] if each["confidence"] >= (1 if each["label"] == "negative" else 0.6) else None
        for each in read_lines(Path("plain.jsonl"))
    ]
    assert {"positive", None} <= set(expected)
    assert [answer["label"] for answer in read_lines(Path("out.jsonl"))] == expected


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv"])
def test_run_creates_a_missing_training_file(cli, tmp_path, name):
    arguments = "run", "-", "--training", name, "--model", "model"
    assert read_lines(cli(*arguments, stdin="cold food\n").stdout)[0]["reason"] == "warming_up"
    assert (tmp_path / name).is_file()


def test_warm_up_says_which_class_needs_how_many(label_here):
    model = TextClassifier()
    model.learn_many(["good"] * 9 + ["bad"] * 2, ["positive"] * 9 + ["negative"] * 2)
    model.save("young.zip")
    log = label_here(write_lines(Path("in.jsonl"), POSTS), model="young.zip", to="out.jsonl")
    assert "8 of 'negative', 1 of 'positive'" in log


def test_a_model_of_weak_examples_labels_and_says_that_it_is_unchecked(label_here, tmp_path):
    weak = write_lines(tmp_path / "weak.jsonl", [e | {"weak": True} for e in sample_events(60)])
    train(weak, model=tmp_path / "weak")
    assert "Confidences are unchecked" in label_here(weak, model="weak", to="out.jsonl")
    assert any(answer["label"] for answer in read_lines(Path("out.jsonl")))
    assert "unchecked" not in label_here(weak, to="out.jsonl")


def test_an_explanation_adds_up_to_the_log_odds(label_here):
    label_here(write_lines(Path("in.jsonl"), POSTS), to="out.jsonl", explain=True)
    for answer in read_lines(Path("out.jsonl")):
        odds, parts = answer["probabilities"], answer["explanation"]
        total = parts["baseline"] + sum(word["weight"] for word in parts["words"])
        expected = math.log(odds[parts["for"]] / odds[parts["against"]])
        assert total == pytest.approx(expected, abs=0.01)
