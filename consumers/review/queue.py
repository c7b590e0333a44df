"""The review queue: the posts to ask about next."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from .copies import NearCopies
from .labelled import REMEMBERED, Labelled
from .order import most_useful_first
from .pile import Post

_WINDOW = 3000  # posts that are ranked against each other
# After a search that finds nothing, the next one waits this many times its CPU time.
_BACKOFF_FACTOR = 100
_HELD_FOR = 600  # seconds for which a post that one tab shows is kept from the others


class Queue:
    """Leaves out what is labelled or skipped, and near copies of those. Not for several threads."""

    def __init__(
        self,
        posts: Callable[[], Iterable[Post]],
        labelled: Labelled,
        chance: random.Random | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._posts, self._labelled, self._clock = posts, labelled, clock
        self._chance = chance or random.Random()
        self._skipped: set[str] = set()
        self._skipped_copies = NearCopies()
        self._shown: dict[str, tuple[str, float]] = {}  # by tab: the text, and since when
        self._empty_until = 0.0

    @property
    def skipped(self) -> int:
        return sum(not self._labelled.has_text(text) for text in self._skipped)

    def skip(self, text: str) -> None:
        if len(self._skipped) >= REMEMBERED:
            self.restore_skipped()
        self._skipped.add(text)
        self._skipped_copies.add(text)

    def restore_skipped(self) -> None:
        self._skipped, self._skipped_copies = set(), NearCopies()
        self.look_again()

    def look_again(self) -> None:
        """A post may have come back, so an empty queue's rest is over."""
        self._empty_until = 0.0

    def first(self, most: int) -> list[Post]:
        """The most useful posts, of which none is a near copy of another."""
        return list(islice(self._distinct(), most))

    def next_for(self, tab: str) -> Post | None:
        """A post that no other tab shows, unless only those are left.

        An open page asks every second while there is none, which must not slow the labeller.
        """
        now, cpu = self._clock(), time.thread_time()
        if now < self._empty_until:
            return None
        self._shown = {
            other: (text, since)
            for other, (text, since) in self._shown.items()
            if other != tab and now - since < _HELD_FOR
        }
        elsewhere = NearCopies()
        for text, _ in self._shown.values():
            elsewhere.add(text)
        chosen = None
        for chosen in self._distinct():
            if chosen.text not in elsewhere:
                break
        if chosen:
            self._shown[tab] = chosen.text, now
        else:
            self._empty_until = now + _BACKOFF_FACTOR * (time.thread_time() - cpu)
        return chosen

    def _distinct(self) -> Iterator[Post]:
        """The dearer checks come after the ranking, and so are made for only a few posts."""
        labelled, offered = self._labelled, NearCopies()
        waiting = (
            post
            for post in self._posts()
            if not (labelled.has_post(*post) or post.text in self._skipped)
        )
        while window := list(islice(waiting, _WINDOW)):
            texts = [post.text for post in window]
            for index in most_useful_first(texts, labelled.learner.model, self._chance):
                post = window[index]
                if not (
                    post.text in offered
                    or post.text in self._skipped_copies
                    or labelled.has_near_copy(post.text)
                    or labelled.find(post.id, post.text)
                ):
                    offered.add(post.text)
                    yield post
