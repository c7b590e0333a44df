"""Logs on standard error: text or JSON, and never a flood."""

import json
import logging
import re
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

from ..settings.groups import Logging

_BURST, _PERIOD = 3, 60  # so many warnings of one kind in so many seconds; notes get one
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


class _Handler(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._seen: dict[object, tuple[float, int]] = {}  # by kind: the period's start, and count

    def emit(self, record: logging.LogRecord) -> None:
        kind, now = (record.msg, getattr(record, "kind", None)), time.monotonic()
        allowed = 1 if record.levelno == logging.INFO else _BURST
        start, count = self._seen.get(kind, (now, 0))
        suppressed = 0
        if now - start > _PERIOD:
            start, count, suppressed = now, 0, max(count - allowed, 0)
        self._seen[kind] = start, count + 1
        if count < allowed or record.levelno == logging.DEBUG or hasattr(record, "final"):
            # Looked up each time: a progress bar replaces it, to print above itself.
            with suppress(OSError):  # a closed terminal must not keep a trainer from saving
                print(self._line(record, suppressed), file=sys.stderr, flush=True)

    def _line(self, record: logging.LogRecord, suppressed: int) -> str:
        message = record.getMessage()
        trace = logging.Formatter().formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            entry = {"time": moment, "level": record.levelname.lower(), "message": message}
            extras = {"suppressed": suppressed, "traceback": trace}
            return json.dumps(entry | {name: value for name, value in extras.items() if value})
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        more = f" ({suppressed:,} more like this)" if suppressed and prefix else ""
        return f"{prefix}{printable(message)}{more}" + (trace and f"\n{trace}")


def configure(settings: Logging) -> None:
    log = logging.getLogger("stream_nb")
    log.handlers = [_Handler(settings.log_format == "json")]
    log.setLevel(logging.DEBUG if settings.verbose else logging.INFO)
    log.propagate = False
