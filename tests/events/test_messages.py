"""Messages as they really come: other shapes, platforms' payloads, and plain rubbish."""

import gzip
import json
import resource
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_nb_consumers.errors import CommandError, Rejection
from stream_nb_consumers.events.classes import Classes
from stream_nb_consumers.events.parser import Parser
from stream_nb_consumers.events.times import read_time
from stream_nb_consumers.settings.groups import Reading, Rules
from stream_nb_consumers.streams.records import Batch
from support import (
    SAMPLE,
    digest,
    digest_of,
    learned,
    read_events,
    read_lines,
    sample_events,
    write_lines,
)

EVENTS = [{"id": "1", "text": "café", "label": "a"}, {"id": "2", "text": "two", "label": "b"}]
ROWS = [tuple(event.values()) for event in EVENTS]
LINES = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)

SAME = {
    "bom-crlf.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(EVENTS),
    "indented.json": json.dumps(EVENTS, indent=2),
    "array.jsonl": json.dumps(EVENTS, indent=2),
    "from-jq.json": "\n".join(json.dumps(event, indent=2) for event in EVENTS),
    "lines.json": LINES,
    "envelope.json": json.dumps({"data": EVENTS}, indent=2),
    "names.jsonl": LINES.replace('"text"', '"Tweet"').replace('"label"', '"sentiment"'),
    "numbers.jsonl": LINES.replace('"1"', "1").replace('"2"', "2.0"),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
}

BAD = [
    (b'{"text": "cut', "broken_json"),
    (b'{"text": "caf\xe9", "label": "a"}', "invalid_encoding"),
    (b"null", "wrong_type"),
    (b"[1, 2]", "wrong_type"),
    (b'{"text": 7, "label": "a"}', "wrong_type"),
    (b'{"text": "x", "label": {"a": 1}}', "wrong_type"),
    (b'{"text": "x", "label": "new", "id": {}}', "wrong_type"),
    (b'{"text": "x", "label": "a", "forget": "perhaps"}', "wrong_type"),
    (b'{"text": "x", "label": "a", "more": ' + b"[" * 100_000 + b"}", "broken_json"),
    (b'{"label": "a"}', "no_text"),
    (b'{"text": "x"}', "no_label"),
    (b'{"text": "x", "label": null}', "no_label"),
    (b'{"text": "x", "label": " "}', "no_label"),
    (b'{"text": "x", "label": NaN}', "no_label"),
    (b'{"text": "x", "label": "' + b"y" * 101 + b'"}', "label_too_long"),
    (b'{"label": "a", "text": "' + b"x " * 600_000 + b'"}', "too_large"),
]


@pytest.mark.parametrize("name", SAME)
def test_json_in_any_usual_shape_reads_the_same(tmp_path, name):
    assert read_events(tmp_path / name, SAME[name]) == (ROWS, [])


def test_a_broken_array_is_refused_with_its_line(tmp_path):
    with pytest.raises(CommandError, match=r"not valid JSON.*line 3"):
        read_events(tmp_path / "a.json", '[\n{"text": "a"},\n{"text": }\n]')


def test_dotted_paths_reach_nested_fields(tmp_path):
    line = '{"key": 9, "post": {"body": "hi"}, "tags": [{"name": "A"}], "text": "decoy"}\n'
    paths = {"text_field": "post.body", "label_field": "tags.0.name", "id_field": "key"}
    assert read_events(tmp_path / "a.jsonl", line, **paths) == ([("9", "hi", "a")], [])


def test_bad_messages_are_set_aside_with_their_place_and_skew_nothing(cli, tmp_path):
    good = sample_events(len(BAD))
    pairs = zip(good, BAD, strict=True)
    content = b"".join(
        json.dumps(event).encode() + b"\n" + bad + b"\n" for event, (bad, _) in pairs
    )
    (tmp_path / "in.jsonl").write_bytes(content)
    log = cli("train", "in.jsonl", "--model", "model").stderr
    assert digest(tmp_path / "model") == digest_of(good)
    letters = read_lines(tmp_path / "model" / "rejected.jsonl")
    assert [(letter["position"]["line"], letter["reason"]) for letter in letters] == [
        (2 * number, reason) for number, (_, reason) in enumerate(BAD, 1)
    ]
    assert letters[1]["message"] == '{"text": "caf\\xe9", "label": "a"}'
    assert f"rejected {len(BAD)} (wrong_type: 6, no_label: 4" in log
    assert log.count("warning") < len(BAD)


