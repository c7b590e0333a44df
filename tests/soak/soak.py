"""Kills trainers, labellers and brokers under load, and checks that nothing is lost or doubled.

Three Kafka nodes carry one stream of events that have no ids, so only offsets keep the counts and
the labels exact. Each client library runs a trainer that publishes, two `--exactly-once` labellers
in one group, and a plain labeller that follows the published model. Each process is killed soon
after it is seen to work, and started again. One kill in fifty hits a broker.
"""

import argparse
import contextlib
import itertools
import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import brokers
from support import Daemon, digest, digest_of, sample_events, until
from topics import CLIENTS, Topic, drained, group_of

KILLS_FOR_EACH_BROKER = 50
PATIENCE = 180  # seconds in which a process must show work, or the soak fails

# Far below the defaults, so that the time goes into kills and not into waiting for timeouts.
BROKER_SETTINGS = {
    "group.min.session.timeout.ms": 1000,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 250,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
}
CLIENT_OPTIONS = {
    "STREAM_NB_KAFKA_SESSION_TIMEOUT_MS": "1500",
    "STREAM_NB_KAFKA_HEARTBEAT_INTERVAL_MS": "300",
    "STREAM_NB_KAFKA_TRANSACTION_TIMEOUT_MS": "2000",
}


class Tally:
    """Counts kills until there are enough, with a share left for the brokers."""

    def __init__(self, kills):
        self.for_brokers = max(kills // KILLS_FOR_EACH_BROKER, 1)
        self.for_processes = kills - self.for_brokers
        self.kills, self.failed_starts = Counter(), 0
        self.failed = threading.Event()
        self._lock = threading.Lock()

    @property
    def processes(self):
        with self._lock:
            return self.kills.total() - self.kills["broker"]

    @property
    def wants_more(self):
        return self.processes < self.for_processes and not self.failed.is_set()

    def count(self, victim):
        with self._lock:
            self.kills[victim] += 1
            if self.kills.total() % 50 == 0:
                print(f"{self.kills.total()} kills", file=sys.stderr)


class Pipeline:
    """The programs of one client library."""

    def __init__(self, folder, source, client):
        self.folder, self.source, self.client = folder / client, source, client
        self.folder.mkdir()
        self.model = self.folder / "model"
        self.snapshots, self.plain, self.exact = (
            Topic(source.servers, partitions, replicas=3) for partitions in (1, 3, 3)
        )
        self.trainer = "train", source, "--model", self.model, "--publish", self.snapshots
        self.trainer += "--snapshot-every", 0.3, "--group", client
        self.transactor = "label", source, "--to", self.exact, "--model", self.model
        self.transactor += ("--exactly-once",)
        self.follower = "label", source, "--to", self.plain, "--model", self.snapshots
        self.follower += "--training", source

    def start(self, *arguments):
        return Daemon([*arguments, "--client", self.client], self.folder, CLIENT_OPTIONS)

    def start_trainer(self):
        """The process, and a function that says whether it has done any work."""
        before = set(self.model.glob("*snapshot-*"))
        return self.start(*self.trainer), lambda: set(self.model.glob("*snapshot-*")) - before

    def start_labeller(self, arguments):
        """A labeller writes its review copies just before it commits their batch."""
        labeller = self.start(*arguments, "--review", "-")
        return labeller, lambda: labeller.output.stat().st_size

    def victims(self):
        return [
            ("trainer", self.start_trainer),
            ("plain labeller", lambda: self.start_labeller(self.follower)),
            *[("exactly-once labeller", lambda: self.start_labeller(self.transactor))] * 2,
        ]

    def finish(self):
        """Work off what is left, undisturbed."""
        with contextlib.ExitStack() as cleanup:
            commands = (*self.trainer, "--until-end"), self.transactor, self.follower
            trainer, *labellers = daemons = [self.start(*command) for command in commands]
            for daemon in daemons:
                cleanup.callback(daemon.kill)
            trainer.wait(seconds=PATIENCE)
            for output, labeller in zip((self.exact, self.plain), labellers, strict=True):
                drained(self.source, output)
                labeller.stop()

    def check(self, expected_digest, expected_ids):
        """Prints each check, and returns whether all passed."""
        inspect = self.start("inspect", "--model", self.snapshots, "--json")
        inspect.wait()
        published = json.loads(inspect.output.read_text())["digest"]
        exact, plain = Counter(self.exact.settled().ids()), Counter(self.plain.ids())
        faults = {
            "trained models with another digest": digest(self.model) != expected_digest,
            "published models with another digest": published != expected_digest,
            "exactly-once labels missing": (expected_ids - exact).total(),
            "exactly-once labels repeated": (exact - expected_ids).total(),
            "plain labels missing": (expected_ids - plain).total(),
        }
        for name, count in faults.items():
            print(f"{self.client}: {name}: {count:d}")
        print(
            f"{self.client}: plain labels repeated, as they may: {(plain - expected_ids).total()}"
        )
        return not any(faults.values())


def keep_killing(name, start, tally, chance):
    while tally.wants_more:
        daemon, has_worked = start()
        try:
            deadline = time.monotonic() + PATIENCE
            while tally.wants_more and daemon.process.poll() is None and not has_worked():
                assert time.monotonic() < deadline, f"A {name} did no work:\n{daemon}"
                time.sleep(0.005)
            time.sleep(2 * chance.random() ** 3)  # often at once, in the middle of that work
            if daemon.process.poll() is not None:
                # A start may give up while a broker is being replaced. Nothing else may end.
                assert "Cannot use Kafka at" in daemon.log, f"A {name} ended by itself:\n{daemon}"
                tally.failed_starts += 1
            elif tally.wants_more:
                tally.count(name)
        finally:
            daemon.kill()


def keep_killing_brokers(cluster, source, tally, chance):
    for number in range(tally.for_brokers):
        due = (number + 0.25) * tally.for_processes / tally.for_brokers
        while tally.wants_more and tally.processes < due:
            time.sleep(0.1)
        if tally.failed.is_set():
            return
        node = cluster[number % len(cluster)]
        node.kill()
        tally.count("broker")
        time.sleep(chance.uniform(0, 5))  # it may return before or after its partitions have moved
        node.start()
        until(source.in_sync, PATIENCE)


def send_events(source, rate, done):
    """Every tenth has no words, so that each labeller has something to review."""
    sample = [{"text": event["text"], "label": event["label"]} for event in sample_events(2000)]
    events = itertools.cycle(e if n % 10 else e | {"text": ""} for n, e in enumerate(sample, 1))
    producer = source.producer(**{"sticky.partitioning.linger.ms": 0})
    while not done.wait(0.1):
        source.send(itertools.islice(events, rate // 10), producer=producer)


def soak(cluster, folder, kills, rate, seed):
    source = Topic(",".join(node.address for node in cluster), replicas=3)
    pipelines = [Pipeline(folder, source, client) for client in CLIENTS]
    tally, done, chance = Tally(kills), threading.Event(), random.Random(seed)
    started = time.monotonic()
    with ThreadPoolExecutor(16) as pool:
        load = pool.submit(send_events, source, rate, done)
        killers = [pool.submit(keep_killing_brokers, cluster, source, tally, chance)]
        for name, start in (victim for pipeline in pipelines for victim in pipeline.victims()):
            killers.append(pool.submit(keep_killing, name, start, tally, chance))
        try:
            for job in (load, *killers):
                job.add_done_callback(lambda job: job.exception() and tally.failed.set())
            for killer in killers:
                killer.result()
        finally:
            tally.failed.set()
            done.set()
        load.result()
        outputs = [output for pipeline in pipelines for output in (pipeline.exact, pipeline.plain)]
        labelled = [sum(source.committed(group_of(source, output))) for output in outputs]
        list(pool.map(Pipeline.finish, pipelines))

    messages = source.messages()
    expected_digest = digest_of([json.loads(message.value()) for message in messages])
    expected_ids = Counter(f"{message.partition()}:{message.offset()}" for message in messages)
    victims = ", ".join(f"{name}: {count}" for name, count in sorted(tally.kills.items()))
    print(f"{tally.kills.total():,} kills in {time.monotonic() - started:.0f} s ({victims})")
    print(f"{len(messages):,} events; the groups had committed {labelled} when the kills ended")
    print(f"Starts that gave up during a broker's absence: {tally.failed_starts}")
    results = [pipeline.check(expected_digest, expected_ids) for pipeline in pipelines]
    return all(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="in all (default: %(default)s)")
    parser.add_argument("--rate", type=int, default=100, help="events a second (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="for the delays (%(default)s)")
    parser.add_argument("--keep", metavar="DIR", help="work in this new folder, and keep its logs")
    options = parser.parse_args()
    if reason := brokers.can_run_locally():
        sys.exit(f"error: {reason}")
    with tempfile.TemporaryDirectory(prefix="stream-nb-soak-") as temporary:
        folder = Path(options.keep or temporary).resolve()
        with brokers.local_cluster(folder / "kafka", BROKER_SETTINGS) as cluster:
            passed = soak(cluster, folder, options.kills, options.rate, options.seed)
    sys.exit(0 if passed else "The soak failed.")


if __name__ == "__main__":
    main()
