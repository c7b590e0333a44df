"""Who may ask: the token, and the checks that keep other sites' pages out."""

import base64
import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .bodies import refusal

_OPEN_PATHS = ("/healthz", "/readyz", "/metrics")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, loopback: bool) -> None:
        self._app, self._loopback = app, loopback
        self._token = token.strip().encode("utf-8", "surrogateescape") if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._refuse(scope["path"], Headers(scope=scope)) or self._app
        await app(scope, receive, send_with_headers)

    def _refuse(self, path: str, headers: Headers) -> Response | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Another site can point its own name at 127.0.0.1, but it cannot know a token.
        if self._loopback and not self._token and not _is_local(host):
            return refusal(403, "Use localhost as the host name; other names need --http-token.")
        if path in _OPEN_PATHS:
            return None
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if (origin and origin.lower().partition("://")[2] != host) or (foreign and path != "/"):
            return refusal(403, "Requests from another site's page are refused.")
        if not self._token:
            if self._loopback:
                return None
            return refusal(403, "Beyond loopback, the page and the API need --http-token.")
        if hmac.compare_digest(_credential(headers.get("authorization", "")), self._token):
            return None
        response = refusal(
            401,
            "Send the token as 'Authorization: Bearer TOKEN'. In a browser, give it as the "
            "password, with any user name.",
        )
        response.headers["WWW-Authenticate"] = 'Basic realm="stream-nb", charset="UTF-8"'
        return response


def _is_local(host: str) -> bool:
    """Whether a Host header is one that no outside name server can answer for."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _credential(authorization: str) -> bytes:
    scheme, _, value = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return b""
    return value.strip() if scheme.lower() == b"bearer" else b""
