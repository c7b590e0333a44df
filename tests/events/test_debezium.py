"""A table of labels as the training stream."""

import json
import random

import pytest
from reading import examples, logged, parse, posts, read_file, reasons

from stream_nb_consumers.errors import CommandError
from support import digest, digest_of, learned, train, write_lines
from topics import Topic

TEXTS = ["lost my bag", "lovely crew", "late again", "thanks a lot", "", None]
LABELS = ["glad", "sad", "sad", None]
ROW = {"id": 1, "text": "old", "label": "a"}


def change(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"table": "t"}, "op": op, "ts_ms": 1}


def history(seed, key="id", steps=400):
    """Random changes as (primary key, change or tombstone), and the rows that remain."""
    chance, table, changes = random.Random(seed), {}, []
    for _ in range(steps):
        number, other = chance.sample(range(25), 2)
        old = table.get(number)
        new = {key: number, "text": chance.choice(TEXTS), "label": chance.choice(LABELS)}
        if not old:
            table[number] = new
            changes.append((number, change(chance.choice("cr"), None, new)))
        elif chance.random() < 0.7:
            kept = chance.choice([(), ("text",), ("label",), ("text", "label")])
            table[number] = new | {name: old[name] for name in kept}
            changes.append((number, change("u", old, table[number])))
        else:
            changes += [(number, change("d", table.pop(number))), (number, None)]
            if other not in table:  # its key has changed
                table[other] = old | {key: other}
                changes.append((other, change("c", None, table[other])))
        if chance.random() < 0.05:  # the connector restarts, and repeats its latest changes
            changes += changes[-chance.randint(1, 12) :]
    return changes, [row for row in table.values() if row["text"] is not None and row["label"]]


@pytest.mark.parametrize("seed", range(5))
def test_a_file_of_changes_gives_the_model_of_the_table(tmp_path, seed):
    changes, rows = history(seed)
    write_lines(tmp_path / "in.jsonl", [{"schema": {}, "payload": each} for _, each in changes])
    with logged() as log:
        train(tmp_path / "in.jsonl", model=tmp_path / "model")
    assert digest(tmp_path / "model") == digest_of(rows)
    assert "read as Debezium's changes in Kafka Connect's envelope" in log[0]
    assert not (tmp_path / "model" / "rejected.jsonl").exists()


def test_a_topic_of_changes_is_keyed_by_the_primary_key(cli, tmp_path, broker):
    changes, rows = history(2, key="ticket")
    topic = Topic(broker)
    producer = topic.producer()
    for number, each in changes:
        producer.produce(topic.name, each and json.dumps(each), json.dumps({"ticket": number}))
    assert producer.flush(60) == 0
    cli("train", topic, "--model", "model", "--until-end")
    assert digest(tmp_path / "model") == digest_of(rows)


def test_flags_name_the_old_rows_columns_too():
    update = change("u", {"n": 1, "said": "old", "mood": "a"}, {"n": 2, "said": "new", "mood": "b"})
    for start in ("", "after.", "payload.after."):
        flags = {"id_field": "n", "text_field": "said", "label_field": "mood"}
        flags = {flag: start + column for flag, column in flags.items()}
        parsed = parse({"schema": {}, "payload": update}, labelled=True, **flags)
        assert examples(parsed) == [("1", "old", "a"), ("2", "new", "b")]
        assert parsed.events.forgets == [True, False]


@pytest.mark.parametrize(
    ("partial", "remedy"),
    [
        (change("d", {"id": 1}), "REPLICA IDENTITY FULL"),
        (change("d", {"id": 1, "text": "", "label": None}), "REPLICA IDENTITY FULL"),
        (change("u", None, ROW), "REPLICA IDENTITY FULL"),
        (change("u", None, ROW | {"text": "__debezium_unavailable_value"}), "REPLICA IDENTITY"),
        (change("t"), "TRUNCATE does not say which rows went"),
    ],
)
def test_a_change_that_cannot_be_followed_says_what_to_do(tmp_path, partial, remedy):
    lines = f"{json.dumps(change('c', None, ROW))}\n{json.dumps(partial)}\n"
    rows, counters, log = read_file(tmp_path / "a.jsonl", lines)
    assert remedy in log
    assert counters.rejected.total() == 1
    assert set(rows) == {("1", "old", "a")}


def test_a_large_text_that_did_not_change_is_taken_from_the_old_row():
    after = {"id": 1, "text": "__debezium_unavailable_value", "label": "b"}
    assert examples(parse(change("u", ROW, after), labelled=True))[-1] == ("1", "old", "b")


def test_a_table_without_the_column_is_a_mistake_and_not_skipped():
    assert reasons(parse(change("c", None, {"id": 1, "text": "a"}), labelled=True)) == ["no_label"]


def test_a_labeller_gets_each_new_row_and_the_deletions():
    parsed = parse(change("u", None, ROW), change("d", {"id": 1}), None)
    assert (posts(parsed), parsed.events.deleted, reasons(parsed)) == ([("1", "old")], ["1"], [])


def test_a_run_that_met_such_a_change_saves_and_ends_with_an_error(tmp_path):
    changes = write_lines(tmp_path / "a.jsonl", [change("c", None, ROW), change("d", {"id": 1})])
    with pytest.raises(CommandError, match=r"still counts rows.*REPLICA IDENTITY FULL"):
        train(changes, model=tmp_path / "model")
    assert learned(tmp_path / "model") == 1
