"""`train`."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from msgspec import structs

from ..daemons.process import Process
from ..daemons.snapshot_writer import SnapshotWriter
from ..daemons.trainer import Trainer
from ..errors import REASONS, CommandError
from ..events.reader import EventReader
from ..model.identity import Lineage
from ..model.resume import newest_of, resume, rules_for
from ..model.store import FolderWriter
from ..settings.groups import Method, Reading, Streaming, Training
from ..settings.loading import Configuration
from ..streams.addresses import Address, parse_address
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions
from ..streams.protocols import BATCH_SIZE
from .inputs import (
    open_dead_letters,
    open_snapshot_topic,
    open_streams,
    reader_of,
    require_files,
    source_key,
)
from .serving import serving

DEAD_LETTERS = "rejected.jsonl"  # in the model's folder, unless --dead-letter says otherwise


def train(
    config: Configuration, process: Process, addresses: list[Address], model: str, forget: bool
) -> Trainer:
    streaming = config.get(Streaming)
    if any(address.is_endless(streaming) for address in addresses[:-1]):
        raise CommandError("Sources are read in turn, so only the last can be followed.")
    require_files(addresses)  # before a folder is made for the model
    with open_streams(config, process) as streams:
        trainer = open_trainer(config, process, streams, model, addresses, forget)
        with serving(config, process, None if forget else addresses[-1], []):
            for address in addresses:
                with open_streams(config, process) as own:
                    own.reserve(*addresses)
                    trainer.run(open_training(config, process, own, trainer, address, forget))
                if process.stop.is_set():
                    break
    _require_whole_changes(process)
    return trainer


def _require_whole_changes(process: Process) -> None:
    """Other rejections only leave an example out. These leave one in that should be gone."""
    rejected = process.counters.reading["training"].rejected
    for reason in ("no_old_text", "truncated"):
        if rejected[reason] and not process.stop.is_set():
            raise CommandError(
                f"{rejected[reason]:,} changes could not be followed, so the model that was saved "
                f"still counts rows that the table has lost. {REASONS[reason]}"
            )


def open_trainer(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    model: str,
    sources: Sequence[Address] = (),
    forget: bool = False,
) -> Trainer:
    """Lock the folder, and go on from its newest snapshot or a published one that is ahead."""
    settings, counters = config.get(Training), process.counters
    folder = streams.enter_context(closing(FolderWriter(model, None if forget else settings)))
    topic = publisher = None
    if settings.publish:
        topic = open_snapshot_topic(streams, parse_address(settings.publish))
    lineage = Lineage.of(config, list(map(source_key, sources)))
    snapshot = newest_of(folder, topic, lineage)
    if topic:
        from ..streams.kafka.snapshots import Publisher

        publisher = streams.enter_context(closing(Publisher(topic, counters.snapshots)))
    learner, changed = resume(snapshot, config.get(Method), rules_for(snapshot, config, forget))
    learner.checkpoint.identity = learner.checkpoint.identity or lineage.new_identity()
    if publisher and snapshot and snapshot.stream:
        publisher.offer(snapshot)
    process.model.learner = learner
    counters.snapshots.written_at = learner.checkpoint.written or None
    snapshots = SnapshotWriter(folder, settings, counters.snapshots, publisher)
    if changed:
        snapshots.note_change()
    return Trainer(process.model, snapshots, process.stop, counters.training, settings.accept_gaps)


def open_training(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    trainer: Trainer,
    address: Address,
    forget: bool = False,
) -> EventReader:
    """The training events that the trainer's model has not had yet."""
    settings, streaming, lag_group = config.get(Training), config.get(Streaming), None
    if isinstance(address, TopicAddress) and not forget:
        lag_group = streaming.group or f"stream-nb-train.{address.name}"
    options = ReadOptions(
        config.get(Reading),
        streaming,
        labelled=None if forget else True,
        batch_size=min(BATCH_SIZE, settings.snapshot_events),
        accept_gaps=settings.accept_gaps,
        partitions=settings.partitions,
        lag_group=lag_group,
    )
    source, folder = streams.source(address, options), Path(trainer.snapshots.folder.path)
    dead_letters = open_dead_letters(config, streams, folder / DEAD_LETTERS)
    checkpoint, reading = (
        trainer.learner.checkpoint,
        structs.replace(options.reading, dead_letter=None),
    )
    if not forget:  # its flags describe the file to forget, not the stream that labellers follow
        checkpoint.reading = checkpoint.readings[source_key(address)] = reading
    parser = trainer.learner.parser(forget, reading)
    reader = reader_of(config, process, "training", source, parser, dead_letters)
    reader.seek({} if forget else checkpoint.positions)
    return reader
