"""`@key` and `@header.NAME`, values that need a registry, and --match and --lang."""

import pytest
from reading import Batches, batch_of, examples, parse, parser_of, posts, read_file, reasons

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.events.reader import EventReader, ReadCounters
from stream_nb_consumers.events.selection import Words
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Selection

AVRO = b"\0\0\0\0\x07\x0ahello"


@pytest.mark.parametrize(
    ("key", "path", "identity"),
    [
        (b"caf\xc3\xa9", "@key", "café"),
        (None, "@key", None),
        ((7).to_bytes(8), "@key", "7"),
        ((1600000000000000001).to_bytes(8), "@key", "1600000000000000001"),
        (b"\xff" * 16, "@key", "f" * 32),
        (b'{"number": 7}', "@key", "7"),
        (b'{"schema": {}, "payload": {"number": 7}}', "@key", "7"),
        (b'{"b": 2, "a": 1}', "@key", '{"a":1,"b":2}'),
        (b'{"b": 2, "a": 1}', "@key.b", "2"),
    ],
)
def test_an_id_is_taken_from_the_key(key, path, identity):
    parsed = parse({"id": "decoy", "text": "hi"}, keys=[key], id_field=path)
    assert posts(parsed) == [(identity, "hi")]


def test_headers_give_plain_text_its_label_and_time():
    headers = [[("mood", b"old"), ("mood", b"Glad"), ("at.ms", b"1707818400000")], [("mood", None)]]
    flags = {"label_field": "@header.mood", "time_field": "@header.at.ms", "id_field": "@key"}
    parsed = parse(
        b"hi", b"ho", keys=[b"1", b"2"], headers=headers, labelled=True, timed=True, **flags
    )
    assert (examples(parsed), reasons(parsed)) == ([("1", "hi", "glad")], ["no_label"])
    assert parsed.events.times == [1707818400]


def test_other_names_with_an_at_sign_are_ordinary():
    assert posts(parse({"@id": 1, "text": "hi"}, id_field="@id")) == [("1", "hi")]


def test_values_from_a_registry_stop_a_reader_without_one_but_a_stray_one_does_not():
    def read(*batches):
        counters = ReadCounters()
        reader = EventReader(Batches(*map(batch_of, batches)), parser_of(), Health(), counters)
        return [text for _ in batches for text in reader.read(0).texts], counters.rejected

    assert read([b"hi", AVRO], [AVRO]) == (["hi"], {"needs_registry": 2})
    for batches in ([[AVRO]], [[b"hi"], [AVRO] * 50]):
        with pytest.raises(CommandError, match=r"offset 0.*schema 7.*--schema-registry"):
            read(*batches)


@pytest.mark.parametrize(
    ("phrase", "kept", "dropped"),
    [
        ("app", ["My APP!", "#app", "the app's bug", "❤️app", "这个app很好"], ["happy", "apps"]),
        ("lost bag", ["Lost\n bag"], ["lost my bag", "lost bags"]),
        ("c++", ["I like C++."], ["abc++", "c"]),
        ("#fail", ["a #FAIL"], ["fail", "#failure"]),
        ("don't", ["DON’T go"], ["dont"]),
        ("straße", ["STRASSE 5"], ["Hauptstraße"]),
        ("café", ["CAFE\u0301 noir"], ["cafés"]),
        ("istanbul", ["İSTANBUL"], ["istanbullu"]),
        ("кот", ["КОТ спит"], ["котлета"]),
        ("राम", ["श्री राम जी"], ["रामायण", "आराम"]),
        ("外卖", ["这个外卖很好"], ["外面卖"]),
        ("삼성", ["삼성이 좋다"], ["인삼성분"]),
        ("acme", ["ＡＣＭＥ", "Acme™"], ["acmes"]),
    ],
)
def test_match_keeps_whole_words_in_any_case_and_script(phrase, kept, dropped):
    parsed = parse(*dropped, *kept, selection=Selection(match=["unrelated", phrase]))
    assert (parsed.events.texts, parsed.skipped) == (kept, {"no_match": len(dropped)})


def test_each_phrase_that_a_text_holds_can_be_listed():
    words = Words(["Lost bag", "bag", "app", "ha ha"])
    assert words.found_in("happy? aha ha ha, a lost bag") == ["Lost bag", "bag", "ha ha"]


def test_lang_reads_each_platforms_field():
    commit = {"collection": "app.bsky.feed.post", "record": {"text": "c", "langs": ["de", "en"]}}
    parsed = parse(
        {"data": {"text": "a", "lang": "en"}},
        {"content": "b", "account": {}, "language": "pt_BR"},
        {"did": "d", "kind": "commit", "commit": commit},
        {"text": "d", "Language": "EN-gb"},
        *({"text": "no", "lang": lang} for lang in ("pt", "enm", None)),
        selection=Selection(lang=["en", "pt-BR"]),
    )
    assert parsed.events.texts == list("abcd")
    assert parsed.skipped == {"other_language": 2, "no_language": 1}


def test_a_table_is_selected_too_and_what_is_left_out_opens_no_class(tmp_path):
    table = "text,lang\nmy app,en\nmon app,fr\nhappy,en\n"
    selection = Selection(match=["app"], lang=["en"])
    rows, _, _ = read_file(tmp_path / "a.csv", table, labelled=False, selection=selection)
    assert rows == [(None, "my app", None)]
    parser = parser_of(True, selection=Selection(match=["app"]))
    parser.parse(batch_of([{"text": "app", "label": "a"}, {"text": "other", "label": "b"}]))
    assert parser.classes.labels == ["a"]


def test_lang_says_so_when_no_post_has_a_language(tmp_path):
    selection = Selection(lang=["en"])
    rows, _, log = read_file(tmp_path / "a.txt", "hi\n", labelled=False, selection=selection)
    assert not rows
    assert "--lang drops them" in log
    with pytest.raises(CommandError, match="codes such as en"):
        parse("hi", selection=Selection(lang=["english"]))
