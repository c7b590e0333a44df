"""Puts the parts together: `train`, `label` and `run`."""

import contextlib
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import structs

from .configuration import Configuration
from .daemon import alongside
from .endpoints import Endpoints
from .errors import CommandError
from .follower import Follower
from .intake import Intake
from .labeller import Labeller
from .parser import Parser
from .resume import newest_snapshot, resume
from .settings import Connection, Labelling, Method, Reading, Rules, Serving, Streaming, Training
from .status import Status
from .store import FolderReader, FolderWriter, Snapshots
from .streams import BATCH_SIZE, Sink, Source, topic_of
from .trainer import Trainer


class Program(Endpoints):
    """One command's run. Leaving it closes every file, client and server."""

    def __init__(self, config: Configuration, status: Status) -> None:
        super().__init__(config.get(Connection), status)
        self.config, self.status = config, status
        self._dead_letters: dict[str, Sink] = {}

    def train(self, addresses: list[str], model: str, forget: bool) -> Trainer:
        streaming = self.config.get(Streaming)
        if len(addresses) > 1 and any(_is_endless(a, streaming) for a in addresses[:-1]):
            raise CommandError("Sources are read in turn, so only the last can be followed.")
        for address in addresses:  # before a folder is made for the model
            if address != "-" and not topic_of(address) and not Path(address).exists():
                raise CommandError(f"Cannot read {address}: there is no such file.")
        trainer = self.trainer(model)
        with self.serving(None if forget else addresses[-1]):
            for address in addresses:
                with Endpoints(self.config.get(Connection), self.status) as endpoints:
                    trainer.run(self.training(trainer, address, streaming, forget, endpoints))
                    trainer.finish()
                if self.status.stop.is_set():
                    break
        return trainer

    def label(self, address: str, model: str) -> None:
        training, streaming = self.config.get(Labelling).training, self.config.get(Streaming)
        if training == "-":
            raise CommandError("--training must be a file or topic: each snapshot rereads its end.")
        live = address == "-" or bool(topic_of(address)) or streaming.follow

        def tail(reading: Reading) -> Source:
            assert training
            following = Streaming(follow=live)
            return self.source(training, reading, following, labelled=True, accept_gaps=True)

        follower = Follower(self.snapshots(model), tail if training else None, self.status)
        labeller = self.labeller(address)
        with self.serving(training), alongside(follower.run, "follower", self.status):
            labeller.run()

    def run(self, address: str, model: str) -> Trainer:
        training, streaming = self.config.get(Labelling).training, self.config.get(Streaming)
        if not training or training == "-":
            raise CommandError("Name the file or topic of training events with --training.")
        live = address == "-" or bool(topic_of(address)) or streaming.follow
        trainer = self.trainer(model)
        events = self.training(trainer, training, Streaming(follow=live), False, self)
        labeller = self.labeller(address)

        def train() -> None:
            trainer.run(events)
            trainer.finish()

        with self.serving(training), alongside(train, "trainer", self.status):
            labeller.run()
        return trainer

    def snapshots(self, model: str) -> Snapshots:
        return self.snapshot_topic(model) if topic_of(model) else FolderReader(model)

    def trainer(self, model: str) -> Trainer:
        get, publisher = self.config.get, None
        settings = get(Training)
        folder = self.enter_context(closing(FolderWriter(model, settings)))
        topic = self.snapshot_topic(settings.publish) if settings.publish else None
        snapshot = newest_snapshot(folder, topic)
        if topic:
            from .kafka.snapshots import Publisher

            publisher = self.enter_context(closing(Publisher(topic)))
        learner, changed = resume(snapshot, get(Method), get(Reading), get(Rules))
        if publisher and snapshot and snapshot.stream:
            publisher.offer(snapshot)
        return Trainer(learner, folder, settings, self.status, publisher, changed)

    def training(
        self, trainer: Trainer, address: str, streaming: Streaming, forget: bool, by: Endpoints
    ) -> Intake:
        settings, reading = self.config.get(Training), self.config.get(Reading)
        topic = topic_of(address)
        source = by.source(
            address,
            reading,
            streaming,
            labelled=not forget,
            partitions=settings.partitions,
            accept_gaps=settings.accept_gaps,
            lag_group=(streaming.group or f"stream-nb-train.{topic.name}")
            if topic and not forget
            else None,
            batch_size=min(BATCH_SIZE, settings.snapshot_events),
        )
        dead = self.dead_letters(str(trainer.folder.path / "rejected.jsonl"))
        intake = Intake("training", source, trainer.learner.parser(forget), self.status, dead)
        intake.seek({} if forget else trainer.learner.progress.positions)
        return intake

    def labeller(self, address: str) -> Labeller:
        settings, reading = self.config.get(Labelling), self.config.get(Reading)
        streaming, sink = self.config.get(Streaming), None
        if settings.exactly_once and not (topic_of(address) and topic_of(settings.to)):
            raise CommandError("--exactly-once works from a topic to a topic.")
        resumed = bool(topic_of(address)) or streaming.follow  # so earlier output must stay
        if topic_of(address):
            source, sink = self.member(
                address, reading, streaming, settings.to, settings.exactly_once
            )
        else:
            to_file = streaming.follow and settings.to != "-" and not topic_of(settings.to)
            bookmark = Path(f"{settings.to}.position") if to_file else None
            source = self.source(address, reading, streaming, labelled=False, bookmark=bookmark)
        if settings.training:
            self.reserve(settings.training)
        sink = sink or self.sink(settings.to, append=resumed, form=settings.output_format)
        review = self.sink(settings.review, append=resumed) if settings.review else None
        parser = Parser(reading, keep_original=settings.keep_original)
        intake = Intake("posts", source, parser, self.status, self.dead_letters())
        return Labeller(intake, sink, review, settings, self.status)

    def intake(self, address: str, parser: Parser, labelled: bool | None) -> Intake:
        """A source read once, to its end unless it is a followed file."""
        streaming = structs.replace(self.config.get(Streaming), until_end=True)
        source = self.source(address, parser.reading, streaming, labelled=labelled)
        intake = Intake("training", source, parser, self.status, self.dead_letters())
        intake.seek({})
        return intake

    def dead_letters(self, default: str | None = None) -> Sink | None:
        address = self.config.get(Reading).dead_letter or default
        if address and address not in self._dead_letters:
            self._dead_letters[address] = self.sink(
                address, form="jsonl", rotate=address == default
            )
        return self._dead_letters[address] if address else None

    @contextlib.contextmanager
    def serving(self, training: str | None) -> Iterator[None]:
        """Serve `--http`, if it is set. Labels given there are written to `training`."""
        settings = self.config.get(Serving)
        if not settings.http:
            yield
            return
        from .web import serve

        with Endpoints(self.config.get(Connection), self.status) as endpoints:
            open_sink: Callable[[], Sink] | None = None
            if training and training != "-":
                open_sink = lambda: endpoints.sink(training)  # noqa: E731
            with serve(settings, self.config.get(Labelling), self.status, open_sink):
                yield


def _is_endless(address: str, streaming: Streaming) -> bool:
    return not streaming.until_end if topic_of(address) else streaming.follow
