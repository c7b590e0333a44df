"""CSV and TSV as people save and type them."""

import gzip
import subprocess

import pytest

from stream_nb_consumers.errors import CommandError
from support import learned, read_events

CLEAN = [
    ("1", "Great food, fast", "positive"),
    ("2", 'He said "never again"; café closed', "negative"),
    ("3", "it's fine", "neutral"),
]
CSV = (
    "id,text,label\n"
    '1,"Great food, fast",positive\n'
    '2,"He said ""never again""; café closed",negative\n'
    "3,it's fine,neutral\n"
)
TSV = "".join("\t".join(row) + "\n" for row in CLEAN)
SEMICOLONS = (
    "id;text;label\n1;Great food, fast;positive\n"
    '2;"He said ""never again""; café closed";negative\n3;it\'s fine;neutral\n'
)

SAME = {
    "clean.csv": CSV,
    "bom.csv": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "no-final-newline.csv": CSV.rstrip(),
    "semicolons.csv": SEMICOLONS,
    "sep-line.csv": "sep=;\n" + SEMICOLONS,
    "pipes.txt": "id|text|label\n" + TSV.replace("\t", "|"),
    "tabs-named.csv": "id\ttext\tlabel\n" + TSV,
    "unquoted.tsv": "id\ttext\tlabel\n" + TSV,
    "no-extension": CSV,
    "UPPER.CSV": CSV.replace("id,text,label", "Tweet ID,TEXT, Sentiment "),
    "title.csv": "Reviews, March\nExported by the shop,,\n\n" + CSV,
    "empty-rows.csv": CSV.replace("\n", "\n\n,,\n"),
    "trailing-commas.csv": CSV.replace("\n", ",,\n"),
    "spaces.csv": CSV.replace('1,"', '1, "').replace(",positive", ", Positive "),
    "joined.csv": CSV.replace("3,it", "\ufeffid,text,label\n3,it"),
    "typed-labels.csv": CSV.replace("positive", "Positive.").replace("neutral", "ｎｅｕｔｒａｌ"),
    "float-ids.csv": CSV.replace("\n1,", "\n1.0,"),
    "index-column.csv": ",".join(["", CSV]).replace("\n", "\n0,", 3),
    "text-last.csv": "id,label,text\n" + "".join(f"{i},{c},{t}\n" for i, t, c in CLEAN),
}


@pytest.mark.parametrize("name", SAME)
def test_it_reads_as_the_clean_file_does(tmp_path, name):
    assert read_events(tmp_path / name, SAME[name]) == (CLEAN, [])


def test_gzip_is_known_by_its_content(tmp_path):
    for name in ("a.csv.gz", "a.csv"):
        assert read_events(tmp_path / name, gzip.compress(CSV.encode())) == (CLEAN, [])
    with pytest.raises(CommandError, match="unfinished gzip"):
        read_events(tmp_path / "cut.csv.gz", gzip.compress(CSV.encode())[:-12])


def test_quoted_line_breaks_stay_in_the_text(tmp_path):
    content = 'text,label\r\n"one\r\n\r\ntwo, ""three""",a\r\nfour,b\r\n'
    rows = [(None, 'one\n\ntwo, "three"', "a"), (None, "four", "b")]
    assert read_events(tmp_path / "a.csv", content) == (rows, [])


def test_a_quoted_cell_may_span_the_chunks_in_which_the_file_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("stream_nb_consumers.streams.files.opened._CHUNK", 2**17)
    text = "a line\n" * 70_000 + "end"
    rows, _ = read_events(tmp_path / "a.csv", f'text,label\n"{text}",a\nnext,b\n')
    assert rows == [(None, text, "a"), (None, "next", "b")]


def test_headerless_tsv_keeps_its_first_row_and_its_stray_quotes(tmp_path):
    content = 'ham\t"Open quote\nspam\tplain\nham\tclose" it\nspam\tends in one"\n'
    rows, _ = read_events(tmp_path / "a.tsv", content, text_field="2", label_field="1")
    assert [text for _, text, _ in rows] == ['"Open quote', "plain", 'close" it', 'ends in one"']


