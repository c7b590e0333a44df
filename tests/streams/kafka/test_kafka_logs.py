"""A topic's log is not a file: it grows sideways, loses its start, has holes and is replaced."""

import time

from support import digest, digest_of, learned, sample_events, until, write_lines
from support import train as train_here
from topics import CLIENTS, Topic, both_clients, drained, group_of, ids_of, mirrored

# Without ids, so that only the stored offsets keep an event from counting twice.
EVENTS = [{"text": event["text"], "label": event["label"]} for event in sample_events(600)]


@both_clients
def test_added_partitions_are_read_from_their_start(cli, spawn, broker, tmp_path, client):
    training = Topic(broker, 1).send(EVENTS[:200])
    train = "train", training, "--model", "model", "--client", client
    cli(*train, "--until-end")
    training.add_partition()
    training.send(EVENTS[200:400], 1)
    trainer = spawn(*train)
    mirrored(training)
    training.add_partition()
    training.send(EVENTS[400:], 2)
    mirrored(training)
    trainer.stop()
    assert digest(tmp_path / "model") == digest_of(EVENTS)


@both_clients
def test_events_lost_to_retention_stop_the_trainer_until_accepted(cli, broker, tmp_path, client):
    training = Topic(broker).send(EVENTS[:200])
    train = "train", training, "--model", "model", "--until-end", "--client", client
    cli(*train)
    training.send(EVENTS[200:350]).expire()
    training.send(EVENTS[350:])
    refusal = cli(*train, code=1).stderr
    assert "150 unread messages" in refusal
    assert "--accept-gaps" in refusal
    assert learned(tmp_path / "model") == 200
    assert "150 unread messages" in cli(*train, "--accept-gaps").stderr
    assert digest(tmp_path / "model") == digest_of(EVENTS[:200] + EVENTS[350:])


@both_clients
def test_a_recreated_topic_stops_the_trainer_until_accepted(cli, spawn, broker, tmp_path, client):
    training = Topic(broker).send(EVENTS[:200])
    train = "train", training, "--model", "model", "--client", client
    trainer = spawn(*train)
    mirrored(training)
    training.delete()
    trainer.wait(1)
    assert "was deleted" in trainer.log

    training.create()
    training.send(EVENTS[200:500])  # more than before, so that the old offsets would fit
    refusal = cli(*train, code=1).stderr
    assert "was recreated: the 200 messages" in refusal
    assert "--accept-gaps" in refusal
    assert learned(tmp_path / "model") == 200

    trainer = spawn(*train, "--accept-gaps")
    mirrored(training)
    training.delete()
    trainer.says("was deleted")
    training.create()
    mirrored(training.send(EVENTS[500:]))
    trainer.stop()
    assert digest(tmp_path / "model") == digest_of(EVENTS)


@both_clients
def test_a_labeller_reports_lost_posts_and_stops_at_a_replaced_topic(
    cli, spawn, broker, tmp_path, client
):
    events, posts, output = sample_events(300), Topic(broker), Topic(broker)
    train_here(write_lines(tmp_path / "events.jsonl", events), model=tmp_path / "model")
    label = "label", posts, "--to", output, "--model", "model", "--client", client
    posts.send(events[:100])
    cli(*label, "--until-end")
    posts.send(events[100:170]).expire()
    posts.send(events[170:])
    labeller = spawn(*label)
    drained(posts, output)
    assert "70 unlabelled posts" in labeller.log
    assert output.ids() == ids_of(events[:100] + events[170:])

    posts.delete()
    posts.create()
    labeller.wait(1, seconds=30)
    assert "was deleted" in labeller.log
    again = sample_events(900)[300:]
    posts.send(again)
    cli(*label, "--until-end")
    assert output.ids() == ids_of(events[:100] + events[170:] + again)


@both_clients
def test_a_deleted_output_topic_stops_the_labeller_before_it_commits(
    spawn, broker, tmp_path, client
):
    events, posts, output = sample_events(200), Topic(broker), Topic(broker)
    train_here(write_lines(tmp_path / "events.jsonl", events), model=tmp_path / "model")
    labeller = spawn("label", posts, "--to", output, "--model", "model", "--client", client)
    drained(posts.send(events[:100]), output)
    output.delete()
    posts.send(events[100:])
    labeller.wait(1, seconds=30)
    assert str(output) in labeller.log
    assert sum(posts.committed(group_of(posts, output))) == 100


@both_clients
def test_aborted_transactions_are_skipped_and_markers_do_not_hide_the_end(
    cli, broker, tmp_path, client
):
    events, source, output = sample_events(400), Topic(broker), Topic(broker)
    for part, commit in enumerate([False, True, True, False]):
        source.transact(events[100 * part : 100 * part + 100], commit)
    until(lambda: sum(source.ends()) == 412)  # with a marker for each in each partition
    options = "--model", "model", "--until-end", "--client", client
    cli("train", source, *options)
    cli("label", source, "--to", output, *options)
    cli("label", source, "--to", output, *options, "--exactly-once", "--group", output.name)
    assert digest(tmp_path / "model") == digest_of(events[100:300])
    assert output.settled().ids() == ids_of(events[100:300] * 2)


def test_until_end_ends_despite_compaction_gaps(cli, broker, tmp_path):
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    events, source = sample_events(101), Topic(broker, 1, eager)
    source.send([event | {"label": "outdated"} for event in events[:100]] + events[:100])
    time.sleep(0.05)
    source.send(events[100:])  # closes the segment, so that it can be compacted
    until(lambda: len(source.messages()) == 101 or time.sleep(0.5), 90)
    for client in CLIENTS:
        options = "--model", client, "--until-end", "--client", client
        cli("train", source, *options)
        assert digest(tmp_path / client) == digest_of(events)
        assert cli("label", source, *options, "--group", f"{source.name}.{client}").stdout.count(
            "\n"
        ) == len(events)


@both_clients
def test_all_four_codecs_are_written_and_read(cli, broker, tmp_path, client):
    # Each file is larger than the topic allows a batch to be, unless it is compressed.
    training, events = Topic(broker, config={"max.message.bytes": "20000"}), []
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        events.append({"text": f"{codec} " * 20_000, "label": codec})
        file = write_lines(tmp_path / f"{codec}.jsonl", events[-1:])
        option = {"STREAM_NB_KAFKA_COMPRESSION_TYPE": codec}
        cli("feed", file, "--to", training, "--client", client, env=option)
    assert "Cannot write" in cli("feed", file, "--to", training, "--client", client, code=1).stderr
    for reader in CLIENTS:
        cli("train", training, "--model", reader, "--until-end", "--client", reader)
        assert digest(tmp_path / reader) == digest_of(events)
