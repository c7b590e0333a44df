"""Makes up a week of traffic from the bundled sample, so that the demo has a past to browse.

Only the times are planted. A model labels the posts, and the archive finds the spikes itself.
"""

import math
import random
import re
from datetime import datetime

from stream_nb import TextClassifier

from ..archive import Archive, Labelled
from ..archive.shapes import DAY, HOUR, MINUTE
from ..archive.upkeep import Upkeep
from ..events.shapes import Example

_LENGTH = 8 * DAY
_POSTS_A_MINUTE = 2
_BUSIEST_HOUR = 17
_DOWNTIME = (5.6 * DAY, 5.2 * DAY)  # before now; the page shows it as unknown
_OUTAGE = r"(?i)down\b|outage|payment|error"
# How long ago each burst began, how long it lasted, its posts, and their class and subject.
_BURSTS = (
    (3.9 * DAY, 50 * MINUTE, 200, "negative", _OUTAGE),
    (2.1 * DAY, 40 * MINUTE, 130, "positive", r"(?i)\bdriver\b"),
    (0.6 * DAY, 45 * MINUTE, 150, "negative", r"(?i)\bcold\b"),
)


def make_up_past(archive: Archive, examples: list[Example], now: float) -> None:
    chance = random.Random(0)
    usual = [example.text for example in examples if not re.search(_OUTAGE, example.text)]
    posts = [(time, chance.choice(usual)) for time in _usual_times(now, chance)]
    for ago, length, count, label, subject in _BURSTS:
        texts = [e.text for e in examples if e.label == label and re.search(subject, e.text)]
        posts += [
            (now - ago + chance.triangular(0, length, length / 3), chance.choice(texts))
            for _ in range(count)
        ]
    archive.add(_labelled(sorted(posts), examples))
    Upkeep(archive).find_spikes(patient=False)


def _usual_times(now: float, chance: random.Random) -> list[float]:
    """Random arrivals, with more of them by day than by night."""
    times, time = [], now - _LENGTH
    while time < now:
        if not _DOWNTIME[1] < now - time < _DOWNTIME[0]:
            times.append(time)
        local = datetime.fromtimestamp(time)
        phase = ((local.hour - _BUSIEST_HOUR) * HOUR + local.minute * MINUTE) / DAY
        rate = _POSTS_A_MINUTE / MINUTE * (1 + 0.7 * math.cos(2 * math.pi * phase))
        time += chance.expovariate(rate)
    return times


def _labelled(posts: list[tuple[float, str]], examples: list[Example]) -> Labelled:
    model, texts = TextClassifier(), [example.text for example in examples]
    model.learn_many(texts, [example.label for example in examples])
    by_text = dict(zip(texts, model.assess_many(texts), strict=True))
    answers = [by_text[text] for _, text in posts]
    return Labelled(
        ids=[f"made-up-{number}" for number in range(len(posts))],
        texts=[text for _, text in posts],
        times=[time for time, _ in posts],
        labels=[answer.label for answer in answers],
        confidences=[answer.confidence for answer in answers],
        reasons=[answer.reason for answer in answers],
        probabilities=[answer.probabilities for answer in answers],
    )