@pytest.mark.parametrize(
    ("event", "flag"),
    [
        ({"said": "hello", "label": "a"}, "--text-field"),
        ({"text": "", "label": "a"}, "--text-field"),
        ({"text": "hello", "mood": "a"}, "--label-field"),
    ],
)
def test_a_source_of_rejections_names_the_cause_and_keeps_no_position(cli, tmp_path, event, flag):
    write_lines(tmp_path / "in.jsonl", [{**event, "words": "hi", "kind": "b"}] * 30)
    assert flag in cli("train", "in.jsonl", "--model", "model", code=1).stderr
    cli("train", "in.jsonl", "--model", "model", "--text-field", "words", "--label-field", "kind")
    assert learned(tmp_path / "model") == 30


def test_labels_can_be_limited_by_list_or_by_number(cli, tmp_path):
    write_lines(tmp_path / "in.jsonl", [{"text": "x", "label": label} for label in "abcab"])
    assert (
        "label_not_allowed: 1" in cli("train", "in.jsonl", "--model", "m", "--labels", "A,b").stderr
    )
    assert (
        "too_many_classes: 1" in cli("train", "in.jsonl", "--model", "n", "--max-classes", 2).stderr
    )
    assert digest(tmp_path / "m") == digest(tmp_path / "n")


def test_spellings_of_a_label_are_one_class(cli, tmp_path):
    labels = [1, 1.0, "1", " 1.0", "Positive ", "positive", True, "TRUE", 1.5, "U.S.", "."]
    write_lines(tmp_path / "in.jsonl", [{"text": "x", "label": label} for label in labels])
    cli("train", "in.jsonl", "--model", "model")
    classes = json.loads(cli("inspect", "--model", "model", "--json").stdout)["classes"]
    assert classes == {"1": 4, "positive": 2, "true": 2, "1.5": 1, "u.s.": 1, ".": 1}


@pytest.mark.parametrize("odd", ["\ud83d", "\u2028", "\x00", "\x1b[2J"])
def test_odd_characters_break_no_snapshot_output_or_terminal(cli, tmp_path, odd):
    events = [
        {"id": f"{n}{odd}", "text": f"w{n % 2} {odd}", "label": f"{n % 2}{odd}x"} for n in range(30)
    ]
    write_lines(tmp_path / "in.jsonl", events)
    logs = cli("train", "in.jsonl", "--model", "model").stderr
    done = cli("label", "in.jsonl", "--model", "model", "--explain", "--keep-original")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [answer["label"][0] for answer in answers] == ["0", "1"] * 15
    assert answers[0]["id"] == "0" + odd.replace("\ud83d", "\ufffd")
    shown = [
        cli(*command, "--model", "model").stdout for command in (["inspect"], ["explain", "w1"])
    ]
    assert odd not in logs + done.stderr + "".join(shown)


def test_the_limits_hold_under_a_memory_cap(cli, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)

    with gzip.open(tmp_path / "in.jsonl.gz", "wt", compresslevel=1) as file:
        for _ in range(600):  # one line of 600 MB
            file.write("x" * 10**6)
        huge = ["y" * 10**6, " ".join(f"w{n}" for n in range(130_000)), "好" * 150_000]
        texts = [*huge, *(f"text {n}" for n in range(90))]
        for number, text in enumerate(texts):
            file.write("\n" + json.dumps({"text": text, "label": f"class {number}"}))
    log = cli("train", "in.jsonl.gz", "--model", "model", preexec_fn=cap).stderr
    assert "too_many_classes: 29, too_large: 1" in log
    assert json.loads(cli("inspect", "--model", "model", "--json").stdout)["features"] < 10_000


