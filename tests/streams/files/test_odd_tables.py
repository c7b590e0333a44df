"""Tables as R, Spark and careless exports write them, and what is said about their columns."""

import csv
import io

import pytest
from file_sources import drain, listen, opened
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import read_events

PAIRS = [('they said "no", twice', "bad"), ("warm bread", "good"), ('a 5" nail\\', "bad")]
ROWS = [(None, *pair) for pair in PAIRS]
BY_NUMBER = {"label_field": "1", "text_field": "2"}


def backslashed(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@pytest.mark.parametrize("separator", ["\t", ",", " ", ";"])
def test_the_row_names_of_r_are_no_column_of_the_header(tmp_path, separator):
    lines = [['"label"', '"text"']]
    lines += [[f'"{n}"', f'"{label}"', backslashed(text)] for n, (text, label) in enumerate(PAIRS)]
    content = "".join(separator.join(line) + "\n" for line in lines)
    assert read_events(tmp_path / "a.txt", content) == (ROWS, [])


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,label,text\n1,a,so, so\n2,b,no, no\n", [("1", "so, so", "a"), ("2", "no, no", "b")]),
        ("label,text\n0,so, so\n1,no, no\n", [(None, "so, so", "0"), (None, "no, no", "1")]),
        ("label,text\n1,so,\n2,no,\n", [(None, "so", "1"), (None, "no", "2")]),
        ('"label","text",\n"1","a","so",\n', [(None, "so", "a")]),
        ("id\ttext\tlabel\n1\t70\tso\ta\n2\t71\tno\tb\n", [("70", "so", "a"), ("71", "no", "b")]),
        (
            '"text"\t"label"\n"x"\t"so"\t"a"\n"y"\t"no"\t"b"\n',
            [(None, "so", "a"), (None, "no", "b")],
        ),
    ],
)
def test_one_cell_more_than_the_header_is_not_always_a_row_name(tmp_path, content, rows):
    assert read_events(tmp_path / "a.csv", content) == (rows, [])


@pytest.mark.parametrize("ending", ["\n", "\r\r\n"])
@pytest.mark.parametrize("at", [0, 3])
@pytest.mark.parametrize(
    "odd",
    [
        ("comment", "fine words"),
        ("text", "fine words"),
        ("category", "the only one of its class"),
        ("topic", "review"),
        ("yes", "text"),
    ],
)
def test_a_headerless_table_keeps_every_row_whatever_its_words(tmp_path, odd, at, ending):
    rows = [("yes", "all is well"), ("no", "all is lost"), ("topic", "what of it")] * 3
    rows.insert(at, odd)
    content = "".join(",".join(row) + ending for row in rows)
    found, _ = read_events(tmp_path / "a.csv", content, **BY_NUMBER)
    assert [(label, text) for _, text, label in found] == rows


@pytest.mark.parametrize(
    "top", ["label,text", "Sentiment,Customer feedback", "0,1", "Made on,Monday\n\nmood,tweet"]
)
def test_a_real_header_is_passed_over_when_columns_go_by_number(tmp_path, top):
    content = f"{top}\n" + "0,see you soon\n1,win a prize\n" * 3
    found, _ = read_events(tmp_path / "a.csv", content, **BY_NUMBER)
    assert [label for _, _, label in found] == ["0", "1"] * 3


@pytest.mark.parametrize("text_last", [False, True])
def test_quotes_may_be_escaped_with_backslashes(tmp_path, text_last):
    pairs = [*PAIRS, ('"two\nlines", "here"', "good"), ('ends in "one"', "good")]
    rows = [("text", "label"), *((backslashed(text), label) for text, label in pairs)]
    content = "".join(",".join(row[::-1] if text_last else row) + "\n" for row in rows)
    assert read_events(tmp_path / "a.csv", content) == ([(None, *pair) for pair in pairs], [])


