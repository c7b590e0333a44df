"""False alarms and found bursts, in simulated traffic made of the public streams' posts.

    python benchmarks/spikes.py [DAYS]

Posts arrive at random, four times as often by day as by night. A burst adds posts of one class,
of which four in five hold its subject: a word that the stream seldom uses. Every post is counted.
In the busy runs only a sample has its text stored, as in an archive in memory.

The first DAYS of each run are calm, and each later day has four bursts. The last column replays
bursts as they would arrive, with a search every few seconds.
"""

import random
import statistics
import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np

from common import SCRATCH, Targets, read, table
from stream_nb_consumers.archive import Archive, Labelled, Spike
from stream_nb_consumers.archive.counts import Tally
from stream_nb_consumers.archive.search import words_of
from stream_nb_consumers.archive.upkeep import Upkeep

HOUR, DAY = 3600, 86400
START = 20_000 * DAY
BURST_DAYS = 3
STORED = {False: 12, True: 100}  # texts a minute in a busy run, by whether a burst is near

# The class of the bursts. Sentiment140's 0 and waimai's 0 are the negative posts.
STREAMS = {"airline": "negative", "semeval": "negative", "sentiment140": "0", "waimai": "0"}
RATES = {"1 a minute": 1, "1 a second": 60, "2,000 a second": 120_000}  # posts a minute
CHINESE = ("停电", "蟑螂", "系统崩溃", "暴雨", "涨价", "封路")


@dataclass
class Burst:
    start: float
    end: float
    subject: str

    def overlaps(self, spike: Spike) -> bool:
        return bool(spike.start < self.end and self.start < spike.end)


class Traffic:
    def __init__(self, stream: str, rate: float, seed: int) -> None:
        self.label, self.rate, self.now = STREAMS[stream], rate, float(START)
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        texts, labels = read(f"streams/{stream}")
        self.posts = list(zip(texts, labels, strict=True))
        self.complaints = [post for post in self.posts if post[1] == self.label]
        self.shares = {label: n / len(labels) for label, n in Counter(labels).items()}
        uses = Counter(word for text in texts[:5000] for word in set(words_of(text)))
        rare = [w for w, n in uses.items() if 3 <= n <= 25 and len(w) > 4 and w.isalpha()]
        self.subjects = CHINESE if stream == "waimai" else sorted(rare)
        self.path = SCRATCH / f"{stream}-{rate}-{seed}.db"
        self.archive = Archive.open(self.path, clock=lambda: self.now)
        self._ids = 0

    def rate_at(self, time: float) -> float:
        return float(self.rate * (1 + 0.6 * np.sin(2 * np.pi * time / DAY)))

    def burst(self, start: float) -> Burst:
        """Ten minutes long, or on a busy stream from two minutes to an hour."""
        minutes = 10 if self.rate == 1 else self.random.choice([2, 10, 60])
        return Burst(start, start + 60 * minutes, self.random.choice(self.subjects))

    def play(self, start: float, end: float, step: int, bursts: list[Burst]) -> None:
        posts: list[tuple[float, str, str]] = []
        tally = Tally()
        for time in range(int(start), int(end), step):
            usual = self.rate_at(time) * step / 60
            extra, subject = 0.0, ""
            for burst in bursts:
                if (seconds := min(burst.end, time + step) - max(burst.start, time)) > 0:
                    # Four a minute over one a minute; on a busy stream, the class trebles.
                    busy = 2 * self.rate_at(time) * self.shares[self.label]
                    extra, subject = max(4, busy) * seconds / 60, burst.subject
            near = any(burst.start - 300 <= time < burst.end for burst in bursts)
            stored = min(STORED[near] * step / 60 / usual, 1) if self.rate > 60 else 1
            for _ in range(self.numbers.poisson(usual * stored)):
                posts.append((time + self.random.random() * step, *self.random.choice(self.posts)))
            for _ in range(self.numbers.poisson(extra * stored)):
                posts.append((time + self.random.random() * step, self._about(subject), self.label))
            if stored < 1:
                for label, share in self.shares.items():
                    mean = (usual * share + extra * (label == self.label)) * (1 - stored)
                    tally.count([time], [label], int(self.numbers.poisson(mean)))
        self.now = max(self.now, end)
        size, self._ids = len(posts), self._ids + len(posts)
        self.archive.add(
            Labelled(
                [f"{number:09}" for number in range(self._ids - size, self._ids)],
                [text for _, text, _ in posts],
                [time for time, _, _ in posts],
                [label for _, _, label in posts],
                [1.0] * size,
                [None] * size,
                [{}] * size,
            )
        )
        with self.archive.database.writing() as db:
            tally.write(db, self.now)

    def _about(self, subject: str) -> str:
        text = self.random.choice(self.complaints)[0]
        if self.random.random() > 0.8:
            return text
        glue = " " if subject.isascii() else ""
        parts = text.split() if glue else list(text)
        parts.insert(self.random.randint(0, len(parts)), subject)
        return glue.join(parts)

    def named(self, burst: Burst) -> list[Spike]:
        return [
            spike
            for spike in self.archive.spikes(burst.start, burst.end)
            if spike.label == self.label
            and any(words_of(word) == words_of(burst.subject) for word in spike.words[:3])
        ]

    def close(self) -> None:
        self.archive.close()
        self.path.unlink()


