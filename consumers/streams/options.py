"""How to open a source or a sink. Each kind of address takes what applies to it."""

import threading
from dataclasses import dataclass

from ..health import Health
from ..settings.groups import Connection, Reading, Streaming
from .bookmark import Bookmark
from .protocols import BATCH_SIZE


@dataclass(frozen=True)
class Network:
    """What a stream on the network needs: its logins, and whom to tell while it waits."""

    settings: Connection
    stop: threading.Event
    health: Health
    group: str | None = None  # --group, for clients that need a group's name though they join none


@dataclass(frozen=True)
class ReadOptions:
    reading: Reading
    streaming: Streaming
    labelled: bool | None  # whether a table's label column is needed, ignored, or (None) optional
    batch_size: int = BATCH_SIZE
    accept_gaps: bool = False
    optional_text: bool = False  # a table may have an id column in place of its text column
    once: bool = False  # nobody will store the position, or seek to one
    bookmark: Bookmark | None = None  # where `commit` keeps the position
    # For topics:
    partitions: list[int] | None = None
    lag_group: str | None = None  # a consumer group that only mirrors the reader's position
    member_of: str | None = None  # a consumer group to join, which then keeps the position
    transactional: bool = False  # a sink's transactions commit the member's offsets


@dataclass(frozen=True)
class WriteOptions:
    # For files:
    append: bool = True
    format: str = "auto"
    rotate: bool = False
    # For topics:
    keep_order: bool = False  # write to the partition with the number of the origin's
    keep_key: bool = False  # and with the origin's key and timestamp, rather than keyed by id
    transactional: bool = False
