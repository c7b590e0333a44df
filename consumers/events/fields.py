"""Finding an event's fields by name, and reading their values."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..errors import Rejection

Document = dict[str, Any]  # a JSON object

LONGEST_LABEL = 100
LONGEST_ID = 512

# The names that need no flag, likeliest first, in the form that `simplify` gives.
USUAL = {
    "text": (
        *("fulltext", "text", "tweet", "tweettext", "content", "message", "body", "review"),
        *("reviewtext", "sentence", "comment", "commenttext", "post", "sms", "document"),
        "rawcontent",
    ),
    "label": (
        *("label", "class", "sentiment", "airlinesentiment", "category", "stance", "target"),
        *("polarity", "labels", "intent", "topic", "tag"),
    ),
    "id": ("idstr", "id", "tweetid", "postid", "messageid", "statusid", "reviewid", "ids"),
    "time": ("ts", "timestamp", "createdat", "tweetcreated", "datetime", "date", "time"),
    "forget": ("forget",),
    "weak": ("weak",),
    "lang": ("lang", "language", "langs"),
}

_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0{1,2}|\.0+)?")
_MISSING = {"", "nan", "null", "n/a", "#n/a", "<na>"}
_NULLS = ("NA", "\\N")  # as R and databases write a missing value; `na` may be a real label
_TRUE = {"true", "yes", "1", "1.0", "t"}  # the last two as pandas and PostgreSQL write it
_FALSE = {"false", "no", "0", "0.0", "f", "", "none", "na", "nan"}
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
# A list in a table's cell, as JSON, Python, NumPy, Label Studio or PostgreSQL writes it.
_QUOTED = r""""[^"\\]{1,200}"|'[^'\\]{1,200}'"""
_WRITTEN_LIST = re.compile(
    rf"""(?:\{{"choices": ?)?\[((?:\s*+(?:-?\d++|{_QUOTED}),?)*+)\s*\]\}}?"""
    rf"|\(((?:\s*+(?:{_QUOTED}),?)++)\)"
    rf"|\{{((?:(?:[\w-]++|{_QUOTED}),?)*+)\}}"
)
_ITEM = re.compile(rf"{_QUOTED}|[\w-]+")
# A terminal's colour codes, control characters other than white space, and invisible marks.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*[A-Za-z]"
    "|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)


@lru_cache(maxsize=1024)
def _simplify(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]+", "", name).lower()


def simplify(name: str) -> str:
    """`Tweet ID` and `tweet_id` are one name."""
    return _simplify(name[:200])


def usual(role: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that usually play this role, likeliest first."""
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(simplify(name), name)
    return [found[name] for name in USUAL[role] if name in found]


def at_path(document: Any, path: str) -> Any:
    """The value at a key or dotted path, or None. A number picks from a list, from 0."""
    if isinstance(document, dict) and path in document:
        return document[path]
    for key in path.split("."):
        if isinstance(document, list) and key.isdecimal() and int(key) < len(document):
            document = document[int(key)]
        elif isinstance(document, dict):
            alike = (document[name] for name in document if simplify(name) == simplify(key))
            document = document[key] if key in document else next(alike, None)
        else:
            return None
    return document


def is_undecodable(line: str) -> bool:
    """Files are read with `surrogateescape`, which leaves a surrogate for each bad byte."""
    return not line.isascii() and _SURROGATE.search(line) is not None


def well_formed(text: str) -> str:
    """JSON can spell half a character, as in a tweet cut short; UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def read_text(value: object) -> str:
    if not isinstance(value, str):
        raise Rejection("wrong_type", f"the text is {kind_of(value)}")
    return value


def read_label(value: object) -> str | None:
    """One spelling for `1`, `1.0` and `"1"`, or for `Positive `, `positive` and `["positive"]`."""
    if isinstance(value, str) and (written := _WRITTEN_LIST.fullmatch(value.strip())):
        items = _ITEM.findall(written[written.lastindex or 0])
        value = [item[1:-1] if item[0] in "'\"" else item for item in items]
    if isinstance(value, dict) and value.keys() == {"choices"}:  # from Label Studio
        value = value["choices"]
    if not isinstance(value, list):
        return _read_one_label(value)
    labels = list(dict.fromkeys(filter(None, map(_read_one_label, value))))
    if len(labels) > 1:
        raise Rejection("several_labels", f"it has several labels: {', '.join(labels)[:200]}")
    return labels[0] if labels else None


def _read_one_label(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str | int | float):
        raise Rejection("wrong_type", f"the label is {kind_of(value)}")
    if isinstance(value, float) and math.isinf(value):
        return None
    written = _INVISIBLE.sub("", unicodedata.normalize("NFKC", well_formed(str(value))))
    label = " ".join(written.lower().split()).strip("\u200c\u200d")
    if len(label) > LONGEST_LABEL:
        raise Rejection("label_too_long", f"the label has over {LONGEST_LABEL} characters")
    if sentence := re.fullmatch(r"([^.]*\w)\.", label):  # "Positive." but not "U.S."
        label = sentence[1]
    if number := _WHOLE_NUMBER.fullmatch(label):
        return number[1]
    return None if label in _MISSING or written.strip() in _NULLS else label


def read_id(value: object) -> str | None:
    if value is None or is_rounded_id(value):
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise Rejection("wrong_type", f"the id is {kind_of(value)}")
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if len(spelled := well_formed(str(value))) > LONGEST_ID:
        raise Rejection("too_large", f"the id has over {LONGEST_ID} characters")
    return None if spelled in _NULLS else spelled or None


def is_rounded_id(value: object) -> bool:
    """As a spreadsheet leaves a tweet's id: `1.23E+17`, which many different posts share."""
    if isinstance(value, float):
        return abs(value) > 2**53
    return isinstance(value, str) and "+" in value and _ROUNDED.fullmatch(value) is not None


def are_plain_ids(ids: list[str]) -> bool:
    """Whether `read_id` would return each of these as it is."""
    joined = "\n".join(["", *ids, ""])
    if "+" in joined or any(f"\n{null}\n" in joined for null in ("", *_NULLS)):
        return False
    return max(map(len, ids)) <= LONGEST_ID


def read_flag(value: object, name: str = "forget") -> bool:
    """Any record may have a `weak` that means something else, so only `forget` must be a flag."""
    spelled = str(value).strip().lower()
    if name != "weak" and spelled not in _TRUE | _FALSE:
        raise Rejection("wrong_type", f"{name} must be true or false")
    return spelled in _TRUE


def kind_of(value: object) -> str:
    kinds = {dict: "an object", list: "a list", bool: "true or false", type(None): "null"}
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), "a number")