@pytest.mark.parametrize(
    "content",
    [
        "label,text\na,great\rsound\nb,one\r\rtwo\na,next\n",
        "text\tlabel\r\ngreat\rsound\ta\r\none\r\rtwo\tb\r\nnext\ta\r\n",
        'text,label\n"great\rsound",a\rone\r\rtwo,b\nnext,a\n',
    ],
)
def test_a_bare_cr_is_part_of_its_text_unless_it_parts_whole_rows(tmp_path, content):
    rows = [(None, "great\nsound", "a"), (None, "one\n\ntwo", "b"), (None, "next", "a")]
    assert read_events(tmp_path / "a.csv", content) == (rows, [])


@pytest.mark.parametrize("between", [1, 30, 3000])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_two_stray_quotes_swallow_nothing(tmp_path, between, separator):
    texts = ['"it opens', *(f"row {n}" for n in range(between)), 'a nail of 5"', "last"]
    rows = [(str(n), text, "ab"[n % 2]) for n, text in enumerate(texts)]
    lines = [separator.join(row) for row in [("id", "text", "label"), *rows]]
    assert read_events(tmp_path / "a.csv", "\n".join(lines)) == (rows, [])
    posts, _ = read_events(tmp_path / "a.csv", "\n".join(lines), labelled=False)
    assert [text for _, text, _ in posts] == texts


def test_a_long_quoted_text_with_a_comma_on_each_line_stays_one(tmp_path):
    poem = "\n".join(f"line {n} of it, and more of {n}" for n in range(150))
    found = read_events(tmp_path / "a.csv", f'text,label\n"{poem}",a\nnext,b\n')
    assert found == ([(None, poem, "a"), (None, "next", "b")], [])


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    texts=st.lists(st.text('ab ,;"\\\n', max_size=12).map("x{}y".format), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    text_last=st.booleans(),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path, texts, separator, quoting, text_last):
    rows = [(text, "pq"[n % 2]) for n, text in enumerate(texts)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=quoting).writerows(
        row[::-1] if text_last else row for row in [("text", "label"), *rows]
    )
    found = read_events(tmp_path / "a.csv", buffer.getvalue())
    assert found == ([(None, *row) for row in rows], [])


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        (
            "Tweet,Target,Stance\n" + "yes,Trains,FOR\nno,Buses,AGAINST\n" * 2,
            {},
            "the text is 'Tweet', the label is 'Stance', there is no id. "
            "Other candidates for --label-field: 'Target'.",
        ),
        (
            "id,text,body,label,mood\n" + "".join(f"{n},t,b{n},a,{n % 2}\n" for n in range(4)),
            {},
            "the text is 'text', the label is 'label', the id is 'id'. Other candidates for "
            "--text-field: 'body'. Other candidates for --label-field: 'mood'.",
        ),
        (
            "text,sentiment,stance\nso so,a,b\n",
            {},
            "the text is 'text', the label is 'sentiment', there is no id. "
            "Other candidates for --label-field: 'stance'.",
        ),
        (
            "a,b c\na,d e\n",
            BY_NUMBER,
            "the text is column 2, the label is column 1, there is no id, no header.",
        ),
    ],
)
def test_the_chosen_columns_are_said_with_the_others(
    tmp_path, caplog, monkeypatch, content, flags, said
):
    listen(caplog, monkeypatch)
    read_events(tmp_path / "a.csv", content, **flags)
    assert f"In {tmp_path / 'a.csv'}, {said}" in caplog.messages


def test_the_original_row_is_untouched_and_keeps_like_names_apart(tmp_path):
    (path := tmp_path / "a.csv").write_text(',text,note,note\n0, \'=1 ,a ,"b,c"\n')
    with opened(path, labelled=False) as source:
        [batch] = drain(source)
    assert batch.records[0].text == "=1"
    assert batch.original(0) == {"": "0", "text": " '=1 ", "note": "a ", "note.1": "b,c"}


