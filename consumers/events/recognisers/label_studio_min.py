"""Label Studio's JSON-MIN export: a task's data, then `id`, the answers, and `annotator`."""

from collections.abc import Set

from ...errors import Rejection
from ..fields import Document, usual
from .found import Context, Found, Post, Skipped

NAME = "Label Studio's JSON-MIN, with labels from the annotations"


def fits(keys: Set[str]) -> bool:
    return {"id", "annotator", "annotation_id", "lead_time"} <= keys


def read(task: Document, context: Context) -> Found | None:
    keys = list(task)
    start, end = keys.index("id") + 1, keys.index("annotator")
    # Where the keys were sorted, or the data has an `id` of its own, their order says nothing.
    is_in_order = start <= end and not usual("text", keys[start:end])
    if not (context.labelled and is_in_order) or context.picker.flag("label"):
        return None
    questions = usual("label", keys[start:end])[:1] or keys[start:end]
    if not questions and usual("label", keys):  # the label stands elsewhere
        return None
    if len(questions) > 1:
        detail = f"it answers several questions: {', '.join(questions)[:200]}"
        return [Rejection("several_labels", detail)]
    answer = task[questions[0]] if questions else None
    return [Skipped("unlabelled") if answer is None else Post(task, {"label": answer})]
