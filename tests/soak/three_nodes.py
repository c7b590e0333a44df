"""Faults that take several nodes: too slow for the suite, so `make soak` runs them by name."""

import confluent_kafka.admin
import pytest

import brokers
from serving import Site
from support import digest, digest_of, sample_events, unavailable, until, write_lines
from topics import CLIENTS, Topic

EVENTS = [{"text": event["text"], "label": event["label"]} for event in sample_events(600)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if reason := brokers.can_run_locally():
        unavailable(f"no cluster: {reason}")
    settings = {"unclean.leader.election.interval.ms": 500, "replica.lag.time.max.ms": 2000}
    with brokers.local_cluster(tmp_path_factory.mktemp("kafka"), settings) as nodes:
        yield nodes


def placed_topic(cluster, name, replicas, **config):
    """A topic whose partitions lie on the given nodes, counted from 1."""
    servers = ",".join(node.address for node in cluster)
    admin = confluent_kafka.admin.AdminClient({"bootstrap.servers": servers, "log_level": 0})
    config = {key.replace("_", "."): value for key, value in config.items()}
    new = confluent_kafka.admin.NewTopic(
        name, len(replicas), replica_assignment=replicas, config=config
    )
    admin.create_topics([new])[name].result()
    topic = Topic(servers, len(replicas), name=name, replicas=len(replicas[0]))
    topic.ends()  # waits until each partition is served
    return topic


def test_a_leaderless_partition_is_named_and_the_others_go_on(cli, spawn, cluster, tmp_path):
    source = placed_topic(cluster, "posts", [[1], [3]])
    cli("train", write_lines(tmp_path / "events.jsonl", EVENTS), "--model", "model")
    source.send(EVENTS[:100], 0).send(EVENTS[100:200], 1)

    def start(when, client):
        name = f"{when}-{client}"
        options = "--client", client, "--http", 0
        train = "train", source, "--model", name, "--group", f"train-{name}", *options
        label = "label", source, "--model", "model", "--group", f"label-{name}", *options
        return {f"train-{name}": spawn(*train), f"label-{name}": spawn(*label)}

    def have_reached(groups, partition, offset):
        until(lambda: all(source.committed(group)[partition] == offset for group in groups), 120)

    daemons = start("before", CLIENTS[0]) | start("before", CLIENTS[1])
    have_reached(daemons, 1, 100)
    cluster[2].kill()
    for daemon in daemons.values():
        daemon.says("has no leader for partition 1")
    daemons |= start("during", CLIENTS[0]) | start("during", CLIENTS[1])
    ending = spawn("train", source, "--model", "ending", "--until-end")
    source.send(EVENTS[200:400], 0)
    have_reached(daemons, 0, 300)
    for daemon in daemons.values():
        Site(daemon).ready()
    assert ending.process.poll() is None

    cluster[2].start()
    ending.wait()
    source.send(EVENTS[400:], 1)
    have_reached(daemons, 1, 300)
    for group, daemon in daemons.items():
        daemon.stop()
        if group.startswith("train-"):
            assert digest(tmp_path / group.removeprefix("train-")) == digest_of(EVENTS)


def test_an_unclean_election_stops_the_trainer_until_accepted(cli, spawn, cluster, tmp_path):
    risky = {"unclean_leader_election_enable": "true", "min_insync_replicas": "1"}
    source = placed_topic(cluster, "training", [[2, 3]], **risky).send(EVENTS[:100])
    train = {c: ("train", source, "--model", c, "--client", c, "--group", c) for c in CLIENTS}
    trainers = [spawn(*command) for command in train.values()]
    until(lambda: all(source.committed(client) == [100] for client in CLIENTS))
    cluster[2].kill()
    source.send(EVENTS[100:200])
    until(lambda: all(source.committed(client) == [200] for client in CLIENTS))
    cluster[1].kill()
    cluster[2].start()  # it has only the first hundred
    until(lambda: source.ends() == [100], 120)
    source.send(EVENTS[200:350])
    for trainer in trainers:
        trainer.wait(1)
        assert "has lost its last 100 messages" in trainer.log
    cluster[1].start()
    for client, command in train.items():
        cli(*command, "--until-end", "--accept-gaps")
        assert digest(tmp_path / client) == digest_of(EVENTS[:350])
