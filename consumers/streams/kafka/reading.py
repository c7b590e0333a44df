"""What the readers of a topic share."""

import logging
import time
from collections.abc import Collection

from ...errors import CommandError
from ..records import Batch
from . import acls
from .address import TopicAddress
from .clients.errors import Refused, Unavailable
from .clients.protocols import Admin, Consumer, Offsets, Polled
from .monitor import WatchedTopic
from .view import View, hidden_messages

log = logging.getLogger("stream_nb")


def poll(consumer: Consumer, topic: TopicAddress, timeout: float, most: int) -> Polled | None:
    """None during an outage, which the monitor reports."""
    try:
        with acls.needing(topic=acls.on_topic("READ", topic.name)):
            return consumer.poll(timeout, most)
    except Unavailable:
        time.sleep(timeout)
        return None
    except Refused as error:
        raise CommandError(f"Cannot read {topic}: {error}") from None


def batch_of(polled: Polled | None, form: str) -> Batch:
    if polled is None:
        return Batch()
    return Batch(
        polled.values,
        place=lambda index: {"partition": polled.partitions[index], "offset": polled.offset(index)},
        stamp=polled.timestamp,
        key=polled.key,
        headers=polled.headers,
        partitions=polled.partitions,
        syntax="json" if form == "jsonl" else form,
    )


class Goal:
    """The ends that a reader must reach in order to have caught up."""

    def __init__(self, view: View, partitions: Collection[int], endless: bool) -> None:
        """An endless reader does not wait for a partition that has no leader."""
        self.ends = {p: view.ends[p] for p in partitions if p not in view.leaderless}
        self._awaited = set() if endless else set(partitions) - self.ends.keys()

    def update(self, view: View) -> None:
        """Take in the end of a partition that has a leader again."""
        for partition in self._awaited - set(view.leaderless):
            self.ends[partition] = view.ends.get(partition, 0)
            self._awaited.remove(partition)

    def lower_to(self, view: View) -> None:
        """After the topic was truncated or recreated."""
        self.ends = {p: min(end, view.ends.get(p, 0)) for p, end in self.ends.items()}

    def is_reached_by(self, offsets: Offsets) -> bool:
        return not self._awaited and all(offsets.get(p, 0) >= end for p, end in self.ends.items())

    def report_hidden_messages(self, topic: WatchedTopic, admin: Admin) -> None:
        """For a reader that stops here: say if an open transaction made this end too early."""
        hidden = hidden_messages(topic.address, admin, topic.view)
        view = topic.look(admin)  # a message that has just come would have moved the end
        for partition, count in hidden.items():
            if view.ends.get(partition) == self.ends.get(partition, -1):
                log.warning(
                    "%s messages of %s, partition %d, were not read: they come after a transaction "
                    "that is still open or hanging, at offset %d.",
                    f"{count:,}", topic.address, partition, self.ends[partition],
                )  # fmt: skip
