"""How fast the archive takes posts, and how fast it answers the page once it holds a million.

python benchmarks/archive.py [POSTS]
"""

import itertools
import json
import os
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from common import SCRATCH, Targets, path_of, read, seconds, stream_nb, table
from stream_nb_consumers.archive import Archive, Labelled

DAY = 86400
BATCH = 5000
LABELLED = 300_000


def fill(path: Path, posts: int, now: float) -> float:
    """Spreads the posts over 29 days. Returns the CPU seconds that the archive took."""
    texts, labels = map(itertools.cycle, read("streams/semeval"))
    archive, spent = Archive.open(path), 0.0
    for first in range(0, posts, BATCH):
        numbers = range(first, first + BATCH)
        batch = Labelled(
            [str(1_500_000_000_000_000_000 + number * 4_194_311) for number in numbers],
            list(itertools.islice(texts, BATCH)),
            [now - 29 * DAY * (1 - number / posts) for number in numbers],
            list(itertools.islice(labels, BATCH)),
            [0.7123] * BATCH,
            [None] * BATCH,
            [{"negative": 0.7123, "neutral": 0.2012, "positive": 0.0865}] * BATCH,
        )
        began = time.process_time()
        archive.add(batch)
        spent += time.process_time() - began
    archive.close()
    return spent


def questions(archive: Archive, now: int) -> dict[str, Callable[[], object]]:
    middle = archive.posts(end=now - 15 * DAY).posts[0]
    return {
        "Counts for an hour": lambda: archive.counts(now - 3600, now, 60),
        "Counts for 30 days": lambda: archive.counts(now - 30 * DAY, now, DAY // 2),
        "The newest posts, with their count": archive.posts,
        "The newest of one class": lambda: archive.posts(label="negative"),
        "A rare word": lambda: archive.posts(search="refund"),
        "The commonest word, in one class": lambda: archive.posts(search="the", label="neutral"),
        "A phrase of common words": lambda: archive.posts(search='"in the"'),
        "A page from the middle": lambda: archive.posts(search="the", before=middle.key),
        "One day, two weeks ago": lambda: archive.posts(start=now - 15 * DAY, end=now - 14 * DAY),
        "A post by id": lambda: archive.post(middle.id),
        "The review queue": archive.unreviewed,
    }


def milliseconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    began = clock()
    work()
    return (clock() - began) * 1000


def labelling_rate(*options: object) -> tuple[float, float]:
    """Posts a second of a whole `label` command, by the clock and by its CPU time."""
    before = sum(os.times()[2:4])
    arguments = "label", SCRATCH / "posts.jsonl", "--model", SCRATCH / "model", *options
    took = seconds(lambda: stream_nb(*arguments, "--to", SCRATCH / "labelled.jsonl"))
    return LABELLED / took, LABELLED / (sum(os.times()[2:4]) - before)


def write_posts(now: int) -> None:
    """Of the last day, each with its time."""
    stream_nb("train", path_of("streams/semeval"), "--model", SCRATCH / "model")
    texts = itertools.cycle(read("streams/semeval")[0])
    with (SCRATCH / "posts.jsonl").open("w") as file:
        for number in range(LABELLED):
            moment = datetime.fromtimestamp(now - DAY * (1 - number / LABELLED), UTC)
            post = {"id": str(10**18 + number), "text": next(texts), "ts": moment.isoformat()}
            print(json.dumps(post), file=file)


def main(posts: int = 1_000_000) -> None:
    path, now, targets = SCRATCH / "posts.db", int(time.time()) // 900 * 900, Targets()
    write_posts(now)
    rates = {"off": labelling_rate(), "on": labelling_rate("--archive", SCRATCH / "label.db")}
    table(
        ["`label`, archive", "posts a second", "a CPU second"],
        [(name, f"{wall:,.0f}", f"{cpu:,.0f}") for name, (wall, cpu) in rates.items()],
    )
    targets.at_least("Labelling with the archive on", rates["on"][0] / 1000, 20, " thousand/s")
    rate = posts / fill(path, posts, now)
    print(
        f"{posts:,} posts at {rate:,.0f} a CPU second, {path.stat().st_size / posts:.0f} B each\n"
    )
    rows = [
        (name, milliseconds(ask, time.perf_counter), milliseconds(ask, time.process_time))
        for name, ask in questions(Archive.open(path), now).items()
    ]
    table(["Question", "ms", "CPU ms"], [(n, f"{a:.0f}", f"{b:.0f}") for n, a, b in rows])
    targets.at_most("Slowest question", max(row[1] for row in rows), 300, " ms")
    targets.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
