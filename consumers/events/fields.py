"""Finding an event's fields by name, and reading their values."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from ..errors import Rejection

LONGEST_LABEL = 100
LONGEST_ID = 512

# The names that need no flag, likeliest first, in the form that `simplify` gives.
USUAL = {
    "text": (
        *("fulltext", "text", "tweet", "tweettext", "content", "message", "body", "review"),
        *("reviewtext", "sentence", "comment", "commenttext", "post", "sms", "document"),
    ),
    "label": (
        *("label", "class", "sentiment", "airlinesentiment", "category", "target", "polarity"),
        *("labels", "intent", "topic", "tag"),
    ),
    "id": ("idstr", "id", "tweetid", "postid", "messageid", "statusid", "reviewid", "ids"),
    "time": ("ts", "timestamp", "createdat", "tweetcreated", "datetime", "date", "time"),
    "forget": ("forget",),
    "weak": ("weak",),
}

_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0{1,2}|\.0+)?")
_MISSING = {"", "nan", "null", "n/a", "#n/a", "<na>"}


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
            alike = (value for name, value in document.items() if simplify(name) == simplify(key))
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


def read_label(value: Any) -> str | None:
    """One spelling for `1`, `1.0` and `"1"`, or for `Positive ` and `positive`."""
    if value is None:
        return None
    if not isinstance(value, str | int | float):
        raise Rejection("wrong_type", f"the label is {kind_of(value)}")
    if isinstance(value, float) and math.isinf(value):
        return None
    label = " ".join(unicodedata.normalize("NFKC", well_formed(str(value))).lower().split())
    if len(label) > LONGEST_LABEL:
        raise Rejection("label_too_long", f"the label has over {LONGEST_LABEL} characters")
    if sentence := re.fullmatch(r"([^.]*\w)\.", label):  # "Positive." but not "U.S."
        label = sentence[1]
    if number := _WHOLE_NUMBER.fullmatch(label):
        return number[1]
    return None if label in _MISSING else label


def read_id(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise Rejection("wrong_type", f"the id is {kind_of(value)}")
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if len(spelled := well_formed(str(value))) > LONGEST_ID:
        raise Rejection("too_large", f"the id has over {LONGEST_ID} characters")
    return spelled or None


def read_flag(value: Any, name: str = "forget") -> bool:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "yes", "1", "false", "no", "0", "", "none"):
        raise Rejection("wrong_type", f"{name} must be true or false")
    return spelled in ("true", "yes", "1")


def read_time(value: Any) -> float | None:
    """Seconds since 1970, from a number in any usual unit or a date. No zone means UTC."""
    if value is None or not (spelled := str(value).strip()):
        return None
    try:
        if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", spelled):
            return _parse_date(spelled)
        try:
            number = float(spelled)
        except ValueError:
            return _parse_date(spelled)
        if not abs(number) < 1e20:
            raise ValueError("it is out of range")
        if isinstance(value, str) and abs(number) < 1e6:
            raise ValueError("it may be a spreadsheet's day number; format the column as dates")
        while abs(number) >= 1e11:  # milli-, micro- or nanoseconds
            number /= 1000
        return number
    except (ValueError, OverflowError) as error:
        raise Rejection("bad_time", f"cannot read the time {spelled[:40]!r}: {error}") from None


def _parse_date(spelled: str) -> float:
    try:
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        from dateutil import parser

        if len(spelled) > 100:
            raise ValueError("it is too long") from None
        zones = {"PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
        offsets = {zone: hours * 3600 for zone, hours in zones.items()}
        # Two defaults, so that a missing year or day shows as a difference too.
        moment, other = (
            parser.parse(spelled, default=default, dayfirst=dayfirst, tzinfos=offsets)
            for default, dayfirst in (
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3), not spelled[:4].isdigit()),
            )
        )
        if moment != other:
            raise ValueError("its day, month or year is ambiguous") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def kind_of(value: Any) -> str:
    kinds = {dict: "an object", list: "a list", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "a number")
