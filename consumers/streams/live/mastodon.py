"""Mastodon's streaming API, by server-sent events or WebSocket, with its timelines to catch up."""

import contextlib
import time
from collections.abc import Generator, Iterator
from datetime import datetime
from itertools import takewhile
from typing import Any
from urllib.parse import quote

import httpx
import msgspec
from msgspec import Raw, Struct

from .cursor import MICROSECONDS, Cursor, key_of
from .platform import Frame, Gap, Interrupted, doubling
from .transport import Transport

_STREAMING = "/api/v1/streaming"
_PAGE = 40  # statuses; the most that a timeline gives at once
_FILTERS = {"local": "local", "remote": "remote", "media": "only_media"}  # stream's to timeline's

Event = tuple[str, str]  # its name, and its payload: a status as JSON, or a deleted one's id


class _Message(Struct):
    event: str = ""
    payload: Any = ""
    error: str | None = None
    status: int = 400  # of an error


class _Status(Struct):
    id: str | int
    created_at: str = ""


class Mastodon:
    SILENCE = 40.0  # seconds; server-sent events have a heartbeat every 15

    def __init__(self, url: httpx.URL, transport: Transport) -> None:
        self._url, self._transport = url, transport
        self._site = url.copy_with(scheme=url.scheme.replace("ws", "http"), raw_path=b"/")
        self._server = url.netloc.decode()
        in_path = url.path.partition(_STREAMING)[2].strip("/").replace("/", ":")
        default = "hashtag" if "tag" in url.params else "list" if "list" in url.params else "public"
        self._stream: str = url.params.get("stream") or in_path or default
        # A server's home page does not stream; it names the host that does.
        self._host = url if _STREAMING in url.path or url.scheme.startswith("ws") else None
        self._newest: str | None = None

    def backoff(self, failures: int, status: int | None) -> float:
        return doubling(0.5, 60, failures)

    def follow(self, cursor: Cursor | None) -> Generator[Frame | Gap, None, None]:
        self._newest, opened = cursor.status_id if cursor else None, time.time_ns() // 1000
        # The stream is opened first, and waits while we catch up, so that no post falls between.
        with self._connect() as events:
            if cursor:
                yield from self._catch_up(cursor)
            yield Frame(self._cursor(None if cursor else opened))
            for event in events:
                yield self._frame(*event) if event else Frame(None)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[Iterator[Event | None]]:
        self._host = host = self._host or self._streaming_host()
        params = self._url.params.remove("stream")
        if host.scheme.startswith("ws"):
            url = host.copy_with(path=_STREAMING, params=params.set("stream", self._stream))
            with self._transport.websocket(url) as messages:
                yield map(self._unwrap, messages)
            return
        path = f"{_STREAMING}/{self._stream.replace(':', '/')}"
        try:
            with self._transport.lines(host.copy_with(path=path, params=params)) as lines:
                yield _server_sent_events(lines)
        except Interrupted as failure:
            if not httpx.codes.is_redirect(failure.status or 0) or host is not self._url:
                raise
            self._host = None
            raise Interrupted("it streams from another host, which is tried next") from None

    def _streaming_host(self) -> httpx.URL:
        try:
            instance = msgspec.json.decode(self._transport.get(self._site.join("api/v2/instance")))
            host = httpx.URL(instance["configuration"]["urls"]["streaming"])
        except Interrupted as failure:
            if not failure.permanent:
                raise
            return self._site
        except (ValueError, LookupError, TypeError, httpx.InvalidURL):
            return self._site
        exposes_token = self._site.scheme == "https" and host.scheme not in ("https", "wss")
        return self._site if exposes_token or not host.host else host

    def _unwrap(self, data: bytes) -> Event:
        try:
            message = msgspec.json.decode(data, type=_Message)
        except (ValueError, RecursionError):
            return "update", data.decode(errors="replace")  # for the recogniser to set aside
        if message.error:
            raise Interrupted(self._transport.quote(message.error), message.status)
        payload = message.payload
        if not isinstance(payload, str):
            payload = msgspec.json.encode(payload).decode()
        return message.event, payload

    def _frame(self, event: str, payload: str, time_us: int | None = None) -> Frame:
        """Every event leaves in the WebSocket's envelope, however it came."""
        if event not in ("update", "status.update", "delete"):
            return Frame(None)
        key = key_of(event, payload)
        if event == "update" and (status := _status(payload)):
            id = str(status.id)
            key, self._newest = key_of(event, id), max(id, self._newest or id, key=_age_order)
        envelope = {"stream": [self._stream], "event": event, "payload": payload}
        return Frame(self._cursor(time_us), msgspec.json.encode(envelope), key)

    def _cursor(self, time_us: int | None = None) -> Cursor:
        return Cursor(self._server, time_us or time.time_ns() // 1000, status_id=self._newest)

    def _catch_up(self, start: Cursor) -> Iterator[Frame | Gap]:
        try:
            self._newest = self._newest or self._last_id_before(start.time_us)
            asked = None
            while asked != self._newest:  # a short page is not the end: filters thin pages out
                asked = self._newest
                for status in self._page(min_id=asked):
                    yield self._frame("update", status, start.time_us)
        except Interrupted as failure:
            if not failure.permanent:
                raise
            cause = f"the server's timeline cannot be read ({failure})"
            yield Gap(start.time_us, time.time_ns() // 1000, cause)

    def _last_id_before(self, time_us: int) -> str:
        """Until a status has come there is no id to go on from, so one is sought by its time."""
        bounds: dict[str, str] = {}
        while statuses := list(filter(None, map(_status, self._page(**bounds)))):
            # From the old end, since a status from another server may arrive long after its time.
            if earlier := list(takewhile(lambda each: _created(each) < time_us, statuses)):
                return str(earlier[-1].id)
            older = {"max_id": str(statuses[0].id)}
            if older == bounds:  # the server ignores max_id
                break
            bounds = older
        return "0"

    def _page(self, **bounds: str) -> list[str]:
        """Statuses of the timeline that matches the stream, oldest first."""
        kind, *filters = self._stream.split(":")
        given = self._url.params
        timeline = {
            "user": "home",
            "hashtag": f"tag/{quote(given.get('tag', ''), safe='')}",
            "list": f"list/{quote(given.get('list', ''), safe='')}",
        }.get(kind, kind)
        params = {name: given[name] for name in _FILTERS.values() if name in given}
        params |= {_FILTERS[name]: "true" for name in filters if name in _FILTERS}
        url = self._site.join(f"api/v1/timelines/{timeline}")
        body = self._transport.get(url.copy_with(params={**params, **bounds, "limit": _PAGE}))
        try:
            page = msgspec.json.decode(body, type=list[Raw])
        except (ValueError, RecursionError):
            raise Interrupted("it is not a list of statuses", httpx.codes.NOT_ACCEPTABLE) from None
        return [bytes(status).decode(errors="replace") for status in reversed(page)]


def _server_sent_events(lines: Iterator[bytes]) -> Iterator[Event | None]:
    """None for each heartbeat."""
    name, data = "", list[str]()
    for line in lines:
        field, _, value = line.decode(errors="replace").partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif line:
            yield None
        elif data:  # an empty line ends an event
            yield name, "\n".join(data)
            name, data = "", []


def _status(payload: str) -> _Status | None:
    try:
        return msgspec.json.decode(payload, type=_Status)
    except (ValueError, RecursionError):
        return None


def _created(status: _Status) -> int:
    try:
        return round(datetime.fromisoformat(status.created_at).timestamp() * MICROSECONDS)
    except ValueError:
        return 0


def _age_order(id: str) -> tuple[int, str]:
    """Ids are not always numbers. Mastodon's guidelines sort them by length, then by letter."""
    return len(id), id
