"""Prodigy's export: each task has an annotator's answer, to a label or to a list of options."""

from collections.abc import Set
from typing import Any

from ..fields import Document
from .found import Context, Found, Post, Skipped, objects_at

NAME = "Prodigy's export, with the accepted answers only"


def fits(keys: Set[str]) -> bool:
    marks = ("_input_hash", "_task_hash", "label", "accept")
    return "answer" in keys and not keys.isdisjoint(marks)


def read(task: Document, context: Context) -> Found | None:
    answer = task["answer"]
    if not context.labelled or answer not in ("accept", "reject", "ignore"):
        return None
    if answer == "ignore":
        return [Skipped("answer_ignore")]
    # "Not this label" does not say which other one is right, unless the answer is the class.
    if answer == "reject" and context.picker.flag("label") != "answer":
        return [Skipped("answer_reject")]
    if "accept" not in task or (not task["accept"] and "label" in task):
        return [Post(task)]
    return [Post(task, {"label": _chosen(task)}) if task["accept"] else Skipped("unlabelled")]


def _chosen(task: Document) -> Any:
    """The ids of the chosen options; for an id that is only a number, what the annotator saw."""
    chosen, options = task["accept"], objects_at(task, "options")
    names = {each["id"]: each.get("text") for each in options if type(each.get("id")) is int}
    if not isinstance(chosen, list):
        return chosen
    return [names.get(each) or each if type(each) is int else each for each in chosen]
