"""Opens the archive of `label` and `run`, with its spikes, notifications and verdicts."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..daemons.process import Process
from ..errors import CommandError
from ..settings.groups import Archiving, Labelling, Monitoring, Reading, Scaling, Serving
from ..settings.loading import Configuration
from ..streams.addresses import Address, parse_address
from ..streams.files.address import FileAddress
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams

if TYPE_CHECKING:
    from ..archive.monitor import Monitor

log = logging.getLogger("stream_nb")


@contextmanager
def archiving(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    training: Address | None,
    live: bool = True,
) -> Iterator["Monitor | None"]:
    """None if nothing needs an archive. `live` says whether the posts may come without end."""
    path, settings = config.get(Archiving).archive, config.get(Monitoring)
    _check(config, training)
    if not (path or settings.notify or config.get(Serving).http):
        yield None
        return
    with closing(_open_monitor(config, process)) as monitor, ExitStack() as stack:
        if settings.verdicts and training and monitor.archive.path:
            from .verdicts import following_verdicts

            verdicts = parse_address(settings.verdicts)
            stack.enter_context(
                following_verdicts(config, process, streams, monitor, verdicts, training, live)
            )
        elif settings.verdicts:
            log.warning("%s is left unread until the archive can be opened.", settings.verdicts)
        yield monitor


def _open_monitor(config: Configuration, process: Process) -> "Monitor":
    from ..archive import Archive, ArchiveError, Limits
    from ..archive.monitor import Monitor
    from ..archive.notifier import Receiver
    from ..archive.shapes import DAY

    path, settings = config.get(Archiving).archive, config.get(Monitoring)
    receiver = Receiver(settings.notify) if settings.notify else None
    days = settings.keep_posts / DAY, settings.keep_counts / DAY
    limits, trouble = Limits(*days, settings.archive_size * 10**6), None
    try:
        archive = Archive.open(Path(path), limits) if path else Archive.in_memory()
    except ArchiveError as error:
        if error.is_mistake:
            raise
        log.warning("%s Labelling goes on without it.", error)
        archive, trouble = Archive.in_memory(), str(error)
    monitor = Monitor(archive, process.health, receiver)
    monitor.counters.trouble, monitor.counters.failures = trouble, int(bool(trouble))
    monitor.start()
    return monitor


def _check(config: Configuration, training: Address | None) -> None:
    path, settings = config.get(Archiving).archive, config.get(Monitoring)
    if settings.verdicts and not (path and training):
        raise CommandError(
            "--verdicts looks up each post's text in --archive FILE, and writes the result to "
            "--training. Name both."
        )
    if settings.verdicts and training:
        verdicts = parse_address(settings.verdicts)
        if not isinstance(verdicts, FileAddress | TopicAddress):
            raise CommandError("--verdicts is a file, - or a topic.")
        if verdicts.identity == training.identity:
            raise CommandError(f"{training} cannot be both --verdicts and --training.")
    if settings.notify and not path and config.get(Scaling).workers > 1:
        raise CommandError("With --workers, --notify needs --archive FILE, or each would notify.")
    if not path:
        return
    if path == "-" or "://" in path:
        raise CommandError("--archive is a file on this machine, as in --archive posts.db.")
    labelling = config.get(Labelling)
    others = labelling.to, labelling.review, labelling.training, config.get(Reading).dead_letter
    if Path(path).resolve() in [Path(other).resolve() for other in others if other]:
        raise CommandError(f"{path} is named twice. The archive needs a file of its own.")
