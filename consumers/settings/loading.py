"""Gathers settings: flags beat STREAM_NB_* variables, which beat the TOML file."""

import copy
import difflib
import logging
import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import CommandError
from .values import TABLES, TYPES, convert

log = logging.getLogger("stream_nb")

Group = TypeVar("Group", bound=msgspec.Struct)

PREFIX = "STREAM_NB_"


class Configuration:
    def __init__(self, flags: dict[str, Any], file: Path | None) -> None:
        self._values: dict[str, Any] = {table: {} for table in TABLES}
        if path := file or os.environ.get(f"{PREFIX}CONFIG"):
            self._read_file(Path(path))
        self._read_variables()
        for name, value in flags.items():
            if value is not None:
                self._set(name, value, "--" + name.replace("_", "-"))

    def get(self, group: type[Group]) -> Group:
        values = self._values
        return group(**{name: values[name] for name in group.__struct_fields__ if name in values})

    def is_set(self, name: str) -> bool:
        return name in self._values

    def overridden(self, **values: object) -> "Configuration":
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
            if name in TABLES:
                options = dict(_flatten(value)) if isinstance(value, dict) else value
                if name == "kafka" and isinstance(options, dict) and "client" in options:
                    self._set("client", options.pop("client"), f"client in {file}")
                self._set(name, options, f"[{name}] in {file}")
            elif name in TYPES:
                self._set(name, value, f"{key} in {file}")
            else:
                hint = suggest(name, TYPES)
                if isinstance(value, dict):
                    hint = "Settings go at the top, in no table but [kafka] and [registry]."
                raise CommandError(f"{file}: unknown key {key!r}. {hint}")

    def _read_variables(self) -> None:
        for variable, value in os.environ.items():
            name = variable.removeprefix(PREFIX).lower()
            table, _, option = name.partition("_")
            # An empty variable counts as unset, but a token that failed to arrive must not.
            unset = not value and name != "http_token"
            if not variable.startswith(PREFIX) or unset or name in ("config", *TABLES):
                continue
            if name in TYPES:
                self._set(name, value, variable)
            elif table in TABLES:
                self._values[table][option] = value
            # Not an error: Kubernetes names variables after any service called stream-nb-*.
            elif close := difflib.get_close_matches(name, TYPES, 1, 0.8):
                log.warning(
                    "%s is not a setting. Did you mean %s?", variable, PREFIX + close[0].upper()
                )

    def _set(self, name: str, value: object, origin: str) -> None:
        self._values[name] = convert(name, value, origin)


def suggest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), 1)
    return f"Did you mean {close[0]!r}?" if close else ""


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    """TOML reads the key `linger.ms` as a table; Kafka means one name."""
    for key, value in table.items():
        name = prefix + key.strip().lower()
        yield from _flatten(value, f"{name}.") if isinstance(value, dict) else [(name, value)]
