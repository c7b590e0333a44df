"""A bounded sample of the labelled posts, for the page's feed, review queue and rising words."""

import heapq
import random
from collections import Counter, defaultdict, deque
from itertools import islice

from msgspec import Struct

from stream_nb import Explanation, TextClassifier

from ..events.shapes import Answer, Events
from .timeline import surprise

KEPT = 3000  # posts
PER_SECOND = 10  # beyond the burst
BURST = 200
LONGEST_TEXT = 4000  # characters

_TWEET = 280  # a longer text uses up more of the allowance, as it takes longer to explain
_HIGHLIGHTS = 4
_RISING = 5  # words for each class


class Post(Struct, gc=False):
    number: int
    time: float
    id: str | None
    text: str
    shortened: bool
    label: str | None
    reason: str | None
    confidence: float
    probabilities: dict[str, float]  # the likeliest few
    parts: list[tuple[str, int]]  # the text as read: 1 speaks for the best guess, -1 against it
    words: str  # the distinct ones, with spaces between
    given: str | None = None  # the label that somebody gave it here


class Sample:
    """The labeller's thread offers posts, and any may read."""

    def __init__(self) -> None:
        self._posts: deque[Post] = deque(maxlen=KEPT)
        self._allowance, self._topped_up = float(BURST), 0.0
        self._taken = 0
        self.last_skipped = 0.0  # when a post was last left out

    def offer(
        self, now: float, events: Events, answers: list[Answer], model: TextClassifier
    ) -> None:
        """Explains a post at once, since later the model may have learned that very post."""
        earned = max(now - self._topped_up, 0) * PER_SECOND
        self._allowance, self._topped_up = min(self._allowance + earned, BURST), now
        room = min(max(int(self._allowance), 0), len(answers))
        if room < len(answers):
            self.last_skipped = now
        for index in sorted(random.sample(range(len(answers)), room)) if room else ():
            if self._allowance < 1:
                self.last_skipped = now
                break
            text = events.texts[index]
            self._allowance -= max(min(len(text), LONGEST_TEXT) / _TWEET, 1)
            self._taken += 1
            self._posts.append(_post(self._taken, now, text, answers[index], model))

    def note_label(self, identity: str | None, text: str, label: str) -> None:
        for post in self._posts.copy():
            if post.text == text and post.id == identity:
                post.given = label

    def newest(self, most: int, label: str | None, word: str) -> list[Post]:
        """An empty `label` picks the posts without one, and None picks all."""
        word = word.casefold()
        matches = (
            post
            for post in reversed(self._posts.copy())
            if label in (None, post.label or "") and (not word or word in post.text.casefold())
        )
        return list(islice(matches, most))

    def least_certain(self, most: int) -> list[Post]:
        """Each text once, and none that was labelled here."""
        posts = self._posts.copy()
        done = {post.text for post in posts if post.given}
        waiting = {post.text: post for post in posts if post.text not in done and post.text.strip()}
        return heapq.nsmallest(most, waiting.values(), lambda p: (p.confidence, -p.number))

    def rising(self, since: float) -> dict[str | None, list[str]]:
        """By class, the words that the newest fifth of the sample uses more than the rest did."""
        posts = list(self._posts.copy())
        split = max(len(posts) * 4 // 5, sum(post.time < since for post in posts))
        (before, olds), (lately, news) = _tally(posts[:split]), _tally(posts[split:])
        risers: dict[str | None, list[str]] = {}
        for label, counts in lately.items():
            scored = []
            for word, count in counts.items():
                if count < 3 or olds[label] < news[label]:
                    continue
                earlier = before[label][word]
                expected = (earlier + 0.5) * news[label] / olds[label]
                evidence = surprise(count, expected)
                if count < 2.5 * expected or evidence < 2:
                    continue
                # "with" can rise by chance, but it belongs to no class. This needs no stop list.
                anywhere = sum(each[word] for each in (*before.values(), *lately.values()))
                own = (olds[label] + news[label]) / len(posts)
                if (count + earlier) / anywhere >= (1 + own) / 2:
                    scored.append((evidence, word))
            best = heapq.nlargest(_RISING, scored)
            risers[label] = [word for _, word in best]
        return risers


def _tally(posts: list[Post]) -> tuple[dict[str | None, Counter[str]], Counter[str | None]]:
    """By class: how many posts hold each word, and how many posts there are."""
    words = defaultdict(list)
    for post in posts:
        words[post.label].append(post.words)
    counts = {label: Counter(" ".join(each).split()) for label, each in words.items()}
    return defaultdict(Counter, counts), Counter(post.label for post in posts)


def _post(number: int, now: float, text: str, answer: Answer, model: TextClassifier) -> Post:
    kept = text[:LONGEST_TEXT]
    explanation = model.explain(kept)
    odds = dict(heapq.nlargest(3, answer.probabilities.items(), lambda item: item[1]))
    # Another thread may have changed the model's mind since; then no word is marked.
    agrees = explanation.label == next(iter(odds), None)
    spellings = (each.word.lower() for each in explanation.words)
    words = {word for word in spellings if len(word) > 2 or not word.isascii()}
    return Post(
        number,
        now,
        answer.id,
        kept,
        len(text) > len(kept),
        answer.label,
        answer.reason,
        answer.confidence,
        odds,
        _parts(explanation, _HIGHLIGHTS if agrees else 0),
        " ".join(words),
    )


def _parts(explanation: Explanation, most: int) -> list[tuple[str, int]]:
    """The text cut around its weightiest words. JavaScript would count positions differently."""
    text, parts, done = explanation.text or "", [], 0
    heavy = heapq.nlargest(most, explanation.words, lambda word: abs(word.weight))
    marks = [
        (w.span, w.weight) for w in heavy if w.span and abs(w.weight) > abs(heavy[0].weight) / 3
    ]
    for (start, end), weight in sorted(marks):
        parts += [(text[done:start], 0), (text[start:end], 1 if weight > 0 else -1)]
        done = end
    return [part for part in [*parts, (text[done:], 0)] if part[0]]
