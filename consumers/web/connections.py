"""Caps and times out connections, so that idle clients cannot use up the process's files.

At the cap the connection that has been silent for longest makes room. Refusing the newest instead
would lock out the health probes for as long as the idle ones stay.
"""

import asyncio
import resource
import time
from collections.abc import Hashable

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..health import Clock

IDLE_TIMEOUT = 15  # seconds
_MOST = 1000


def connection_limit() -> int:
    """A quarter of the files that the process may open. The streams and the model need the rest."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST if files == resource.RLIM_INFINITY else min(files // 4, _MOST)


class Connections:
    """The open connections, each known by its client's address. For the server's thread only."""

    def __init__(self, limit: int, clock: Clock = time.monotonic) -> None:
        self._limit, self._clock = limit, clock
        self._transports: dict[Hashable, asyncio.Transport] = {}
        # Those that wait for their client, with the time since when, the longest wait first.
        self._idle: dict[Hashable, float] = {}

    def opened(self, client: Hashable, transport: asyncio.Transport) -> None:
        self._transports[client] = transport
        self.mark_idle(client)
        if len(self._transports) > self._limit:
            self._close(next(iter(self._idle)))

    def closed(self, client: Hashable) -> None:
        self._transports.pop(client, None)
        self._idle.pop(client, None)

    def mark_idle(self, client: Hashable) -> None:
        """From now on, the server waits for this client."""
        self._idle.pop(client, None)
        if client in self._transports:
            self._idle[client] = self._clock()

    def mark_busy(self, client: Hashable) -> None:
        """This client waits for the server, and must not be cut off."""
        self._idle.pop(client, None)

    def close_expired(self, timeout: float = IDLE_TIMEOUT) -> None:
        deadline = self._clock() - timeout
        for client in [client for client, since in self._idle.items() if since <= deadline]:
            self._close(client)

    def _close(self, client: Hashable) -> None:
        self._transports[client].abort()
        self.closed(client)

    def protocol(self) -> type[asyncio.Protocol]:
        """uvicorn's HTTP protocol, which also reports its connection here."""
        connections = self

        class Counted(H11Protocol):
            def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
                super().connection_made(transport)
                connections.opened(self.client, transport)

            def connection_lost(self, exc: Exception | None) -> None:
                connections.closed(self.client)
                super().connection_lost(exc)

        return Counted

    def tracking(self, app: ASGIApp) -> ASGIApp:
        """`app`, whose connections are busy while it works out an answer."""

        async def tracked(scope: Scope, receive: Receive, send: Send) -> None:
            client = scope["client"]

            async def receive_from_client() -> Message:
                self.mark_idle(client)
                message = await receive()
                self.mark_busy(client)
                return message

            async def send_to_client(message: Message) -> None:
                self.mark_idle(client)
                await send(message)

            self.mark_busy(client)
            await app(scope, receive_from_client, send_to_client)

        return tracked
