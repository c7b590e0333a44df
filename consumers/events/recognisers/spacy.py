"""spaCy's `cats`: a score for each category, which in training data is 0 or 1."""

from collections.abc import Set

from ..fields import Document, usual
from .found import Context, Found, Post, Skipped

NAME = "spaCy's categories"


def fits(keys: Set[str]) -> bool:
    return "cats" in keys and not usual("label", keys)


def read(document: Document, context: Context) -> Found | None:
    chosen = document["cats"]
    if not context.labelled or context.picker.flag("label") or not isinstance(chosen, dict | list):
        return None
    if isinstance(chosen, dict):  # doccano writes a list of the chosen ones
        names = list(chosen)
        chosen = [name for name in names if _is_true(chosen[name])]
        if len(names) == 1 and not chosen:  # a yes-or-no question has one category
            chosen = [f"not {names[0]}"]
    return [Post(document, {"label": chosen}) if chosen else Skipped("unlabelled")]


def _is_true(score: object) -> bool:
    return isinstance(score, int | float) and score > 0.5
