"""More seed words: those that are typical of a class's posts, and would catch further ones."""

import random
import re
from collections import Counter

from stream_nb.internals import StreamModel

from ..events.selection import Words
from .words import SeedWords

_SAMPLE = 10_000  # posts
_LONGEST = 1000  # characters kept of each
_CANDIDATES = 60  # for each class
_FEWEST_POSTS = 3  # of the class, that have the word
_LEAST_LIFT = 3  # how many times commoner it is there than in all other posts
_IS_WORDLIKE = re.compile(r"[a-z]{2}|[^\x00-\x7f\u2000-\u206f\u3000-\u303f\uff00-\uff65]").search

ByLabel = Counter[str | None]  # posts; None stands for those that the words do not label


class Suggester:
    def __init__(self) -> None:
        self._sample: list[tuple[str, str | None]] = []
        self._offered = 0
        self._chance = random.Random(0)

    def offer(self, text: str, label: str | None) -> None:
        """Reservoir sampling: each post is as likely to be kept, however long the pile."""
        self._offered += 1
        if len(self._sample) < _SAMPLE:
            self._sample.append((text[:_LONGEST], label))
        elif (place := self._chance.randrange(self._offered)) < _SAMPLE:
            self._sample[place] = text[:_LONGEST], label

    def suggest(self, seeds: SeedWords, most: int) -> dict[str, list[str]]:
        caught = [(text, label) for text, label in self._sample if label is not None]
        model = StreamModel(pairs=False, pieces=False, calibrate=False)
        model.learn_many([text for text, _ in caught], [label for _, label in caught])
        candidates = {
            label: [word for word in words if _IS_WORDLIKE(word) and not seeds.found_in(word)]
            for label, words in model.to_snapshot().state.top_words(_CANDIDATES).items()
        }
        posts = self._posts_with({word for words in candidates.values() for word in words})
        sizes = Counter(label for _, label in self._sample)
        return {
            label: [word for word in words if _is_useful(label, posts[word], sizes)][:most]
            for label, words in candidates.items()
        }

    def _posts_with(self, words: set[str]) -> dict[str, ByLabel]:
        posts = {word: ByLabel() for word in words}
        if words:
            found_in = Words(list(words)).found_in
            for text, label in self._sample:
                for word in found_in(text):
                    posts[word][label] += 1
        return posts


def _is_useful(label: str, with_word: ByLabel, sizes: ByLabel) -> bool:
    inside = with_word[label]
    rate_elsewhere = (with_word.total() - inside) / max(sizes.total() - sizes[label], 1)
    is_typical = inside >= _FEWEST_POSTS and inside / sizes[label] >= _LEAST_LIFT * rate_elsewhere
    return is_typical and with_word[None] > 0