def test_a_table_of_verdicts_needs_no_text(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,label,forget\n7,good,\n,,\n8,bad,yes\n")
    with opened(path, optional_text=True) as source:
        [batch] = drain(source)
    found = [(each.id, each.text, each.label, each.forget) for each in batch.records]
    assert found == [("7", "", "good", False), ("8", "", "bad", True)]


@pytest.mark.parametrize(
    ("ids", "labels"), [([f"t{n}" for n in range(8)], "ab"), ([*"1234567", "8"], "01")]
)
def test_unquoted_row_names_stand_before_ids_of_any_kind(tmp_path, ids, labels):
    rows = [(each, "so so", labels[n % 2]) for n, each in enumerate(ids)]
    lines = [f"{n}\t{each}\t{label}\t{text}\n" for n, (each, text, label) in enumerate(rows, 1)]
    assert read_events(tmp_path / "a.tsv", "id\tlabel\ttext\n" + "".join(lines)) == (rows, [])


def test_numbered_labels_are_not_taken_for_ids_after_row_names(tmp_path):
    content = "id,label,text\n" + "".join(f"{n},{n % 2},so, so\n" for n in range(1, 9))
    rows = [(str(n), "so, so", str(n % 2)) for n in range(1, 9)]
    assert read_events(tmp_path / "a.csv", content) == (rows, [])


@pytest.mark.parametrize(
    "content",
    [
        "| id | text | label |\n|---|:-----------|------:|\n| 1 | so so | a |\n",
        " id | text  | label\n----+-------+------\n  1 | so so | a\n",
        "id,data,label\n1,so so,a\n",
    ],
)
def test_tables_of_markdown_psql_and_doccano(tmp_path, content):
    assert read_events(tmp_path / "a.txt", content) == ([("1", "so so", "a")], [])


def test_a_first_row_that_may_be_a_header_is_pointed_out(tmp_path, caplog, monkeypatch):
    listen(caplog, monkeypatch)
    content = "Etiqueta,Texto del tuit\n" + "a,so so\nb,no no\n" * 4
    read_events(tmp_path / "a.csv", content, **BY_NUMBER)
    assert "Only the first row has the label 'Etiqueta'" in caplog.text


@pytest.mark.parametrize(
    ("flags", "labels"), [({}, ["rude"]), ({"label_field": "answer"}, ["accept", "reject"])]
)
def test_prodigys_answers_count_in_a_table_too(tmp_path, flags, labels):
    answers = "".join(f"so so,rude,{answer},7\n" for answer in ("accept", "reject", "ignore"))
    rows, rejected = read_events(
        tmp_path / "a.csv", f"text,label,answer,_input_hash\n{answers}", **flags
    )
    assert ([label for _, _, label in rows], rejected) == (labels, [])


@pytest.mark.parametrize("separator", [",", "\t", "|"])
@pytest.mark.parametrize("first", ["dear all,\n\nso; so", "a path, ending in \\"])
def test_the_first_row_of_a_headerless_table_may_be_any_text(tmp_path, separator, first):
    rows, buffer = [(first, "a"), ("no no", "b"), ("oh well", "a")], io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(rows)
    found = read_events(tmp_path / "a.csv", buffer.getvalue(), text_field="1", label_field="2")
    assert found == ([(None, *row) for row in rows], [])


def test_a_columns_name_may_hold_a_line_break(tmp_path):
    content = 'text,"Notes\n(optional)","label\n"\nso so,,a\n'
    assert read_events(tmp_path / "a.csv", content) == ([(None, "so so", "a")], [])


def test_a_text_whose_lines_begin_and_end_with_numbers_stays_one(tmp_path):
    text = "prices: 1,2\n3,50 or 4,2\n3,75 in all"
    content = f'id,label,text,stars\n7,a,"{text}",2\n'
    assert read_events(tmp_path / "a.csv", content) == ([("7", text, "a")], [])
