"""X's filtered stream."""

import math
import time
from collections.abc import Generator
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from .cursor import MICROSECONDS, Cursor, key_of
from .platform import Frame, Gap, Interrupted, doubling
from .transport import Transport

_PATH = "/2/tweets/search/stream"
_MINUTE = 60 * MICROSECONDS
# Without these, long posts and reposts come clipped, and with no time or language.
_FIELDS = ["note_tweet", "created_at", "referenced_tweets", "lang"]
_EXPANSIONS = ["referenced_tweets.id"]


class _Post(Struct):
    id: str | int


class _Message(Struct):
    data: _Post | None = None
    errors: Any = None


class X:
    SILENCE = 25.0  # seconds; X sends an empty line every 20

    def __init__(self, url: httpx.URL, transport: Transport) -> None:
        if url.path == "/":
            url = url.copy_with(path=_PATH)
        if "post.fields" not in url.params:  # the newer names, which only the user can choose
            url = _including(_including(url, "tweet.fields", _FIELDS), "expansions", _EXPANSIONS)
        # Only Enterprise accounts may ask for a replay, so the address must say that it is allowed.
        allowed = url.params.get("backfill_minutes", "")
        self._most_backfill = int(allowed) if allowed.isdecimal() else 0
        self._url, self._transport = url.copy_remove_param("backfill_minutes"), transport
        self._server = url.netloc.decode()

    def backoff(self, failures: int, status: int | None) -> float:
        if status is None:
            return min(0.25 * (failures - 1), 16)
        if status == httpx.codes.TOO_MANY_REQUESTS:
            return doubling(60, 960, failures)
        return doubling(5, 320, failures)

    def follow(self, cursor: Cursor | None) -> Generator[Frame | Gap, None, None]:
        url, minutes = self._url, 0
        if cursor and self._most_backfill:
            away = self._now().time_us - cursor.time_us
            minutes = min(math.ceil(max(away, 0) / _MINUTE + 0.25), self._most_backfill)
            url = url.copy_set_param("backfill_minutes", minutes)
        with self._transport.lines(url) as lines:
            resumed = self._now().time_us - minutes * _MINUTE
            if cursor and resumed > cursor.time_us:
                cause = f"X replays only {minutes} minutes" if minutes else "X does not replay them"
                yield Gap(cursor.time_us, resumed, cause)
            # A replay is still to come, so until then the cursor must not claim the present.
            yield Frame(None if minutes else self._now())
            for line in lines:
                yield self._frame(line) if line.strip() else Frame(self._now())

    def _frame(self, line: bytes) -> Frame:
        try:
            message = msgspec.json.decode(line, type=_Message)
        except (ValueError, RecursionError):
            message = _Message()  # for the recogniser to set aside
        if message.errors and not message.data:
            raise Interrupted(f"the server ended the stream: {self._transport.quote(line)}")
        return Frame(self._now(), line, key_of(message.data.id) if message.data else None)

    def _now(self) -> Cursor:
        return Cursor(self._server, time.time_ns() // 1000)


def _including(url: httpx.URL, name: str, wanted: list[str]) -> httpx.URL:
    given = filter(None, url.params.get(name, "").split(","))
    return url.copy_set_param(name, ",".join(dict.fromkeys([*given, *wanted])))
