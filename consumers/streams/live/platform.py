"""What a live source needs of a platform's client."""

from collections.abc import Generator
from typing import NamedTuple, Protocol

from .cursor import Cursor


class Frame(NamedTuple):
    """An event as JSON. Without `data` it is a sign of life, which may still move the cursor."""

    cursor: Cursor | None  # None leaves it where it was
    data: bytes | None = None
    key: bytes | None = None  # equal for an event and its repeats


class Gap(NamedTuple):
    """Posts between two times, in Unix microseconds, cannot be had."""

    start: int
    end: int
    cause: str


class Interrupted(Exception):
    """A connection failed or ended. The message is the cause."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.status = status  # of an HTTP answer; None for a fault of the network
        self.retry_after = retry_after  # seconds that the server asked us to wait

    @property
    def permanent(self) -> bool:
        """Whether the server refused the request itself, so that a retry is unlikely to help."""
        return self.status is not None and self.status < 500 and self.status not in (408, 420, 429)


class Platform(Protocol):
    def follow(self, cursor: Cursor | None) -> Generator[Frame | Gap, None, None]:
        """One connection's events after `cursor`, perhaps with some from before it.

        Raises Interrupted when the connection fails. Returns when a stream that may rightly be
        quiet has been so for long, since only a new connection proves that it still works.
        """

    def backoff(self, failures: int, status: int | None) -> float:
        """Seconds to wait after so many failures in a row with this HTTP status, from 1."""


def doubling(first: float, longest: float, failures: int) -> float:
    return min(first * 2.0 ** min(failures - 1, 30), longest)
