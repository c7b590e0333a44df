"""WebSockets and HTTP, with every kind of failure turned into `Interrupted`."""

import contextlib
import logging
import time
from collections.abc import Iterator, Mapping
from datetime import datetime

import httpx
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from .platform import Interrupted

_LARGEST = 16 * 2**20  # bytes in one event; far above what any platform allows
_CONNECT_TIMEOUT = 10.0  # seconds
_LONGEST_RETRY = 900.0  # seconds; the platforms' rate limits are no longer
_AGENT = "stream-nb"

# The library's own log would print request headers, and tracebacks of faults that we report.
_UNHEARD = logging.Logger("websockets", logging.CRITICAL + 1)


class Transport:
    """`silence` is how many seconds a connection may send nothing."""

    def __init__(self, token: str | None, silence: float) -> None:
        self._token, self.silence = token, silence
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http: httpx.Client | None = None
        self._websocket: ClientConnection | None = None

    @contextlib.contextmanager
    def websocket(self, url: httpx.URL) -> Iterator[Iterator[bytes]]:
        """The messages, until a silence."""
        with (
            self._failures(),
            connect(
                str(url),
                additional_headers=self._headers,
                user_agent_header=_AGENT,
                open_timeout=_CONNECT_TIMEOUT,
                ping_interval=15,
                ping_timeout=15,
                close_timeout=0.2,
                max_size=_LARGEST,
                max_queue=64,
                logger=_UNHEARD,
            ) as connection,
        ):
            yield self._messages(connection)

    @contextlib.contextmanager
    def lines(self, url: httpx.URL) -> Iterator[Iterator[bytes]]:
        """The lines of an endless HTTP answer, without their ends."""
        with self._failures(), self._client().stream("GET", url) as response:
            self._require_success(response)
            if "html" in response.headers.get("content-type", ""):
                raise Interrupted("it sent a web page, not a stream", httpx.codes.NOT_ACCEPTABLE)
            yield _split_lines(response.iter_bytes())

    def get(self, url: httpx.URL) -> bytes:
        with self._failures():
            response = self._client().get(url)
            self._require_success(response)
            return response.content

    def quote(self, said: object) -> str:
        """A server's words, fit for a log: short, and without the token, which some echo."""
        text = said.decode(errors="replace") if isinstance(said, bytes | bytearray) else str(said)
        if self._token:
            text = text.replace(self._token, "[token]")
        return " ".join(text.split())[:300]

    def close(self) -> None:
        """May be called from another thread than the one that reads."""
        if self._websocket:
            self._websocket.close()
        if self._http:
            self._http.close()

    def _client(self) -> httpx.Client:
        if not self._http:
            timeout = httpx.Timeout(_CONNECT_TIMEOUT, read=self.silence)
            headers = {"User-Agent": _AGENT, **self._headers}
            self._http = httpx.Client(headers=headers, timeout=timeout)
        return self._http

    def _messages(self, connection: ClientConnection) -> Iterator[bytes]:
        self._websocket = connection
        with contextlib.suppress(TimeoutError):
            while True:
                yield connection.recv(self.silence, decode=False)

    def _require_success(self, response: httpx.Response) -> None:
        if not response.is_success:
            raise self._refusal(response.status_code, response.headers, response.read())

    def _refusal(self, status: int, headers: Mapping[str, str], body: object) -> Interrupted:
        said = "" if "html" in headers.get("content-type", "") else self.quote(body)
        cause = f"HTTP {status} {httpx.codes.get_reason_phrase(status)} {said}".strip()
        return Interrupted(cause, status, _retry_after(status, headers))

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            answer = error.response
            headers = httpx.Headers(list(answer.headers.raw_items()), encoding="utf-8")
            raise self._refusal(answer.status_code, headers, answer.body) from None
        except httpx.ReadTimeout:
            raise Interrupted(f"it was silent for {self.silence:g} s") from None
        except (ConnectionClosed, httpx.RemoteProtocolError) as error:
            raise Interrupted(f"the connection was closed ({self.quote(error)})") from None
        except (OSError, httpx.HTTPError, WebSocketException) as error:
            raise Interrupted(self.quote(error) or type(error).__name__) from None


def _split_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """httpx's own `iter_lines` also splits at U+2028 and the like, which posts contain."""
    pending = bytearray()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for part in ended:
            yield (bytes(pending) + part).removesuffix(b"\r")
            pending.clear()
        pending += rest
        if len(pending) > _LARGEST:
            raise Interrupted(f"it sent a line of more than {_LARGEST:,} bytes")
    raise Interrupted("the server ended the stream")


def _retry_after(status: int, headers: Mapping[str, str]) -> float:
    """By the standard header, or else by the time at which Mastodon's rate limit starts anew."""
    seconds = 0.0
    if headers.get("retry-after", "").isdecimal():
        seconds = float(headers["retry-after"])
    elif status == httpx.codes.TOO_MANY_REQUESTS:
        with contextlib.suppress(ValueError):
            reset = datetime.fromisoformat(headers.get("x-ratelimit-reset", ""))
            seconds = reset.timestamp() - time.time()
    return min(seconds, _LONGEST_RETRY)
