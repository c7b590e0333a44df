"""Labelled data as tools export it, and files that read well but make no sense."""

import json
import resource

import pytest
from reading import examples, parse, read_file, reasons

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.events import fields
from support import learned, sample_events, write_lines

ROWS = [(f"post number {n}", "glad" if n % 2 else "sad") for n in range(12)]
ANNOTATOR = {"annotator": 1, "annotation_id": 1, "lead_time": 2.5}


def lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def table(rows, header="text,label"):
    return "\n".join([header, *(",".join(f'"{cell}"' for cell in row) for row in rows)]) + "\n"


def annotation(*choices, name="mood", **more):
    return {"result": [{"from_name": name, "value": {"choices": list(choices)}}], **more}


def task(text, *annotations, **data):
    return {"annotations": list(annotations), "data": data or {"text": text, "label": "stale"}}


EXPORTS = {
    "label_studio.json": json.dumps([task(text, annotation(label)) for text, label in ROWS]),
    "own_name.json": json.dumps([task(t, annotation(label), utterance=t) for t, label in ROWS]),
    "prodigy.jsonl": lines({"text": t, "label": label, "answer": "accept"} for t, label in ROWS),
    "choices.jsonl": lines({"text": t, "accept": [label], "answer": "accept"} for t, label in ROWS),
    "doccano.jsonl": lines({"text": t, "label": [label], "Comments": []} for t, label in ROWS),
    "spacy.jsonl": lines({"text": t, "cats": {"X": 0.0, label.upper(): 1.0}} for t, label in ROWS),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "label_last.txt": "".join(f"{text}\t__label__{label}\n" for text, label in ROWS),
    "label_within.txt": "".join(f"{t[:4]} __label__{label} {t[5:]}\n" for t, label in ROWS),
    "with_comma.txt": "".join(f"__label__{label} , {text}\n" for text, label in ROWS),
    "fasttext.csv": "".join(f'__label__{label},"{text}"\n' for text, label in ROWS),
    "json_min.json": json.dumps(
        [{"text": t, "label": "stale", "id": 1, "choice": label, **ANNOTATOR} for t, label in ROWS]
    ),
    "storage.jsonl": lines(annotation(label, task={"data": {"text": t}}) for t, label in ROWS),
    "old_doccano.jsonl": lines({"text": t, "annotations": [{"label": label}]} for t, label in ROWS),
    "numbered.jsonl": lines(
        {"text": t, "options": [{"id": 0, "text": label}], "accept": [0], "answer": "accept"}
        for t, label in ROWS
    ),
    "python_tuple.csv": table((text, (label,)) for text, label in ROWS),
    "pandas_list.csv": table((text, [label]) for text, label in ROWS),
    "colours.csv": table((text, f"\x1b[31m{label}\x1b[0m\u200b") for text, label in ROWS),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_with_no_flag_and_no_warning(tmp_path, name):
    rows, counters, log = read_file(tmp_path / name, EXPORTS[name])
    assert [row[1:] for row in rows] == ROWS
    assert (counters.rejected, counters.skipped) == ({}, {})
    assert "WARNING" not in log


def test_tasks_without_a_usable_answer_are_counted_by_reason():
    parsed = parse(
        task("a", annotation("x", was_cancelled=True), annotation("y"), annotation("y")),
        task("b", annotation("x"), annotation("y", ground_truth=True)),
        task("no", annotation("x", was_cancelled=True)),
        task("no"),
        *({"text": "no", "label": "x", "answer": answer} for answer in ("reject", "ignore")),
        {"text": "no", "accept": [], "answer": "accept"},
        {"text": "no", "label": [], "Comments": []},
        {"text": "no", "cats": {"x": 0, "y": 0}},
        {"id": 7, "data": "c", "label": ["y"]},
        labelled=True,
    )
    assert examples(parsed) == [(None, "a", "y"), (None, "b", "y"), ("7", "c", "y")]
    skipped = {"cancelled": 1, "unlabelled": 4, "answer_reject": 1, "answer_ignore": 1}
    assert (parsed.skipped, reasons(parsed)) == (skipped, [])


def test_one_category_of_spacy_is_a_question_of_yes_or_no():
    documents = [{"text": "a", "cats": {"RUDE": 1.0}}, ["b", {"cats": {"RUDE": 0.0}}]]
    assert parse(*documents, labelled=True).events.labels == ["rude", "not rude"]


def test_a_flag_chooses_the_question_or_makes_the_answer_the_class():
    both = task("a", annotation("glad"), annotation("food", name="topic"))
    assert "mood, topic" in parse(both, labelled=True).rejections[0][1].detail
    assert parse(both, labelled=True, label_field="topic").events.labels == ["food"]
    tasks = [{"text": "a", "label": "x", "answer": a} for a in ("accept", "reject", "ignore")]
    assert parse(*tasks, labelled=True, label_field="answer").events.labels == ["accept", "reject"]


@pytest.mark.parametrize(
    "several",
    [
        task("a", annotation("x", "y")),
        task("a", annotation("x"), annotation("y")),
        {"text": "a", "label": ["x", "y"]},
        {"text": "a", "label": '{"choices": ["x", "y"]}'},
        {"text": "a", "accept": ["x", "y"], "answer": "accept"},
        {"text": "a", "cats": {"x": 1, "y": True}},
        "__label__x __label__y a",
        "__label__x,__label__y,a",
        *({"text": "a", "label": cell} for cell in ("['x' 'y']", "{x,y}", "('x', 'y')")),
    ],
)
def test_several_labels_are_refused_and_not_guessed(several):
    [(_, rejection)] = parse(several, labelled=True).rejections
    assert (rejection.reason, rejection.detail) == ("several_labels", "it has several labels: x, y")


@pytest.mark.parametrize(
    ("written", "label"),
    [
        *(("NA", None), ("\\N", None), ("\x1a", None), ("[]", None), ("na", "na")),
        *(("glad\0", "glad"), ("\ufeffglad", "glad"), ("[3]", "3"), ("[glad]", "[glad]")),
        ("می\u200cشود", "می\u200cشود"),
    ],
)
def test_labels_lose_what_is_no_part_of_them(written, label):
    assert fields.read_label(written) == label


def test_the_chosen_fields_are_said_once_with_the_other_candidates(tmp_path):
    documents = [{"body": t, "topic": "x", "sentiment": label, "id": t} for t, label in ROWS]
    _, _, log = read_file(tmp_path / "a.jsonl", lines(documents))
    assert log.endswith(
        "a.jsonl, the text is 'body', the label is 'sentiment' (or 'topic', with --label-field), "
        "the id is 'id'."
    )
    assert "\n" not in log


def with_labels(*labels):
    return table((text, labels[n % len(labels)]) for n, (text, _) in enumerate(ROWS))


def with_ending(ending):
    return table((text + ending, label) for text, label in ROWS)


NONSENSE = [
    (with_labels("glad"), "one class 'glad'"),
    (with_labels("-1"), "labels are withheld"),
    (with_labels(*range(12)), "12 classes in 12 examples"),
    (with_labels("glad", "sad", "glad#food"), "several labels at once, as in 'glad#food'"),
    (with_labels("0", "1", "0,1"), "several labels at once"),
    (with_labels("joy", "anger", "joy/anger"), "as in 'joy/anger'"),
    (with_labels("a|b", "b|c"), "several labels at once"),
    (with_labels("a", "b", '{""choices"": [""a"", ""b""]}'), "several labels: a, b"),
    (with_ending(r"\xf0\x9f"), r"escaped: 12 of 12 posts hold the likes of \xf0"),
    (with_ending(r" don\u2019t"), "escaped"),
    (with_ending(r"\nmore"), "escaped"),
    (table(((f"{n}0000", *row) for n, row in enumerate(ROWS, 10**14)), "id,text,label"), "zeros"),
    ("text,label\n", "Nothing was learned"),
]


@pytest.mark.parametrize(("content", "warning"), NONSENSE, ids=[said for _, said in NONSENSE])
def test_nonsense_is_warned_of(tmp_path, content, warning):
    _, _, log = read_file(tmp_path / "a.csv", content)
    assert any(line.startswith("WARNING") and warning in line for line in log.split("\n")), log


@pytest.mark.parametrize(
    "content",
    [
        with_labels("very good", "good", "very bad", "bad"),
        with_labels("c", "c++", "c#"),
        with_labels("food, drink", "travel"),
        table([("a text", "sad")] * 2500 + [("a text", "glad")]),
        table([*ROWS, (r"see C:\new", "sad")]),
    ],
    ids=["degrees", "languages", "comma", "sorted", "path"],
)
def test_good_data_is_not(tmp_path, content):
    assert "WARNING" not in read_file(tmp_path / "a.csv", content)[2]


@pytest.mark.parametrize("rounded", ["1.23E+17", "1,23E+17", "5.7e+17"])
def test_rounded_ids_merge_no_posts(tmp_path, rounded):
    content = table([(rounded, "thanks", "glad"), (rounded, "thanks", "sad")], "id,text,label")
    rows, _, log = read_file(tmp_path / "a.csv", content)
    assert rows == [(None, "thanks", "glad"), (None, "thanks", "sad")]
    assert log.count("A spreadsheet has rounded the ids") == 1


def test_a_file_whose_every_task_is_skipped_stops_training(tmp_path):
    with pytest.raises(CommandError, match=r"Nothing was learned.*unlabelled: 3"):
        read_file(tmp_path / "a.jsonl", lines([task("a")] * 3))


def test_a_trainer_goes_on_when_its_dead_letters_find_the_disk_full(cli, tmp_path):
    def cap():  # no file may grow past the size that the dead letters already have
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21,) * 2)

    (tmp_path / "dead.jsonl").write_bytes(b"\n" * 2**21)
    events = sample_events(30)
    write_lines(tmp_path / "in.jsonl", [*events[:10], {"text": "no label"}, *events[10:]])
    flags = ("--model", "model", "--dead-letter", "dead.jsonl")
    log = cli("train", "in.jsonl", *flags, preexec_fn=cap).stderr
    assert "no room in dead.jsonl for 1 rejected messages, from line 11 to line 11" in log
    assert learned(tmp_path / "model") == 30
