"""`bluesky:[URL]`, `mastodon:URL` and `x:[URL]`. The client libraries load only on opening."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from ...errors import CommandError
from ...settings.groups import Streaming
from ..options import Network, ReadOptions, WriteOptions
from ..protocols import Sink, Source

_PUBLIC = {
    "bluesky": "wss://jetstream.us-west.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents",
    "x": "https://api.x.com/2/tweets/search/stream",
}
_EXAMPLES = _PUBLIC | {"mastodon": "https://mastodon.social"}


@dataclass(frozen=True)
class LiveAddress:
    platform: str
    url: str

    replayable = False

    def __str__(self) -> str:
        return f"{self.platform}:{self.url}"

    @property
    def identity(self) -> Self:
        return self

    def is_endless(self, streaming: Streaming) -> bool:
        return True

    def source(self, options: ReadOptions, network: Network) -> Source:
        from .source import LiveSource

        if options.labelled:
            raise CommandError(
                f"The posts of {self} have no labels. Use it with `label` or `feed`."
            )
        tokens = {"mastodon": network.settings.mastodon_token, "x": network.settings.x_token}
        return LiveSource(self, tokens.get(self.platform), network.health, options.bookmark)

    def sink(self, options: WriteOptions, network: Network) -> Sink:
        raise CommandError(f"{self} can only be read. Write to a file, - or a topic.")


def live_address(text: str) -> LiveAddress | None:
    """None if the text names no platform. No message quotes the URL, which may hold a token."""
    prefix, colon, url = text.partition(":")
    platform = prefix.lower()
    if not colon or platform not in _EXAMPLES:
        return None
    url = url.strip().removeprefix("//") or _PUBLIC.get(platform, "")
    if "://" not in url:
        url = f"https://{url}"
    malformed = CommandError(
        f"After {platform}: comes the URL of a server, as in {platform}:{_EXAMPLES[platform]}"
    )
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0:
            raise malformed
    except ValueError:
        raise malformed from None
    if parts.scheme not in ("http", "https", *(() if platform == "x" else ("ws", "wss"))):
        raise malformed
    if "@" in parts.netloc or any("token" in name.lower() for name, _ in parse_qsl(parts.query)):
        if platform == "bluesky":
            raise CommandError("Jetstream takes no login. Remove it from the address.")
        raise CommandError(
            f"A token goes in STREAM_NB_{platform.upper()}_TOKEN, or {platform}_token in the "
            "config file, not in the address."
        )
    return LiveAddress(platform, url)
