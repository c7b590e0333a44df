"""A whole table as one JSON object: as a list under some key, or in an orient of pandas."""

from collections.abc import Collection, Iterable
from typing import Any

from ...settings.groups import Reading
from .columns import names_for


def frame_records(document: object, reading: Reading) -> Iterable[object] | None:
    """An object for each row, or None if the document is not such a table."""
    if not isinstance(document, dict) or not document:
        return None
    data, parts = document.get("data"), list(document.values())
    if document.keys() == {"schema", "data"} and isinstance(data, list):  # orient="table"
        return data
    if isinstance(document.get("columns"), list) and _all_are(list, data):  # orient="split"
        return _zipped(document["columns"], document["data"])
    if records := _wrapped_records(document, reading):
        return records
    if _all_are(list, parts):  # a list for each column, as from to_dict("list")
        aligned = len(set(map(len, parts))) == 1
        is_table = aligned and _names_text(document, reading)
        return _zipped(document, zip(*parts, strict=True)) if is_table else None
    if not _all_are(dict, parts):
        return None
    # Rows are told by their numbers. Without those, an envelope must not pass for a table.
    several = len(parts) > 1 and all(part.keys() == parts[0].keys() for part in parts)
    if _are_numbers(document) or (several and _names_text(parts[0], reading)):  # orient="index"
        return parts
    index = dict.fromkeys(key for part in parts for key in part)
    if _are_numbers(index) or (several and _names_text(document, reading)):  # the default orient
        return _zipped(document, ([part.get(key) for part in parts] for key in index))
    return None


def _wrapped_records(document: dict[str, Any], reading: Reading) -> list[object] | None:
    """As in {"version": 1, "examples": [...]}. An API's page is left whole, for its recogniser."""
    if _names_text(document, reading) or not document.keys().isdisjoint(("data", "statuses")):
        return None
    lists = [part for part in document.values() if part and _all_are(dict, part)]
    with_texts = [part for part in lists if _names_text(part[0], reading)]
    return with_texts[0] if len(with_texts) == 1 else None


def _all_are(kind: type, values: object) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _are_numbers(keys: Collection[str]) -> bool:
    return bool(keys) and all(map(str.isdecimal, keys))


def _names_text(keys: Iterable[str], reading: Reading) -> bool:
    return bool(names_for("text", list(keys), reading))


def _zipped(names: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Iterable[dict[str, Any]]:
    keys = list(map(str, names))
    return (dict(zip(keys, row, strict=False)) for row in rows)
