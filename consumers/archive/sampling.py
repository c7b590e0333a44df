"""Chooses the posts that an archive in memory keeps, so that a flood costs it little."""

import random
from collections.abc import Sequence

BURST = 2000  # posts
PER_SECOND = 100  # beyond the burst

_TWEET = 280  # characters; a longer text uses up more of the allowance


class Sampler:
    """A token bucket."""

    def __init__(self) -> None:
        self._allowance, self._topped_up = float(BURST), 0.0

    def choose(self, texts: Sequence[str], now: float) -> list[int]:
        earned = max(now - self._topped_up, 0) * PER_SECOND
        self._allowance, self._topped_up = min(self._allowance + earned, BURST), now
        room = min(max(int(self._allowance), 0), len(texts))
        chosen = []
        for index in random.sample(range(len(texts)), room):
            if self._allowance < 1:
                break
            self._allowance -= max(len(texts[index]) / _TWEET, 1)
            chosen.append(index)
        return sorted(chosen)
