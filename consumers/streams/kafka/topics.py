"""Creates topics with the settings that their role needs."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from ...errors import CommandError
from . import acls
from .address import TopicAddress
from .clients.protocols import Admin
from .cluster import Cluster
from .monitor import Monitor

T = TypeVar("T")

_KEEP = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_CONFIGS = {
    "stream": {"cleanup.policy": "delete"},
    # Compaction would merge examples that share an id, and a replay would then differ.
    "training": _KEEP,
    # Compaction would let a stale trainer's chunks replace newer ones. Trimming frees whole
    # segments, so they are small.
    "snapshots": _KEEP | {"segment.bytes": str(128 * 2**20)},
}
_USUAL = {
    "training": "training",
    "tweets": "stream",
    "labelled": "stream",
    "review": "stream",
    "dead-letters": "stream",
    "snapshots": "snapshots",
}


def plan(addresses: list[str], prefix: str, role: str | None) -> list[tuple[TopicAddress, str]]:
    """Each topic with its role. A bare cluster address stands for the usual topics."""
    if role not in (None, *_CONFIGS):
        raise CommandError(f"--role: choose from {', '.join(_CONFIGS)}.")
    wanted = []
    for address in addresses:
        address = address.rstrip("/") if "://" in address else f"kafka://{address}"
        if address.count("/") > 2:
            guess = next(
                (r for r in ("training", "snapshots") if r in address.split("/")[-1]), "stream"
            )
            wanted.append((address, role or guess))
        else:
            wanted += [(f"{address}/{prefix}{name}", its_role) for name, its_role in _USUAL.items()]
    return [(TopicAddress.parse(address), its_role) for address, its_role in wanted]


def create(cluster: Cluster, topic: TopicAddress, role: str, partitions: int, replicas: int) -> str:
    """Create a topic unless it exists, and say what is there now."""
    grant = acls.on_topic("CREATE and DESCRIBE", topic.name)
    with closing(Monitor(cluster)) as monitor, acls.needing(topic=grant, cluster=grant):

        def ask(request: Callable[[Admin], T]) -> T:
            return cluster.connect(lambda: monitor.ask(request))

        if info := ask(lambda admin: admin.describe(topic.name)):
            return f"exists, with {_partitions(len(info.partitions))}; left as it is"
        count = 1 if role == "snapshots" else partitions
        ask(lambda admin: admin.create(topic.name, count, replicas, _CONFIGS[role]))
        monitor.watch(topic, "DESCRIBE")  # waits until it is served
    return f"created, with {_partitions(count)}" + ("" if role == "stream" else ", kept for ever")


def _partitions(count: int) -> str:
    return "1 partition" if count == 1 else f"{count} partitions"
