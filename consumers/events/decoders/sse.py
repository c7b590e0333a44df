"""Mastodon's server-sent events, as `curl` prints them."""

import re
from typing import Any

_EVENT = re.compile(
    r"event: ?(update|delete|notification|notifications_merged|filters_changed|conversation"
    r"|encrypted_message|status\.update|announcement(?:\.reaction|\.delete)?)\s*$",
    re.MULTILINE,
)
_HEARTBEAT = ":thump"


class EventStream:
    """Turns such lines into the frames that Mastodon sends on a WebSocket.

    Text is taken for plain posts until a line shows that it is an event stream, since a post may
    well start with `:)` or `data:`.
    """

    def __init__(self) -> None:
        self._is_event_stream = False
        self._event = "update"  # of the next `data` line

    def notice(self, text: str) -> None:
        if text.startswith(("event:", "data:", _HEARTBEAT)):
            is_status = text.startswith(('data: {"', 'data:{"')) and '"account"' in text
            if is_status or _EVENT.match(text) or text.rstrip() == _HEARTBEAT:
                self._is_event_stream = True

    def decode(self, documents: list[Any]) -> None:
        """In place. A line that carries no data becomes blank, like any keep-alive."""
        if self._is_event_stream:
            for index, text in enumerate(documents):
                if isinstance(text, str) and text.startswith((":", "event:", "data:")):
                    documents[index] = self._frames(text) or ""

    def _frames(self, text: str) -> list[dict[str, Any]]:
        frames = []
        for line in text.split("\n"):
            name, _, value = line.partition(":")
            if name == "event":
                self._event = value.strip()
            elif name == "data":
                frames.append({"stream": [], "event": self._event, "payload": value.strip()})
                self._event = "update"
        return frames
