"""The position in a platform's stream, and the memory that tells a repeat from a new event."""

import hashlib
from collections import deque
from datetime import UTC, datetime
from itertools import islice

from msgspec import Struct

MICROSECONDS = 1_000_000  # in a second

_KEY_SIZE = 8  # bytes
_REMEMBERED = 50_000  # keys in memory
_STORED = 1_000  # keys in a stored cursor, which is written every second


class Cursor(Struct, frozen=True, omit_defaults=True, gc=False):
    """Just after one event. Each platform fills in what it can resume from."""

    server: str
    time_us: int  # Unix microseconds; the server's own time on Bluesky, otherwise ours
    seq: int | None = None  # Jetstream v2's event number, valid only on `server`
    status_id: str | None = None  # Mastodon's newest status, valid only on `server`
    recent: bytes = b""  # the keys of the last events, to know them again after a restart

    def describe(self) -> str:
        return f"events up to {moment(self.time_us)}"


def moment(time_us: int) -> str:
    return datetime.fromtimestamp(time_us // MICROSECONDS, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def key_of(*parts: object) -> bytes:
    """A short name for an event, the same in every process."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=_KEY_SIZE).digest()


class RecentKeys:
    """The keys of the latest events, in bounded memory."""

    def __init__(self, stored: bytes = b"") -> None:
        self._order = deque(stored[at : at + _KEY_SIZE] for at in range(0, len(stored), _KEY_SIZE))
        self._keys = set(self._order)

    def add(self, key: bytes) -> bool:
        """False if the key was there already."""
        if key in self._keys:
            return False
        self._keys.add(key)
        self._order.append(key)
        if len(self._order) > _REMEMBERED:
            self._keys.discard(self._order.popleft())
        return True

    def stored(self) -> bytes:
        newest_first = list(islice(reversed(self._order), _STORED))
        return b"".join(reversed(newest_first))
