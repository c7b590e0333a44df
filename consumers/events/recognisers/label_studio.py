"""Label Studio's JSON export: tasks, each with its `data` and the annotations made on it."""

from collections.abc import Set
from typing import Any

from ...errors import Rejection
from ..fields import Document, simplify
from .found import Context, Found, Post, Skipped, object_at, objects_at

NAME = "Label Studio's export, with labels from the annotations"


def fits(keys: Set[str]) -> bool:
    is_task = "data" in keys and not keys.isdisjoint(("annotations", "completions"))
    return is_task or {"task", "result"} <= keys


def read(task: Document, context: Context) -> Found | None:
    annotations = objects_at(task, "annotations", "completions")
    if "data" not in task:  # what it writes to a storage bucket is an annotation, with its task
        task, annotations = object_at(task, "task"), [task]
    if not (data := object_at(task, "data")):
        return None
    picker = context.picker
    values = picker.pick_all(data, task)
    if values["text"] is None and not picker.flag("text"):
        values["text"] = _only_text(data)
    if context.labelled:
        done = [each for each in annotations if not each.get("was_cancelled", each.get("skipped"))]
        if annotations and not done:
            return [Skipped("cancelled")]
        answers = _answers([each for each in done if each.get("ground_truth")] or done)
        if not answers:
            return [Skipped("unlabelled")]
        wanted = picker.flag("label")
        named = [name for name in answers if wanted and simplify(name) == simplify(wanted)]
        if named or not wanted:
            if len(questions := named or list(answers)) > 1:
                detail = f"it answers several questions: {', '.join(questions)[:200]}"
                return [Rejection("several_labels", detail)]
            values["label"] = answers[questions[0]]  # several, if its annotators disagree
    return [Post(data, values, final=True)]


def _only_text(data: Document) -> Any:
    """A project may call its text anything."""
    texts = [data[name] for name in data if isinstance(data[name], str)]
    return texts[0] if len(texts) == 1 else None


def _answers(annotations: list[Document]) -> dict[str, list[Any]]:
    """What was chosen for each question, which Label Studio calls a control."""
    answers: dict[str, list[Any]] = {}
    for annotation in annotations:
        for result in objects_at(annotation, "result"):
            value = object_at(result, "value")
            chosen = value.get("choices") or value.get("taxonomy") or value.get("rating")
            if chosen and "start" not in value:  # a choice about a span is not about the text
                for choice in chosen if isinstance(chosen, list) else [chosen]:
                    is_path = isinstance(choice, list)  # through a taxonomy
                    label = "/".join(map(str, choice)) if is_path else choice
                    answers.setdefault(str(result.get("from_name")), []).append(label)
    return answers
