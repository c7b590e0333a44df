"""An archived post as the page shows it: whole, with the words that decided its label marked."""

import heapq
from typing import Any

from msgspec import structs

from stream_nb import Explanation, TextClassifier

from ..archive import Post
from ..archive.search import unescape

# A stretch of text, with 1 if it speaks for the best guess, -1 if against it, and otherwise 0.
# The text is sent in such parts because JavaScript counts positions differently from Python.
Part = tuple[str, int]

_MOST_MARKS = 4
_LONGEST_EXPLAINED = 10_000  # characters; explaining holds the model's lock


def shown(post: Post, model: TextClassifier | None) -> dict[str, Any]:
    """The post's fields, and its text as `parts`."""
    return structs.asdict(post) | {"parts": parts_of(post, model)}


def parts_of(post: Post, model: TextClassifier | None) -> list[Part]:
    """The marks come from today's model, so there are none if that has changed its mind."""
    if model is not None and len(post.text) <= _LONGEST_EXPLAINED:
        explanation = model.explain(post.text)
        if explanation.label == next(iter(post.probabilities), None):
            return _cut_at_weightiest_words(explanation)
    return [(unescape(post.text), 0)]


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
