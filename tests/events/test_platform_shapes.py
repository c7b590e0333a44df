"""What platforms and scrapers send, and ordinary records that only look like it."""

import json

import pytest
from reading import batch_of, examples, parse, parser_of, posts, reasons

from stream_nb_consumers.errors import SKIP_REASONS

URI = "at://did:plc:a/app.bsky.feed.post/k"
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k"}
RECORD = {"record": {"text": "hi", "langs": ["en"]}}
DELETE = COMMIT | {"operation": "delete"}
STATUS = {"id": "1", "account": {}, "content": "<p>hi</p>", "spoiler_text": ""}
CUT = {"id": "1", "text": "h…"}


def v2(kind, **payload):
    kind = f"network.bsky.jetstream.subscribeEvents#{kind}"
    return {"$type": "message", "payload": {"$type": kind, "did": "did:plc:a", **payload}}


POSTS = {
    "jetstream 1": ({"did": "did:plc:a", "kind": "commit", "commit": COMMIT | RECORD}, URI, "hi"),
    "jetstream 2": (v2("commit", **COMMIT, **RECORD), URI, "hi"),
    "content warning": (STATUS | {"spoiler_text": "a <b>"}, "1", "a <b>\nhi"),
    "list of one status": ([STATUS], "1", "hi"),
    "note_post": ({"data": CUT | {"note_post": {"text": "hi"}}}, "1", "hi"),
    "repost": (
        {
            "data": CUT | {"referenced_posts": [{"type": "retweeted", "id": "2"}]},
            "includes": {"posts": [{"id": "2", "text": "h…", "note_post": {"text": "hi"}}]},
        },
        *("1", "hi"),
    ),
    "archive": ({"tweet": {"id_str": "1", "full_text": "hi"}}, "1", "hi"),
    "snscrape": ({"id": 1, "rawContent": "hi", "renderedContent": "other"}, "1", "hi"),
    "snscrape retweet": (
        {"id": 1, "rawContent": "RT @a: h…", "retweetedTweet": {"rawContent": "hi"}},
        *("1", "hi"),
    ),
    "apify": (CUT | {"fullText": "hi"}, "1", "hi"),
    "clipped fullText": ({"id": 1, "fullText": "h… https://t.co/x", "text": "hi"}, "1", "hi"),
    "like": ({"like": {"tweetId": "1", "fullText": "hi"}}, "1", "hi"),
    "note": ({"noteTweet": {"noteTweetId": "1", "core": {"text": "hi"}}}, "1", "hi"),
    "no full text": ({"id": "1", "full_text": None, "text": "hi"}, "1", "hi"),
    "connect": ({"schema": {"type": "struct"}, "payload": {"id": 1, "body": "hi"}}, "1", "hi"),
    "connect string": ({"schema": {"type": "string"}, "payload": "hi"}, None, "hi"),
    "data beside a text": ({"id": 1, "body": "hi", "data": {"size": 3}}, "1", "hi"),
    "a list beside a text": ({"id": 1, "message": "hi", "data": [1, 2]}, "1", "hi"),
    "an empty list beside a text": ({"id": 1, "review": "hi", "data": []}, "1", "hi"),
    "meta beside a text": ({"id": 1, "body": "hi", "meta": {"result_count": 0}}, "1", "hi"),
    "did and kind": ({"id": 1, "text": "hi", "did": "yes", "kind": "note"}, "1", "hi"),
    "an API's reply": ({"message": "ok", "data": [{"id": 1, "review": "hi"}]}, "1", "hi"),
}


@pytest.mark.parametrize("padding", ["", "x" * 2000], ids=["short", "long"])
@pytest.mark.parametrize("name", POSTS)
def test_the_whole_text_is_found_with_no_flag(name, padding):
    document, *post = POSTS[name]
    message = json.dumps(document).replace('"id"', f'"unused": "{padding}", "id"')
    parsed = parse(message.replace('"rkey"', f'"unused": "{padding}", "rkey"'))
    assert (posts(parsed), reasons(parsed)) == ([tuple(post)], [])


@pytest.mark.parametrize(
    ("document", "deleted"),
    [
        ({"did": "did:plc:a", "kind": "commit", "commit": DELETE}, [URI]),
        (v2("commit", **DELETE), [URI]),
        ({"stream": ["public"], "event": "delete", "payload": "7"}, ["7"]),
        ({"delete": {"status": {"id": 6, "id_str": "7"}, "timestamp_ms": "1"}}, ["7"]),
        ({"data": {"delete": {"tweet": {"id": "7"}}}}, ["7"]),
        (v2("commit", **DELETE | {"collection": "app.bsky.feed.like"}), []),
        (v2("identity"), []),
        ({"$type": "error", "error": "ConsumerTooSlow", "message": "too slow"}, []),
        ({"stream": ["user"], "event": "filters_changed"}, []),
        ({"errors": [{"title": "operational-disconnect"}]}, []),
        ({"statuses": [], "search_metadata": {}}, []),
    ],
)
def test_notices_are_skipped_and_deletions_passed_on(document, deleted):
    parsed = parse(document)
    assert (posts(parsed), reasons(parsed), parsed.events.deleted) == ([], [], deleted)
    assert parsed.skipped == {"deletion" if deleted else "notice": 1}
    assert set(parsed.skipped) <= set(SKIP_REASONS)


