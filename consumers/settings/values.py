"""A setting's value as people type it, to the type that its declaration names."""

import re
from typing import Any, get_origin

import msgspec

from ..errors import CommandError
from .groups import GROUPS

TYPES = {name: kind for group in GROUPS for name, kind in group.__annotations__.items()}
TYPES["source"] = list[str]
TABLES = ("kafka", "registry")  # of options that are passed on to a client library

_SECRETS = (*TABLES, "http_token", "mastodon_token", "x_token", "notify", "schema_registry")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


def convert(name: str, value: object, origin: str) -> Any:
    """`origin` is the flag, variable or key that gave the value, for an error's message."""
    kind = TYPES[name]
    try:
        return msgspec.convert(_tidied(name, value, origin), kind, strict=name in TABLES)
    except msgspec.ValidationError as error:
        choices = choices_of(kind)
        problem = f"choose from {', '.join(choices)}" if choices else str(error).replace("`", "")
        shown = "the value" if name in _SECRETS else repr(value)
        raise CommandError(f"{origin}: {shown} is not valid; {problem}.") from None


def form_of(name: str) -> str | None:
    """What the help shows for the value, such as DURATION. Empty for a switch or a choice."""
    about = getattr(TYPES[name], "__metadata__", [None])[-1]
    return (about.extra["value"] or "") if about else None


def is_list(name: str) -> bool:
    return "," in (form_of(name) or "")


def shown_default(field: msgspec.structs.FieldInfo) -> str:
    if form_of(field.name) == "DURATION" and field.default and not field.default % _UNITS["d"]:
        return f"{field.default // _UNITS['d']}d"
    return "" if field.default is None or field.default is False else str(field.default)


def choices_of(kind: Any) -> list[str]:
    """The strings of the Literal inside a setting's type, if there is one."""
    if get_origin(kind) is None:
        return [kind] if isinstance(kind, str) else []
    return [choice for part in kind.__args__ for choice in choices_of(part)]


def _tidied(name: str, value: object, origin: str) -> object:
    form = form_of(name)
    if is_list(name) and isinstance(value, str | list):
        parts = value.split(",") if isinstance(value, str) else value
        items = [str(part).strip() for part in parts if str(part).strip()]
        return _thresholds(items) if name == "min_confidence" else items
    if form in ("FIELD", "HOST:PORT") and type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return value
    if name == "source":
        return [value]
    if form == "DURATION":
        return _seconds(value, origin)
    if form in ("N", "BYTES", "SHARE", "NUMBER"):
        return _number(value)
    if choices_of(TYPES[name]):
        return value.strip().lower()
    return _SWITCHES.get(value.lower(), value) if form == "" else value


def _number(value: str) -> str:
    return re.sub(r"^\.", "0.", value.strip().replace("_", ""))


def _seconds(value: str, origin: str) -> float:
    if not (match := re.fullmatch(r"(\d*\.?\d+) *([smhdw]?)", value.strip().lower())):
        raise CommandError(f"{origin}: {value!r} is not a duration such as 90, 30s, 5m or 7d.")
    return float(match[1]) * _UNITS[match[2]]


def _thresholds(items: list[str]) -> str | dict[str, str]:
    pairs = (item.rpartition("=") for item in items)
    by_class = {label.strip(): _number(share) for label, _, share in pairs}
    return by_class[""] if list(by_class) == [""] else by_class