def test_a_header_is_not_learned_when_columns_go_by_number(tmp_path):
    content = "v1,v2\n" + "ham,see you soon\nspam,win a prize\n" * 3
    rows, _ = read_events(tmp_path / "a.csv", content, text_field="2", label_field="1")
    assert [label for _, _, label in rows] == ["ham", "spam"] * 3


def test_a_broken_row_is_set_aside_and_takes_no_other_with_it(tmp_path):
    content = 'text,label\n"never closed,a\nfine,b\n"quoted, too",a\none,two,three\nlast,b\n'
    rows, rejected = read_events(tmp_path / "a.csv", content)
    assert [text for _, text, _ in rows] == ['"never closed', "fine", "quoted, too", "last"]
    assert rejected == [(5, "broken_row")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_another_encoding_is_read_when_named_and_never_guessed(tmp_path, encoding):
    content = CSV.encode(encoding)
    assert read_events(tmp_path / "a.csv", content, encoding=encoding) == (CLEAN, [])
    with pytest.raises(CommandError, match="--encoding"):
        read_events(tmp_path / "a.csv", content)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("who,said,mood\na,b c,d\n", {}, "1: 'who', 2: 'said', 3: 'mood'.*--text-field"),
        ("text,mood\na,b\n", {}, "no label column.*2: 'mood'.*--label-field"),
        (CSV, {"label_field": "stars"}, "no column 'stars'"),
        (CSV, {"text_field": "9"}, "no column 9"),
        (CSV, {"text_field": "label"}, "same column"),
        ("text,sentiment,category\na,b,c\n", {}, "several columns that could be the label"),
        (b"PK\x03\x04....", {}, "spreadsheet"),
        (CSV, {"encoding": "klingon"}, "no encoding called"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_cause(tmp_path, content, options, message):
    with pytest.raises(CommandError, match=message):
        read_events(tmp_path / "a.csv", content, **options)


@pytest.mark.parametrize("content", ["", "\n\n", "id,text,label\n"])
def test_a_file_without_rows_gives_none(tmp_path, content):
    assert read_events(tmp_path / "a.csv", content) == ([], [])


def test_posts_need_no_header_and_may_hold_commas(tmp_path):
    posts = ["well, that was late", "text", "[sigh] late, again", "42"]
    rows, _ = read_events(tmp_path / "posts.txt", "\n".join(posts), labelled=False)
    assert [text for _, text, _ in rows] == posts


@pytest.mark.parametrize(
    ("paths", "flags", "rows", "classes"),
    [
        ("airline/*.csv", "", 14_485, 3),  # 155 of its 14,640 rows repeat an id
        ("davidson/*.csv", "", 24_783, 3),
        ("waimai/*.csv", "", 11_987, 2),
        ("sentiment140/*.csv", "", 19_999, 2),  # one tweet comes twice
        ("sms_spam/SMS*", "--label-field 1 --text-field 2", 5_574, 2),
        ("semeval2017/*.tsv", "--label-field 2 --text-field 3", 50_334, 3),
    ],
)
def test_public_data_trains_as_it_is(cli, data, paths, flags, rows, classes):
    log = cli("train", *sorted(data.glob(paths)), "--model", "model", *flags.split()).stderr
    assert f"holds {rows:,} examples in {classes} classes" in log
    assert "ejected" not in log


def test_tweeteval_trains_once_its_two_files_are_pasted_together(cli, data, tmp_path):
    files = [data / "tweeteval" / "irony" / f"train_{part}.txt" for part in ("labels", "text")]
    pasted = subprocess.check_output(["paste", *files], encoding="utf-8")
    cli("train", "-", "--model", "model", "--label-field", 1, "--text-field", 2, stdin=pasted)
    assert learned(tmp_path / "model") == 2862