def afterwards(stream: str, rate: float, days: int) -> tuple[int, int, list[float]]:
    """False alarms, bursts, and the covered part of each that was found with its subject."""
    traffic, bursts = Traffic(stream, rate, seed=1), []
    traffic.now = START + (days + BURST_DAYS + 1) * DAY
    for quarter in range(4 * days, 4 * (days + BURST_DAYS)):
        bursts.append(traffic.burst(START + (6 * quarter + traffic.random.uniform(0, 4)) * HOUR))
    for time in range(START, START + (days + BURST_DAYS) * DAY, 6 * HOUR):
        traffic.play(time, time + 6 * HOUR, 60, bursts)
    Upkeep(traffic.archive).find_spikes(patient=False)
    false = sum(not any(b.overlaps(spike) for b in bursts) for spike in traffic.archive.spikes())
    covered = [
        (min(spike.end, burst.end) - max(spike.start, burst.start)) / (burst.end - burst.start)
        for burst in bursts
        for spike in traffic.named(burst)[:1]
    ]
    traffic.close()
    return false, len(bursts), covered


def live(stream: str, rate: float) -> tuple[int, float]:
    """The spikes stored for one burst, and the seconds until it had its name."""
    traffic = Traffic(stream, rate, seed=2)
    begin = START + traffic.random.randrange(24) * HOUR
    burst, upkeep = traffic.burst(begin + 4 * HOUR + 300), Upkeep(traffic.archive)
    traffic.now = begin + 4 * HOUR
    traffic.play(begin, begin + 3 * HOUR, 60, [])
    traffic.play(begin + 3 * HOUR, begin + 4 * HOUR, 5, [])
    delay = float("inf")
    for time in range(begin + 4 * HOUR, int(burst.end) + 600, 15):
        traffic.play(time, time + 15, 5, [burst])
        upkeep.find_spikes()
        if traffic.named(burst):
            delay = min(delay, traffic.now - burst.start)
    spikes = len(traffic.archive.spikes())
    traffic.close()
    return spikes, delay


def main(days: int = 7) -> None:
    rows, targets = [], Targets()
    for name, rate in RATES.items():
        false_alarms = planted = found = 0
        for stream in STREAMS:
            false, bursts, covered = afterwards(stream, rate, days)
            spikes, delay = live(stream, rate)
            cover = f"{statistics.mean(covered or [0]):.0%}"
            hits, as_live = f"{len(covered)} of {bursts}", f"{spikes} after {delay:.0f} s"
            rows.append((name, stream, false, hits, cover, as_live))
            print(*rows[-1], sep=", ", file=sys.stderr)
            false_alarms, planted, found = (
                false_alarms + false,
                planted + bursts,
                found + len(covered),
            )
        weeks = len(STREAMS) * (days + BURST_DAYS) / 7
        targets.at_most(f"False alarms a week, at {name}", false_alarms / weeks, 1, "")
        targets.at_least(f"Bursts found and named, at {name}", 100 * found / planted, 90, "%")
    table(["Posts", "Stream", "False alarms", "Named", "Covered", "Spikes, live"], rows)
    targets.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
