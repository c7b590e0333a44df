"""Examples added to a training file, and rows written to a table."""

import gzip
import os
from contextlib import closing

import pytest
from file_sources import opened, records

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.events.shapes import Example
from stream_nb_consumers.settings.groups import Reading
from stream_nb_consumers.streams.files.appending import ExampleFile
from stream_nb_consumers.streams.files.sink import FileSink
from stream_nb_consumers.streams.options import WriteOptions
from support import read_events

NEW = Example("new one", "9", "good")
TABLE = "id,text,label\n1,awful,neg\n"


@pytest.mark.parametrize(
    ("name", "content", "example", "cause"),
    [
        ("a.csv", TABLE + "2,very bad,ne", NEW, "half written"),
        ("a.csv", TABLE + "2,very b", NEW, "half written"),
        ("a.csv", "id,text,label\n1,a,10\n2,b,1\n3,c,1", NEW, "half written"),
        ("a.csv", "id,label,text\n1,neg,very b", NEW, "half written"),
        ("a.csv", "text,label,id\na,neg,120\nb,neg,12", NEW, "half written"),
        ("a.jsonl", '{"text": "a", "user": {"id": 1}', NEW, "half written"),
        ("a.csv", TABLE + '2,"open,neg\n3,more,neg\n', NEW, 'quote is not closed.*2,"open'),
        ("a.csv", "text,label\nawful,neg\n", NEW, "no id column.*Add the column 'id'"),
        ("a.csv", TABLE, Example("a", "1", "neg", forget=True), "no forget column"),
        ("a.csv", TABLE, Example("a", "1", "neg", weak=True), "no weak column"),
        ("a.csv", gzip.compress(TABLE.encode()), NEW, "compressed"),
        ("a.json", '{"text": {"0": "a"}, "label": {"0": "b"}}', NEW, "one JSON document"),
    ],
)
def test_an_example_that_would_be_misread_is_refused(tmp_path, name, content, example, cause):
    content = content if isinstance(content, bytes) else content.encode()
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(CommandError, match=cause):
        ExampleFile(str(path), Reading()).write([example])
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "content", "before"),
    [
        ("a.csv", TABLE + "2,very bad,neg", 2),
        ("a.csv", "id,text,label", 0),
        ("a.csv", 'id,label,text\n1,neg,"very, bad"', 1),
        ("a.csv", 'id,text,label\n1,"two\nlines",neg\n', 1),
        ("a.csv", TABLE.replace("\n", "\r"), 1),
        ("a.tsv", 'id\ttext\tlabel\n1\t"never closed\tneg\n', 1),
        ("a.jsonl", '{"text": "a", "label": "b"}', 1),
    ],
)
def test_an_example_after_a_whole_last_row_reaches_a_follower(tmp_path, name, content, before):
    (path := tmp_path / name).write_bytes(content.encode())
    with opened(path, follow=True) as source:
        seen = records(source)
        ExampleFile(str(path), Reading()).write([NEW])
        assert len(seen + records(source)) == before + 1
    rows, rejected = read_events(path, path.read_bytes())
    assert (len(rows), rows[-1], rejected) == (before + 1, ("9", "new one", "good"), [])


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_new_table_holds_corrections_weak_labels_and_undoing(tmp_path, name):
    file = ExampleFile(str(path := tmp_path / name), Reading())
    examples = [Example("a", "1", "x", weak=True), Example("a", "1", "y", forget=True), NEW]
    for example in examples:
        file.create()
        file.check(example)
        file.write([example])
    with opened(path) as source:
        assert records(source) == examples


def test_a_text_that_looks_like_rows_stays_one_example(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,label\n")
    ExampleFile(str(path), Reading()).write([Example("a,good\nb,evil\nc", None, "good")])
    assert read_events(path, path.read_bytes()) == ([(None, "a,good b,evil c", "good")], [])


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_the_stored_text_is_the_one_that_is_read_back(tmp_path, name):
    file = ExampleFile(str(path := tmp_path / name), Reading())
    file.create()
    texts = [
        " padded ",
        "=1+1",
        "\ttab\there",
        'a\r\n"b"\rc\x07',
        "a,x,,\n2,b,x,,\n3,c",
        "a,x,,\nb",
    ]
    file.write([Example(text, "1", "x") for text in texts])
    rows, _ = read_events(path, path.read_bytes())
    assert [text for _, text, _ in rows] == list(map(file.stored_text, texts))


def test_a_full_disk_leaves_no_half_line(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text(TABLE)
    write = os.write

    def write_a_little(descriptor, data):
        if path.stat().st_size > len(TABLE):
            raise OSError(28, "No space left on device")
        return write(descriptor, data[:4])

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", write_a_little)
        with pytest.raises(OSError, match="No space"):
            ExampleFile(str(path), Reading()).write([NEW])
    assert path.read_text() == TABLE


def test_rows_go_under_the_header_that_a_table_has(tmp_path):
    def write(*rows):
        with closing(FileSink(str(path), WriteOptions())) as sink:
            sink.write(rows)

    path = tmp_path / "out.csv"
    write({"a": " -1 "}, {"b": "x,y", "a": "2"})
    write({"b": "3"})
    with pytest.raises(CommandError, match="no column 'c'"):
        write({"c": "4"})
    assert path.read_text() == 'a,b\n -1 ,\n2,"x,y"\n,3\n'


@pytest.mark.parametrize("name", ["out.csv.zst", "out.parquet", "out.xlsx"])
def test_a_format_that_is_only_read_is_not_written(tmp_path, name):
    with pytest.raises(CommandError, match="output is JSON Lines, CSV or TSV"):
        FileSink(str(tmp_path / name), WriteOptions())
