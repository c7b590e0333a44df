"""Runs the web application on a thread of its own, beside the stream's loops."""

import asyncio
import errno
import ipaddress
import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from ..errors import CommandError
from ..settings.groups import Serving
from .connections import IDLE_TIMEOUT, Connections, connection_limit
from .guard import Guard

log = logging.getLogger("stream_nb")

# asyncio accepts up to its `backlog` of connections at once, before any can be counted and closed.
_ACCEPTED_AT_ONCE = 16
_QUEUED = 2048  # connections that wait in the kernel, where they cost this process no files

_ADDRESS = re.compile(r"(?:(?:\[([^\]]+)\]|([^:/\s]*)):)?([0-9]{1,5})")


@contextmanager
def serve(settings: Serving, app: ASGIApp) -> Iterator[None]:
    """Serve during the block."""
    with _listen(settings.http or "") as listener:
        host, port = listener.getsockname()[:2]
        loopback = ipaddress.ip_address(host).is_loopback
        connections = Connections(connection_limit())
        config = uvicorn.Config(
            connections.tracking(Guard(app, settings.http_token, loopback)),
            http=connections.protocol(),
            backlog=_ACCEPTED_AT_ONCE,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        # Its errors join our log; a client's malformed request is only a warning, and is left out.
        errors = logging.getLogger("uvicorn.error")
        errors.handlers, errors.propagate = log.handlers, False
        errors.setLevel(logging.ERROR)
        server = uvicorn.Server(config)
        serving = _serve_and_expire(server, listener, connections)
        thread = threading.Thread(target=asyncio.run, args=(serving,), name="http", daemon=True)
        thread.start()
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        if loopback or settings.http_token:
            log.info("The page is at %s", url)
        else:
            log.info("Serving only health and metrics at %s, as --http-token is not set.", url)
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(2)


async def _serve_and_expire(
    server: uvicorn.Server, listener: socket.socket, connections: Connections
) -> None:
    serving = asyncio.create_task(server.serve([listener]))
    while not (server.started or serving.done()):
        await asyncio.sleep(0.01)
    if not (server.should_exit or serving.done()):
        listener.listen(_QUEUED)  # asyncio has just shortened the queue to its `backlog`
    while not serving.done():
        await asyncio.wait([serving], timeout=0.2)
        # A stop does not wait for clients that have sent half a request.
        connections.close_expired(0.2 if server.should_exit else IDLE_TIMEOUT)
    await serving


def _listen(address: str) -> socket.socket:
    match = _ADDRESS.fullmatch(address.strip())
    if not match or int(match[3]) > 65_535:
        raise CommandError(f"--http takes a port or HOST:PORT, as in 8000, not {address!r}.")
    host, port = match[1] or match[2] or "127.0.0.1", int(match[3])
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError, TypeError) as error:
        problem = {
            errno.EADDRINUSE: "the port is taken. Choose another, or 0 for any free one",
            errno.EACCES: "this user may not use that port. Choose one above 1023",
        }.get(getattr(error, "errno", 0), "that is not an address of this machine")
        raise CommandError(f"Cannot serve --http {address}: {problem}.") from None
