"""Gathers settings: flags beat STREAM_NB_* variables, which beat the TOML file."""

import copy
import difflib
import logging
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar, get_origin

import msgspec

from ..errors import CommandError
from .groups import GROUPS

log = logging.getLogger("stream_nb")

Group = TypeVar("Group", bound=msgspec.Struct)

PREFIX = "STREAM_NB_"
_TYPES = {name: kind for group in GROUPS for name, kind in group.__annotations__.items()}
_TYPES["source"] = list[str]
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Configuration:
    def __init__(self, flags: dict[str, Any], file: Path | None) -> None:
        self._values: dict[str, Any] = {}
        self._kafka: dict[str, Any] = {}
        if path := file or os.environ.get(f"{PREFIX}CONFIG"):
            self._read_file(Path(path))
        self._read_variables()
        for name, value in flags.items():
            if value is not None:
                self._set(name, value, "--" + name.replace("_", "-"))

    def get(self, group: type[Group]) -> Group:
        values = self._values | {"kafka": self._kafka}
        return group(**{name: values[name] for name in group.__struct_fields__ if name in values})

    def overridden(self, **values: Any) -> "Configuration":
        result = copy.copy(self)
        result._values = self._values | values
        return result

    def without(self, *groups: type[msgspec.Struct]) -> "Configuration":
        """With these groups at their defaults."""
        defaults = (msgspec.structs.asdict(group()) for group in groups)
        return self.overridden(**{name: value for each in defaults for name, value in each.items()})

    @property
    def sources(self) -> list[str]:
        return list(self._values.get("source", []))

    def _read_file(self, file: Path) -> None:
        try:
            table = tomllib.loads(file.read_text("utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise CommandError(f"{file} is not valid TOML: {error}") from None
        except UnicodeDecodeError:
            raise CommandError(f"{file} is not UTF-8, as TOML must be; save it as UTF-8.") from None
        for key, value in table.items():
            name = key.strip().lower().replace("-", "_")
            if name == "kafka":
                options = dict(_flatten(value)) if isinstance(value, dict) else value
                if isinstance(options, dict) and "client" in options:
                    self._set("client", options.pop("client"), f"client in {file}")
                self._kafka = _convert("kafka", options, f"[kafka] in {file}")
            elif name in _TYPES:
                self._set(name, value, f"{key} in {file}")
            else:
                hint = suggest(name, _TYPES)
                if isinstance(value, dict):
                    hint = "Settings go at the top, in no table; the only table is [kafka]."
                raise CommandError(f"{file}: unknown key {key!r}. {hint}")

    def _read_variables(self) -> None:
        for variable, value in os.environ.items():
            name = variable.removeprefix(PREFIX).lower()
            if not variable.startswith(PREFIX) or not value or name in ("config", "kafka"):
                continue
            if name in _TYPES:
                self._set(name, value, variable)
            elif name.startswith("kafka_"):
                self._kafka[name.removeprefix("kafka_")] = value
            # Not an error: Kubernetes names variables after any service called stream-nb-*.
            elif close := difflib.get_close_matches(name, _TYPES, 1, 0.8):
                log.warning(
                    "%s is not a setting. Did you mean %s?", variable, PREFIX + close[0].upper()
                )

    def _set(self, name: str, value: Any, origin: str) -> None:
        self._values[name] = _convert(name, value, origin)


def suggest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), 1)
    return f"Did you mean {close[0]!r}?" if close else ""


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    """TOML reads the key `linger.ms` as a table; Kafka means one name."""
    for key, value in table.items():
        name = prefix + key.strip().lower()
        yield from _flatten(value, f"{name}.") if isinstance(value, dict) else [(name, value)]


def _convert(name: str, value: Any, origin: str) -> Any:
    kind = _TYPES[name]
    form = getattr(kind, "__metadata__", [None])[-1]
    shape = (form.extra["value"] or "") if form else ""
    choices = choices_of(kind)
    if name == "source" and isinstance(value, str):
        value = [value]
    elif shape.endswith("...") and isinstance(value, str | list):
        parts = value.split(",") if isinstance(value, str) else value
        value = [str(part).strip() for part in parts if str(part).strip()]
    elif shape == "DURATION" and isinstance(value, str):
        if not (match := re.fullmatch(r"(\d*\.?\d+) *([smhdw]?)", value.strip().lower())):
            raise CommandError(f"{origin}: {value!r} is not a duration such as 90, 30s, 5m or 7d.")
        value = float(match[1]) * _UNITS[match[2]]
    elif shape in ("FIELD", "HOST:PORT") and type(value) is int:
        value = str(value)
    elif shape in ("N", "BYTES", "SHARE", "NUMBER") and isinstance(value, str):
        value = re.sub(r"^\.", "0.", value.strip().replace("_", ""))
    elif choices and isinstance(value, str):
        value = value.strip().lower()
    elif not shape and isinstance(value, str):
        value = {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
    try:
        return msgspec.convert(value, kind, strict=name == "kafka")
    except msgspec.ValidationError as error:
        problem = f"choose from {', '.join(choices)}" if choices else str(error).replace("`", "")
        shown = "the value" if name in ("kafka", "http_token") else repr(value)
        raise CommandError(f"{origin}: {shown} is not valid; {problem}.") from None


def choices_of(kind: Any) -> list[str]:
    """The strings of the Literal inside a setting's type, if there is one."""
    if get_origin(kind) is None:
        return [kind] if isinstance(kind, str) else []
    return [choice for part in kind.__args__ for choice in choices_of(part)]