@pytest.mark.parametrize(
    "extra", [{"meta": {"a": 1}}, {"data": []}, {"data": {"a": 1}}, {"event": "x"}, {"warning": 1}]
)
def test_an_ordinary_record_is_never_taken_for_a_notice(extra):
    record = {"id": 1, "said": "hi", **extra}
    assert reasons(parse(record)) == ["no_text"]
    assert posts(parse(record, text_field="said")) == [("1", "hi")]


def test_a_labelled_record_keeps_its_own_text():
    record = {"body": "own", "label": "a", "data": {"text": "inner"}}
    assert examples(parse(record, labelled=True)) == [(None, "own", "a")]


def test_fields_are_found_on_both_sides_of_a_data_envelope():
    outside = {"body": "hi", "data": {"id": 1, "label": "a"}}
    inside = {"label": "a", "data": {"id": 1, "more": {"said": "hi"}}}
    for parsed in (
        parse(outside, labelled=True),
        parse(inside, labelled=True, text_field="data.more.said"),
    ):
        assert examples(parsed) == [("1", "hi", "a")]


def test_server_sent_events_give_their_statuses_alone():
    lines = [":)", "event: update", f"data: {json.dumps(STATUS)}", ":thump", "event: delete"]
    parser = parser_of()
    first, second = parser.parse(batch_of(lines)), parser.parse(batch_of(["data: 9"]))
    assert (posts(first), reasons(first)) == ([("1", "hi")], [])
    assert (posts(second), second.events.deleted) == ([], ["9"])


def test_plain_posts_may_start_like_json_or_an_event_stream():
    lines = [
        "{hugs} to all",
        "[Video] a cat",
        '["Hamlet"] was long',
        "{{name}} hi",
        "{ sigh",
        "[1]",
    ]
    lines += [":)", "data: is the new oil", "event: tonight", "[{x}] y", "42", '"quoted"', "null"]
    assert parse(*lines).events.texts == lines
    broken = ['{"text": "cut', '{"te', "{'text': 'hi'}", '[{"text": "a"},', b"{broken"]
    assert reasons(parse(*broken)) == ["broken_json"] * len(broken)


def test_originals_are_the_messages_own_bytes():
    exact = b'{"text":"a","n":1.10,"big":123456789012345678901234567890}'
    page = {"data": [{"text": "b"}, {"text": "c"}]}
    indented, loose = b'\xef\xbb\xbf{\n "text": "d",\r\n "n": 1.50\n}', '{"text": "e", "n": NaN}'
    parsed = parse(exact, page, indented, loose, "plain", keep_original=True)
    assert list(map(bytes, parsed.events.originals)) == [
        *(exact, b'{"text":"b"}', b'{"text":"c"}'),
        *(b'{"text": "d", "n": 1.50}', b'{"text":"e","n":null}', b'"plain"'),
    ]


def test_a_long_message_is_checked_like_a_short_one():
    start = b'{"unused": "' + b"x" * 5000
    parsed = parse(start + b'\xe9", "text": "a"}', start + b'", "text": "half \\ud83d"}', start)
    assert reasons(parsed) == ["invalid_encoding", "broken_json"]
    assert parsed.events.texts == ["half \ufffd"]


def test_a_posts_time_never_rejects_it():
    batch = batch_of([{"text": "a", "ts": ts} for ts in ("2024-02-13T10:00Z", "soon", None, {})])
    batch.stamp = lambda index: 5.0
    assert parser_of(post_times=True).parse(batch).events.times == [1707818400, 5, 5, 5]


def test_weak_examples_are_marked():
    true, weak = {"text": "a", "label": "x"}, {"text": "b", "label": "x", "weak": True}
    assert parse(true, {"label": "x"}, weak, labelled=True).events.weak == [False, True]
    assert parse(true, labelled=True).events.weak == []


def test_a_weak_field_that_is_no_flag_is_ignored():
    values = ["slightly", {"side": "left"}, 0.4, "1.0", "t"]
    parsed = parse(*({"text": "a", "label": "x", "weak": v} for v in values), labelled=True)
    assert (parsed.events.weak, parsed.rejections) == ([False, False, False, True, True], [])


def test_examples_whose_labels_are_dropped_keep_their_time_and_forget_flag():
    example = {"text": "a", "label": ["x", "y"], "ts": "yesterday", "forget": True}
    events = parse(example, optional_labels=True).events
    assert (events.labels, events.times, events.forgets) == ([], ["yesterday"], [True])
