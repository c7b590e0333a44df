"""Events that have only an id, on their way to the training stream: `--verdicts` and `feed`."""

import dataclasses
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from ..archive import Archive, ArchiveError
from ..archive.monitor import Monitor
from ..archive.training_sink import TrainingSink
from ..archive.verdicts import Verdict, VerdictReader
from ..daemons.process import Process
from ..daemons.threads import alongside
from ..errors import CommandError
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.shapes import Example
from ..settings.groups import Archiving, Reading, Rules, Scaling, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.files.position import FilePosition
from ..streams.files.replacing import replace_file
from ..streams.kafka.address import TopicAddress
from ..streams.kafka.position import TopicPosition
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions
from ..streams.protocols import Positions, Sink, Source
from .inputs import open_dead_letters, reader_of

log = logging.getLogger("stream_nb")


class Journal(Struct):
    """What a restart needs. It is replaced whole, after the training events are safe."""

    positions: dict[str, Any] = {}
    waiting: list[Verdict] = []


@contextmanager
def following_verdicts(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    monitor: Monitor,
    verdicts: Address,
    training: Address,
    live: bool,
) -> Iterator[None]:
    feeder = _VerdictFeeder(config, process, streams, monitor, verdicts, training, live)
    with closing(feeder):
        with alongside(feeder.run, "verdicts", process.stop, process.health):
            yield
        monitor.recorder.flush()
        feeder.finish()


@contextmanager
def joining(
    config: Configuration, process: Process, source: Source, parser: Parser, dead: Sink | None
) -> Iterator[VerdictReader]:
    """For `feed --archive`: a reader that looks up the text of events that have only an id."""
    with closing(Archive.open(Path(str(config.get(Archiving).archive)), create=False)) as archive:
        reader = _reader(config, process, "training", archive, source, parser, dead)
        yield reader
        reader.give_up()  # after a stop, as `feed` keeps no place to go on from


def _reader(
    config: Configuration,
    process: Process,
    stream: str,
    archive: Archive,
    source: Source,
    parser: Parser,
    dead: Sink | None,
) -> VerdictReader:
    parser = dataclasses.replace(parser, optional_text=True)
    plain = reader_of(config, process, stream, source, parser, dead)  # adds the schema registry
    counters = process.counters.reading[stream]
    return VerdictReader(archive, source, plain.parser, process.health, counters, dead)


class _VerdictFeeder:
    """Of several processes that share the archive, the one that holds the lock does the work."""

    def __init__(
        self,
        config: Configuration,
        process: Process,
        streams: OpenStreams,
        monitor: Monitor,
        verdicts: Address,
        training: Address,
        live: bool,
    ) -> None:
        self._process, self._monitor = process, monitor
        self._alone = config.get(Scaling).workers == 1
        self._kind: type[TopicPosition | FilePosition] = (
            TopicPosition if isinstance(verdicts, TopicAddress) else FilePosition
        )
        archive = monitor.archive.path
        names = "\n".join(_name_of(each) for each in (verdicts, training))
        digest = hashlib.sha256(os.fsencode(names)).hexdigest()[:8]
        self._path = Path(f"{archive}.verdicts-{digest}.json")
        self._lock = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        self._saved = b""

        # The field flags describe the posts. Verdicts have the usual names.
        reading = Reading(max_rejected=1)
        streaming = Streaming(follow=live, until_end=not live)
        options = ReadOptions(reading, streaming, None, accept_gaps=True, optional_text=True)
        source = streams.source(verdicts, options)
        parser = Parser(reading, Classes(Rules()), optional_labels=True)
        dead = open_dead_letters(config, streams, Path(f"{archive}.rejected.jsonl"))
        self._reader = _reader(config, process, "verdicts", monitor.archive, source, parser, dead)
        self._reader.waits_at_end = True
        self._reader.waits_from = monitor.archive.clock()  # the time while stopped does not count
        self._sink = TrainingSink(training, streams.network)

    def run(self) -> None:
        process, busy = self._process, False
        while not process.stop.wait(0 if busy else 0.1):
            process.health.beat()
            busy = self._holds_lock() and self._step()

    def finish(self) -> None:
        """If the posts have ended, no verdict has anything left to wait for."""
        sources = self._process.health.sources.get("posts", [])
        ended = all(source.caught_up and not source.endless for source in sources)
        if not self._holds_lock():
            return
        self._reader.waits_at_end = not (ended and self._alone)
        while ended and not self._reader.source.caught_up:
            self._step()
        self._reader.next_join_at = 0
        self._step()

    def close(self) -> None:
        self._sink.close()
        self._lock.release()

    def _holds_lock(self) -> bool:
        """Also waits for the model, which knows how the training stream names its fields."""
        if self._process.model.learner and not self._lock.is_locked:
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                return False
            self._resume()
        return self._lock.is_locked

    def _resume(self) -> None:
        try:
            self._saved = self._path.read_bytes() if self._path.exists() else b"{}"
            journal = msgspec.json.decode(self._saved, type=Journal)
            positions: Positions = {
                key: msgspec.convert(at, self._kind, str_keys=True)
                for key, at in journal.positions.items()
            }
        except ValueError:
            raise CommandError(
                f"{self._path} is damaged. Delete it to read the verdicts from their start."
            ) from None
        self._reader.waiting = journal.waiting
        self._reader.seek(positions)

    def _step(self) -> bool:
        reader = self._reader
        sources = self._process.health.sources.get("posts", [])
        behind = any(not source.caught_up and source.backlog for source in sources)
        if behind or self._monitor.counters.trouble:  # the post may be on its way
            reader.waits_from = self._monitor.archive.clock()
        waited = len(reader.waiting)
        try:
            events = reader.read(0.1)
        except ArchiveError as error:
            log.warning("%s The verdicts wait.", error)
            time.sleep(1)
            return False
        if examples := events.examples():
            self._write(examples)
        if events.batch.records or len(reader.waiting) != waited:
            self._save()
        return bool(events.batch.records)

    def _write(self, examples: list[Example]) -> None:
        learner = self._process.model.learner
        assert learner
        refused = self._sink.write(examples, learner.checkpoint.reading)
        self._reader.reject([(Verdict(each, {}, 0), "not_written", why) for each, why in refused])
        unwritten = {id(each) for each, _ in refused}
        written = [each for each in examples if id(each) not in unwritten]
        self._monitor.counters.verdicts["joined"] += len(written)
        given = [(str(e.id), e.text, None if e.forget else str(e.label)) for e in written]
        try:
            self._monitor.archive.note_labels(given)  # so that the review queue leaves them out
        except ArchiveError as error:
            log.warning("%s Labelling goes on.", error)

    def _save(self) -> None:
        content = msgspec.json.encode(
            Journal(self._reader.source.positions(), self._reader.waiting)
        )
        if content != self._saved:
            replace_file(self._path, [content])
            self._saved = content


def _name_of(address: Address) -> str:
    """The same after a move to other brokers."""
    return address.name if isinstance(address, TopicAddress) else str(address.identity)
