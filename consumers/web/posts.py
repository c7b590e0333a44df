"""An archived post as the page shows it: whole, with the words that decided its label marked."""

import heapq
import time

from msgspec import structs

from stream_nb import Explanation, TextClassifier

from ..archive import Post
from ..archive.search import unescape
from ..events.shapes import Answer, Events
from ..health import Clock
from ..model.learner import CurrentModel

# A stretch of text, with 1 if it speaks for the best guess, -1 if against it, and otherwise 0.
# The text is sent in such parts because JavaScript counts positions differently from Python.
Part = tuple[str, int]

_MOST_MARKS = 4
_LONGEST_EXPLAINED = 10_000  # characters; explaining holds the model's lock
_EXPLAINED_AT_ONCE = 10  # posts a second, on the labeller's thread
_REMEMBERED = 2000  # posts


def shown(post: Post, model: TextClassifier | None) -> dict[str, object]:
    """The post's fields, and its text as `parts`."""
    return structs.asdict(post) | {"parts": _parts(post.text, _best_guess(post), model)}


class Marks:
    """Remembers posts' parts, as the page asks for the same posts every second."""

    def __init__(self, model: CurrentModel, clock: Clock = time.monotonic) -> None:
        self._model, self._clock = model, clock
        self._parts: dict[tuple[str, str | None], list[Part]] = {}
        self._second = self._explained = 0

    def observe(self, events: Events, answers: list[Answer]) -> None:
        """Explains a few posts as they come, since later the model may have learned them."""
        if (second := int(self._clock())) != self._second:
            self._second, self._explained = second, 0
        if self._explained + len(answers) <= _EXPLAINED_AT_ONCE:
            self._explained += len(answers)
            for text, answer in zip(events.texts, answers, strict=True):
                self.parts(text, answer)

    def parts(self, text: str, answer: Post | Answer) -> list[Part]:
        key, learner = (text, _best_guess(answer)), self._model.learner
        if (parts := self._parts.get(key)) is None:
            parts = _parts(*key, learner.model if learner else None)
            if len(self._parts) >= _REMEMBERED:
                self._parts.clear()
            if learner and len(text) <= _LONGEST_EXPLAINED:
                self._parts[key] = parts
        return parts


def _best_guess(answer: Post | Answer) -> str | None:
    return max(answer.probabilities, key=answer.probabilities.__getitem__, default=None)


def _parts(text: str, guess: str | None, model: TextClassifier | None) -> list[Part]:
    """No word is marked if the model has changed its mind since it made the `guess`."""
    if model is not None and len(text) <= _LONGEST_EXPLAINED:
        explanation = model.explain(text)
        if explanation.label == guess:
            return _cut_at_weightiest_words(explanation)
    return [(unescape(text), 0)]


def _cut_at_weightiest_words(explanation: Explanation) -> list[Part]:
    text, parts, done = explanation.text or "", [], 0
    heavy = heapq.nlargest(_MOST_MARKS, explanation.words, lambda word: abs(word.weight))
    marks = [
        (w.span, w.weight) for w in heavy if w.span and abs(w.weight) > abs(heavy[0].weight) / 3
    ]
    for (start, end), weight in sorted(marks):
        parts += [(text[done:start], 0), (text[start:end], 1 if weight > 0 else -1)]
        done = end
    return [part for part in [*parts, (text[done:], 0)] if part[0]]
