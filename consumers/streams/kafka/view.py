"""What a topic looks like now, and the faults in it that no client would report."""

import logging
from typing import NamedTuple

from ...health import Clock
from .address import TopicAddress
from .clients.errors import Unavailable
from .clients.protocols import Admin, Offsets

log = logging.getLogger("stream_nb")

# Seconds. The broker ends a dead labeller's transaction within about 20.
HANGING_AFTER = 25
_LOOK_FOR_TRANSACTIONS_EVERY = 5


class View(NamedTuple):
    """`starts` and `ends` lack a partition that has had no leader since we first looked."""

    id: str | None  # None if the topic is gone
    partitions: list[int]
    leaderless: list[int]
    starts: Offsets
    ends: Offsets  # as a reader of committed messages sees them


GONE = View(None, [], [], {}, {})


def look_at(topic: TopicAddress, admin: Admin, earlier: View) -> View:
    """A partition without a leader keeps its `earlier` bounds, and does not hold up the others."""
    info = admin.describe(topic.name)
    if info is None:
        return GONE
    served = [partition for partition in info.partitions if partition not in info.leaderless]
    if not served:
        raise Unavailable(f"no partition of {topic.name} has a leader")
    earlier = earlier if earlier.id == info.id else GONE
    starts = earlier.starts | admin.starts(topic.name, served)
    ends = earlier.ends | admin.ends(topic.name, served)
    if info.leaderless:
        log.warning(
            "%s has no leader for partition %s. That waits for one, and the others go on.",
            topic, ", ".join(map(str, info.leaderless)), extra={"kind": str(topic)},
        )  # fmt: skip
    elif earlier.leaderless:
        log.info("Each partition of %s has a leader again.", topic, extra={"kind": str(topic)})
    return View(info.id, info.partitions, info.leaderless, starts, ends)


def hidden_messages(topic: TopicAddress, admin: Admin, view: View) -> Offsets:
    """By partition, how many offsets lie beyond the end that `view` has, where there are any.

    If that end does not move, an open transaction hides them from readers of committed messages.
    """
    served = [partition for partition in view.ends if partition not in view.leaderless]
    written = admin.ends(topic.name, served, committed=False) if served else {}
    return {p: end - view.ends[p] for p, end in written.items() if end > view.ends[p]}


class TransactionWatch:
    """Warns of a transaction that stays open. To a reader it looks like a quiet topic."""

    def __init__(self, topic: TopicAddress, clock: Clock) -> None:
        self._topic, self._clock = topic, clock
        self._due = 0.0
        self._held_since: dict[tuple[int, int], float] = {}  # by partition and offset

    def check(self, admin: Admin, view: View) -> None:
        now = self._clock()
        if now < self._due:
            return
        self._due = now + _LOOK_FOR_TRANSACTIONS_EVERY
        hidden = hidden_messages(self._topic, admin, view)
        held = [(partition, view.ends[partition]) for partition in hidden]
        self._held_since = {place: self._held_since.get(place, now) for place in held}
        for (partition, offset), since in self._held_since.items():
            if now - since >= HANGING_AFTER:
                log.warning(
                    "A transaction has been open for %d s at offset %d of %s, partition %d, and "
                    "hides %s messages from readers. If it is hanging, abort it with "
                    "kafka-transactions.sh.",
                    now - since, offset, self._topic, partition, f"{hidden[partition]:,}",
                    extra={"kind": str(self._topic)},
                )  # fmt: skip
