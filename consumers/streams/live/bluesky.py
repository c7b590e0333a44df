"""Bluesky, through either protocol of its Jetstream service."""

import time
from collections.abc import Generator
from datetime import datetime
from typing import Annotated

import httpx
import msgspec
from msgspec import Meta, Struct

from .cursor import MICROSECONDS, Cursor, key_of
from .platform import Frame, Gap, Interrupted, doubling
from .transport import Transport

_V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_POSTS = "app.bsky.feed.post"
_REWIND = 3 * MICROSECONDS  # servers see the same event at slightly different times
_RETAINED = 36 * 3600 * MICROSECONDS
_LONGEST_LULL = 60 * MICROSECONDS  # the whole network is never quiet for longer


class _Event(Struct, gc=False):
    """The fields that place and name an event. v1 nests some in `commit`, v2 all in `payload`."""

    payload: "_Event | None" = None
    commit: "_Event | None" = None
    seq: int | None = None
    time: datetime | None = None
    time_us: Annotated[int, Meta(ge=0, lt=10**17)] | None = None
    did: str | None = None
    collection: str | None = None
    rkey: str | None = None
    operation: str | None = None
    rev: str | None = None
    name: str | None = None  # of a notice
    error: str | None = None

    def microseconds(self) -> int | None:
        return round(self.time.timestamp() * MICROSECONDS) if self.time else self.time_us

    def key(self) -> bytes | None:
        """The same on every server, and in both protocols."""
        commit = self.commit or self
        if commit.rkey is None:
            return None
        return key_of(self.did, commit.collection, commit.rkey, commit.operation, commit.rev)


_decode = msgspec.json.Decoder(_Event).decode


class Bluesky:
    SILENCE = 30.0  # seconds

    def __init__(self, url: httpx.URL, transport: Transport) -> None:
        if url.path == "/":
            url = url.copy_with(path=_V2_PATH)
        self._v2 = "/xrpc/" in url.path
        posts = (
            {"kinds": "commit", "collections": _POSTS}
            if self._v2
            else {"wantedCollections": _POSTS}
        )
        params = httpx.QueryParams(posts).merge(url.params)
        scheme = url.scheme.replace("http", "ws")
        self._url, self._transport = url.copy_with(scheme=scheme, params=params), transport
        self._server = url.netloc.decode()
        self._few_accounts = "dids" in params or "wantedDids" in params
        self._expired_seq: int | None = None

    def backoff(self, failures: int, status: int | None) -> float:
        return doubling(0.25, 30, failures)

    def follow(self, cursor: Cursor | None) -> Generator[Frame | Gap, None, None]:
        try:
            yield from self._follow(cursor)
        except Interrupted as failure:
            if not cursor or "CursorTooOld" not in str(failure):
                raise
            self._expired_seq = cursor.seq  # asked by time, the server gives what it still has
            yield from self._follow(cursor)

    def _follow(self, start: Cursor | None) -> Generator[Frame | Gap, None, None]:
        url = self._url.copy_set_param("cursor", self._resume_at(start)) if start else self._url
        outdated = bool(start and start.seq is not None and start.seq == self._expired_seq)
        cursor, first = start, True
        with self._transport.websocket(url) as messages:
            if self._few_accounts:  # their first post may be days away, so resume from now
                if not cursor and "cursor" not in url.params:
                    cursor = Cursor(self._server, time.time_ns() // 1000)
                yield Frame(cursor)
            for message in messages:
                event = self._read(message)
                time_us = event.microseconds()
                if event.name == "OutdatedCursor":
                    outdated = True
                elif time_us is None:  # not an event; the recogniser will say what is wrong
                    yield Frame(cursor, message)
                elif start and self._precedes(event, time_us, start):
                    first = False
                    yield Frame(cursor)
                else:
                    if first and start and (outdated or self._was_clamped(start, time_us)):
                        yield Gap(start.time_us, time_us, "the server no longer has them")
                    first, cursor = False, Cursor(self._server, time_us, event.seq)
                    yield Frame(cursor, message, event.key() or key_of(message))
        if not self._few_accounts:
            raise Interrupted(f"it was silent for {self._transport.silence:g} s")

    def _read(self, message: bytes) -> _Event:
        try:
            event = _decode(message)
        except (ValueError, RecursionError):
            return _Event()
        if event.error:
            raise Interrupted(f"the server ended the stream: {self._transport.quote(message)}")
        return event.payload or event

    def _resume_at(self, cursor: Cursor) -> int:
        if cursor.server != self._server:
            return cursor.time_us - _REWIND
        if self._v2 and cursor.seq is not None and cursor.seq != self._expired_seq:
            return cursor.seq
        return cursor.time_us

    def _precedes(self, event: _Event, time_us: int, start: Cursor) -> bool:
        """Whether an event is surely read. Those at the edge are told apart by their keys."""
        if start.server != self._server:
            return False
        if event.seq is not None and start.seq is not None:
            # A rebuilt server counts from 1 again, and then the time shows that the event is new.
            return event.seq <= start.seq and time_us <= start.time_us
        return time_us < start.time_us

    def _was_clamped(self, start: Cursor, first_us: int) -> bool:
        """A cursor is inclusive, so a replay begins near it, unless v1 silently moved it on."""
        if self._few_accounts and time.time_ns() // 1000 - start.time_us < _RETAINED:
            return False
        return first_us - start.time_us > _LONGEST_LULL
