"""What a file is: compressed, Parquet, a spreadsheet, ARFF, JSON documents, or none of these."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import random
import subprocess
import sys
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from file_sources import listen, opened
from xopen import xopen

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.streams.files import documents
from support import read_events

ROWS = [("1", 'Warm, "fresh" café bread', "good"), ("2", "two\nlines", "bad"), ("3", "so so", "ok")]
FRAME = pd.DataFrame(ROWS, columns=["id", "text", "label"])
RECORDS = FRAME.to_dict("records")
CSV = FRAME.to_csv(index=False).encode()
ARFF = r"""% Bakery reviews
@RELATION bread

@attribute id numeric
@attribute 'text' string
@attribute @@class@@ {good,bad,ok}
@data
1,'Warm, \"fresh\" café bread',good
% a note
2, "two\nlines" , bad
3,'so so',ok
"""


def zstd(data):
    buffer = io.BytesIO()
    with xopen(buffer, "wb", format="zst", threads=0) as file:
        file.write(data)
    return buffer.getvalue()


def parquet(columns, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, **options)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def archive(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as file:
            file.writestr("a.csv", CSV)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as file:
            file.addfile(tarfile.TarInfo("a.csv"))
    return buffer.getvalue()


SHEET = [["ID", "Text", "Label"], *([int(i), text, label] for i, text, label in ROWS)]
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}
SAME = {
    **{f"a.csv.{suffix}": compress(CSV) for suffix, compress in COMPRESSORS.items()},
    **{f"unnamed-{suffix}": compress(CSV) for suffix, compress in COMPRESSORS.items()},
    "unpacked-by-a-browser.csv.gz": CSV,
    "dump.zst": zstd("".join(json.dumps(record) + "\n" for record in RECORDS).encode()),
    "a.parquet": parquet(FRAME.to_dict("list")),
    "typed.parquet": parquet(
        {
            "id": [1.0, 2.0, 3.0],
            "text": [text.encode() for _, text, _ in ROWS],
            "label": [[label] for _, _, label in ROWS],
            "image": [{"bytes": b"\xff\xd8", "path": None}] * 3,
            "ts": pa.array([1, None, 10**18 + 1], pa.timestamp("ns", "UTC")),
        },
        row_group_size=2,
    ),
    "a.xlsx": workbook(Posts=SHEET),
    "title.xlsx": workbook(
        Posts=[["Reviews"], ["Made on", datetime.date(2024, 3, 1)], [], *SHEET[:2], [], *SHEET[2:]]
    ),
    "cover.xlsx": workbook(Cover=[["Summary", 3]], Posts=[[None, *row] for row in SHEET]),
    "a.arff": ARFF,
    "old-mac.arff": ARFF.replace("\n", "\r"),
    **{
        f"{orient}-{indent}.json": FRAME.to_json(orient=orient, indent=indent)
        for orient in ("columns", "index", "split", "table", "records")
        for indent in (0, 2)
    },
    "named-rows.json": FRAME.set_axis(list("abc")).to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "rows.json": json.dumps(SHEET),
    "two-arrays.json": json.dumps(RECORDS[:1]) + "\n" + json.dumps(RECORDS[1:]),
    "array.txt": json.dumps(RECORDS),
    "tweets.js": "window.YTD.tweets.part0 = " + json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("name", SAME)
def test_it_reads_as_the_csv_does(tmp_path, name):
    assert read_events(tmp_path / name, SAME[name]) == (ROWS, [])


def test_parquet_keeps_large_ids_and_reaches_nested_columns(tmp_path):
    columns = {"id": [2**63 - 1, None], "post": [{"body": "hi"}, {"body": "ho"}], "y": [0, None]}
    found = read_events(tmp_path / "a", parquet(columns), text_field="post.body", label_field="y")
    assert found == ([(str(2**63 - 1), "hi", "0")], [(3, "no_label")])


def test_a_sheet_names_rows_by_their_numbers_and_the_sheets_that_it_leaves(
    tmp_path, caplog, monkeypatch
):
    listen(caplog, monkeypatch)
    content = workbook(May=[[], [], *SHEET[:2], [9, "no label"]], June=SHEET)
    assert read_events(tmp_path / "a.xlsx", content) == (ROWS[:1], [(5, "no_label")])
    assert "Only the sheet 'May'" in caplog.text
    assert "not 'June'" in caplog.text


def test_pandas_values_are_a_table_without_a_header(tmp_path):
    flags = {"id_field": "1", "text_field": "2", "label_field": "3"}
    assert read_events(tmp_path / "a.json", FRAME.to_json(orient="values"), **flags) == (ROWS, [])


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "document",
    [
        {"version": 1, "examples": [{"text": "so so", "label": "a"}], "classes": [{"name": "a"}]},
        [["so so", {"cats": {"a": 1, "b": 0}}]],
    ],
)
def test_examples_under_a_key_or_in_spacys_pairs_are_found(tmp_path, document, indent):
    content = json.dumps(document, indent=indent)
    assert read_events(tmp_path / "a.json", content) == ([(None, "so so", "a")], [])


def test_spacys_pairs_may_have_a_line_each(tmp_path):
    content = '["so so", {"cats": {"a": 1, "b": 0}}]\n' * 2
    assert read_events(tmp_path / "a.jsonl", content) == ([(None, "so so", "a")] * 2, [])


def test_one_event_in_an_envelope_is_no_data_frame(tmp_path):
    line = '{"post": {"body": "hi", "mood": "good"}}'
    found = read_events(tmp_path / "a.json", line, text_field="post.body", label_field="post.mood")
    assert found == ([(None, "hi", "good")], [])


@pytest.mark.parametrize("piece", [1, 7])
def test_an_array_is_the_same_wherever_its_pieces_end(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(documents, "_PIECE", piece)
    monkeypatch.setattr("stream_nb_consumers.streams.files.opened._CHUNK", piece)
    monkeypatch.setattr("stream_nb_consumers.streams.files.formats._LONGEST_START", 1)
    records = [record | {"score": float("-inf"), "seen": False, "n": 1.5e30} for record in RECORDS]
    text = json.dumps(records, indent=1).replace("\n", "\r\n")
    assert read_events(tmp_path / "a.json", text) == (ROWS, [])
    with pytest.raises(CommandError, match=r"not valid JSON.*line 15"):
        read_events(tmp_path / "a.json", text.replace('"bad",', '"bad",\n\n?'))


def test_a_value_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "LARGEST_VALUE", 2**20)
    with pytest.raises(CommandError, match="one JSON value of over 1 MiB"):
        read_events(tmp_path / "a.json", json.dumps([{"text": "x" * 2**22}]))


@pytest.mark.parametrize(
    "first",
    ["[deleted]", '["Best day"] she said', "[] nothing", "{hugs} to all", "[[wiki]] it", "["],
)
def test_a_first_post_may_begin_with_a_bracket(tmp_path, first):
    posts = [first, "second post", "third post"]
    rows, _ = read_events(tmp_path / "posts.txt", "\n".join(posts), labelled=False)
    assert [text for _, text, _ in rows] == posts


def test_a_bare_cr_does_not_make_two_posts_of_one(tmp_path):
    rows, _ = read_events(tmp_path / "a.txt", "one\rpost\nanother\r\nlast\n", labelled=False)
    assert [text for _, text, _ in rows] == ["one\npost", "another", "last"]
    rows, _ = read_events(tmp_path / "a.txt", "an old\rMac's\rfile\r", labelled=False)
    assert [text for _, text, _ in rows] == ["an old", "Mac's", "file"]


NOISE = random.Random(1).randbytes(5000)
REFUSED = {
    **{f"cut.{s}": (compress(CSV)[:-9], "unfinished") for s, compress in COMPRESSORS.items()},
    "cut.parquet": (SAME["a.parquet"][:-20], "unfinished Parquet"),
    "cut.xlsx": (SAME["a.xlsx"][:-200], "damaged spreadsheet"),
    "cut.json": (json.dumps(RECORDS)[:-1], "not valid JSON"),
    "commented.json": ("// exported\n" + json.dumps(RECORDS), "not valid JSON.*line 1"),
    "a.zip": (archive("zip"), "zip archive.*Unpack"),
    "a.tar.gz": (archive("tar"), "tar archive.*Unpack"),
    "a.pkl": (pickle.dumps(RECORDS, 4), "pickle.*read_pickle"),
    "a.db": (b"SQLite format 3\0" + NOISE, "sqlite3 -csv"),
    "noise.csv": (NOISE, "is not text"),
    "noise.jsonl.gz": (gzip.compress(NOISE), "is not text"),
    "no-bom.csv": (CSV.decode().encode("utf-16-le"), "--encoding utf-16-le"),
    "a.xml": ('<?xml version="1.0"?>\r\n<posts>\r\n</posts>', "XML.*read_xml"),
    "page.csv": ("\n<!DOCTYPE html>\n<html>\n</html>", "web page"),
    "lfs.tsv": ("version https://git-lfs.github.com/spec/v1\nsize 9\n", "git lfs pull"),
    "sparse.arff": (ARFF + "{0 4, 2 bad}\n", "sparse ARFF"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_named_and_never_printed(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(CommandError, match=cause) as refusal:
        read_events(tmp_path / name, content)
    assert str(refusal.value).isascii()
    assert "\\x" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "module", "command"),
    [("a.parquet", "pyarrow", r"'\.\[parquet\]'"), ("a.xlsx", "python_calamine", r"'\.\[xlsx\]'")],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module, command):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(CommandError, match=f"pip install {command}"):
        read_events(tmp_path / name, SAME[name])


def test_a_folder_for_each_class_is_refused_with_a_command_that_works(tmp_path):
    for label, text in (("good", "warm\tbread\nagain"), ("bad", '"stale')):
        (folder := tmp_path / "my posts" / label).mkdir(parents=True)
        (folder / "1.txt").write_text(text)
    with pytest.raises(CommandError, match="a folder for each class") as refusal:
        opened(tmp_path / "my posts")
    subprocess.run(str(refusal.value).partition("with: ")[2], shell=True, cwd=tmp_path, check=True)
    rows, _ = read_events(tmp_path / "posts.tsv", (tmp_path / "posts.tsv").read_bytes())
    assert rows == [("bad/1.txt", '"stale', "bad"), ("good/1.txt", "warm bread again", "good")]