KEYS = st.sampled_from(
    [
        *("text", "id", "label", "ts", "forget", "data", "includes", "tweets", "note_tweet"),
        *("did", "kind", "commit", "record", "event", "payload", "content", "account", "reblog"),
        *("retweeted_status", "referenced_tweets"),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
)
PLAIN = st.fixed_dictionaries(
    {"text": st.text(max_size=5), "label": st.sampled_from(["a", "A ", 1, "1"])},
    optional={"id": st.integers() | st.text(max_size=3) | st.none(), "forget": st.just(False)},
)


@given(st.lists(JSON.map(json.dumps).map(str.encode) | st.binary() | st.none(), max_size=20))
def test_no_message_stops_the_parser(messages):
    parser = Parser(Reading(), Classes(Rules()), timed=True, keep_original=True)
    for message in messages:
        parsed = parser.parse(Batch([message]))
        assert parsed.events.texts or parsed.rejections or parsed.skipped


@given(st.lists(PLAIN.map(json.dumps), min_size=1))
def test_a_batch_gives_what_its_messages_give_one_by_one(messages):
    def rows(batches):
        parser = Parser(Reading(), Classes(Rules()))
        parts = [parser.parse(Batch(batch)).events for batch in batches]
        return [row for e in parts for row in zip(e.ids, e.texts, e.labels, e.forgets, strict=True)]

    whole = rows([messages, messages])  # the second time, with the labels known
    assert len(whole) == 2 * len(messages)
    assert whole == rows([message] for message in messages * 2)


@pytest.mark.parametrize(
    "spelled",
    [
        *(1707818400, "1707818400000", 1707818400000000, "2024-02-13T10:00:00.000Z"),
        *("2024-02-13 02:00:00 -0800", "Tue Feb 13 10:00:00 +0000 2024", "13/02/2024 10:00"),
        *("2/13/2024 10:00 AM", "13.02.2024 10:00", "13 Feb 2024 02:00 PST"),
    ],
)
def test_times_are_read_in_their_usual_spellings(spelled):
    assert read_time(spelled) == datetime(2024, 2, 13, 10, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("01/02/2024", "ambiguous"),
        ("13 Feb", "ambiguous"),
        ("45335.4", "spreadsheet"),
        ("inf", "range"),
    ],
)
def test_a_doubtful_time_is_not_guessed(spelled, cause):
    with pytest.raises(Rejection, match=cause):
        read_time(spelled)


class TestPayloads:
    @pytest.fixture
    def posts(self, tmp_path):
        def read(*documents):
            content = "".join(json.dumps(document) + "\n" for document in documents)
            rows, rejected = read_events(tmp_path / "a.jsonl", content, labelled=False)
            assert not rejected
            return [row[:2] for row in rows]

        return read

    def test_twitter_gives_the_full_text_and_the_exact_id(self, posts):
        big, cut = 2**53 + 1, {"text": "cut…"}
        retweet = {"id": "5", **cut, "referenced_tweets": [{"type": "retweeted", "id": "6"}]}
        assert posts(
            {"id": 1, "id_str": "2", **cut, "extended_tweet": {"full_text": "a"}},
            {"id": big, **cut, "retweeted_status": {"id": 3, "full_text": "b"}},
            {"delete": {"status": {"id": 1}}},
            {"limit": {"track": 5}},
            {"data": {"id": "4", **cut, "note_tweet": {"text": "c"}}},
            {"data": [retweet], "includes": {"tweets": [{"id": "6", "text": "d"}]}},
            {"meta": {"result_count": 0}},
        ) == [("2", "a"), (str(big), "b"), ("4", "c"), ("5", "d")]

    def test_mastodon_gives_plain_text_and_the_boosted_post(self, posts):
        toot = {
            "id": "1",
            "account": {},
            "content": '<p>a &lt;3<br><a href="x">#<b>tag</b></a></p>',
        }
        boost = {"id": "2", "account": {}, "content": "", "reblog": toot}
        assert posts(
            toot,
            {"event": "update", "payload": json.dumps(boost)},
            {"event": "delete", "payload": "1"},
        ) == [("1", "a <3\n#tag"), ("2", "a <3\n#tag")]

    @pytest.mark.parametrize(
        ("name", "count", "summary"),
        [
            ("bluesky_jetstream.jsonl", 17, "skipped 135"),
            ("twitter_v2_page.jsonl", 100, ""),
            ("twitter_v2_stream.jsonl", 7, "rejected 1 (broken_json: 1)"),
            ("twitter_v1.jsonl", 25, ""),
            ("mastodon_timeline.json", 20, ""),
        ],
    )
    def test_real_payloads_are_labelled_with_no_flags(self, cli, data, name, count, summary):
        cli("train", SAMPLE, "--model", "model")
        done = cli("label", data / "payloads" / name, "--model", "model", "--keep-original")
        answers = read_lines(done.stdout)
        assert len({answer["id"] for answer in answers}) == len(answers) == count
        assert all(a["id"].rsplit("/")[-1] in json.dumps(a["original"]) for a in answers)
        assert summary in done.stderr
        assert ("rejected" in done.stderr) == ("rejected" in summary)
