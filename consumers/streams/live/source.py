"""A platform's stream as a source."""

import logging
from collections.abc import Callable

import httpx
from msgspec import structs

from ...errors import CommandError
from ...health import Health
from ..bookmark import Bookmark
from ..protocols import BATCH_SIZE, Positions
from ..records import Batch
from .address import LiveAddress
from .bluesky import Bluesky
from .cursor import MICROSECONDS, Cursor, RecentKeys
from .mastodon import Mastodon
from .platform import Interrupted
from .receiver import LOGIN_REFUSED, Receiver
from .transport import Transport
from .x import X

log = logging.getLogger("stream_nb")

_CLIENTS: dict[str, type[Bluesky | Mastodon | X]] = {
    "bluesky": Bluesky,
    "mastodon": Mastodon,
    "x": X,
}
_TOKENS = {
    "mastodon": "an access token with the scope read:statuses",
    "x": "an app's bearer token, from a plan that includes the filtered stream",
}


class LiveSource:
    """Gives each event once, in the platform's JSON. It connects at `seek`."""

    endless = True
    caught_up = True  # nothing waits at the start of a stream that begins now
    backlog = None

    def __init__(
        self,
        address: LiveAddress,
        token: str | None,
        health: Health,
        bookmark: Bookmark | None = None,
        pause: Callable[[float], object] | None = None,
    ) -> None:
        self.name = str(address)
        self._address, self._bookmark = address, bookmark
        self._token = token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise CommandError(f"The token has characters that no token has. {self._login_help()}")
        client = _CLIENTS[address.platform]
        self._transport = Transport(token, client.SILENCE)
        try:
            platform = client(httpx.URL(address.url), self._transport)
        except httpx.InvalidURL as error:
            raise CommandError(f"{address} is not a valid address: {error}") from None
        self._receiver = Receiver(self.name, platform, health, pause)
        self._cursor: Cursor | None = None
        self._saved: Cursor | None = None
        self._recent = RecentKeys()
        self._count = 0

    def seek(self, positions: Positions) -> bool:
        if self._bookmark:
            positions = {**self._bookmark.load(Cursor)}
        self._cursor = self._saved = self._stored_cursor(positions)
        if self._cursor:
            self._recent = RecentKeys(self._cursor.recent)
            log.info(
                "Resuming %s after %s.", self.name, self._cursor.describe(),
                extra={"kind": self.name},
            )  # fmt: skip
        self._receiver.start(self._cursor)
        return self.name in positions

    def read(self, timeout: float) -> Batch:
        failure = self._receiver.failure  # looked at first: all that came before it is queued
        frames = self._receiver.queue.take(BATCH_SIZE, timeout)
        if failure and not frames:
            raise self._explained(failure) if isinstance(failure, Interrupted) else failure
        records, times, first = [], [], self._count + 1
        for cursor, data, key in frames:
            if cursor and not self._cursor:
                self._mark_start(cursor)
            self._cursor = cursor or self._cursor
            if key:
                self._recent.add(key)
            if data:
                records.append(data)
                times.append(cursor.time_us / MICROSECONDS if cursor else None)
        self._count += len(records)
        return Batch(
            records, lambda index: {"event": first + index}, times.__getitem__, syntax="json"
        )

    def positions(self) -> Positions:
        if not self._cursor:
            return {}
        return {self.name: structs.replace(self._cursor, recent=self._recent.stored())}

    def commit(self) -> None:
        if self._bookmark and self._cursor != self._saved:
            self._bookmark.save(self.positions())
            self._saved = self._cursor

    def close(self) -> None:
        self._receiver.close()
        self._transport.close()

    def _mark_start(self, first: Cursor) -> None:
        """Without this, a crash before the first commit would start again from the present."""
        if self._bookmark:
            self._bookmark.save({self.name: Cursor(first.server, first.time_us)})

    def _stored_cursor(self, positions: Positions) -> Cursor | None:
        cursors = {name: each for name, each in positions.items() if isinstance(each, Cursor)}
        if self._address.platform != "bluesky":
            return cursors.get(self.name)
        # Every Jetstream server carries the same events, so one can go on where another stopped.
        others = [
            cursor
            for name, cursor in cursors.items()
            if name.startswith("bluesky:") and _filters(name) == _filters(self.name)
        ]
        return cursors.get(self.name) or max(others, key=lambda each: each.time_us, default=None)

    def _explained(self, refusal: Interrupted) -> CommandError:
        if refusal.status in LOGIN_REFUSED and self._address.platform in _TOKENS:
            what = "the token" if self._token else "a login without a token"
            return CommandError(f"{self.name} refused {what}: {refusal}. {self._login_help()}")
        return CommandError(f"{self.name} refused the request: {refusal}. Check the address.")

    def _login_help(self) -> str:
        platform = self._address.platform
        return (
            f"Set STREAM_NB_{platform.upper()}_TOKEN, or {platform}_token in the config file, "
            f"to {_TOKENS[platform]}."
        )


def _filters(address: str) -> str:
    return address.partition("?")[2]
