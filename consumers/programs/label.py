"""`label` and `run`."""

from pathlib import Path

from msgspec import structs

from ..daemons.delivery import AtLeastOnce, Delivery, ExactlyOnce
from ..daemons.follower import Follower
from ..daemons.labeller import Labeller, Observer, Outputs
from ..daemons.process import Process
from ..daemons.threads import alongside
from ..daemons.trainer import Trainer
from ..errors import CommandError
from ..events.parser import Parser
from ..settings.groups import Labelling, Reading, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address, parse_address
from ..streams.bookmark import Bookmark
from ..streams.files.address import FileAddress
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions, WriteOptions
from ..streams.protocols import TransactionalSink, TransactionalSource
from .inputs import open_dead_letters, open_snapshots, open_streams, reader_of
from .serving import serving
from .tail import TrainingTail
from .train import open_trainer, open_training


def label(config: Configuration, process: Process, posts: Address, model: str) -> None:
    training = _training_stream(config)
    if training and not training.replayable:
        raise CommandError("--training must be a file or topic: each snapshot rereads its end.")
    stop, health = process.stop, process.health
    observers: list[Observer] = []
    with open_streams(config, process) as streams:
        tail = (
            TrainingTail(process, streams, training, _is_live(config, posts)) if training else None
        )
        snapshots = open_snapshots(streams, model)
        follower = Follower(
            snapshots, tail.open if tail else None, process.model, stop, health, process.counters
        )
        labeller = open_labeller(config, process, streams, posts, observers)
        with (
            serving(config, process, training, observers),
            alongside(follower.run, "follower", stop, health),
        ):
            labeller.run()


def run(config: Configuration, process: Process, posts: Address, model: str) -> Trainer:
    training = _training_stream(config)
    if not (training and training.replayable):
        raise CommandError("Name the file or topic of training events with --training.")
    observers: list[Observer] = []
    # --group and --until-end are about the posts. Training goes on for as long as they come.
    as_trainer = config.without(Streaming).overridden(follow=_is_live(config, posts))
    with open_streams(config, process) as streams:
        trainer = open_trainer(config, process, streams, model)
        events = open_training(as_trainer, process, streams, trainer, training)
        labeller = open_labeller(config, process, streams, posts, observers)
        with (
            serving(config, process, training, observers),
            alongside(lambda: trainer.run(events), "trainer", process.stop, process.health),
        ):
            labeller.run()
    return trainer


def open_labeller(
    config: Configuration,
    process: Process,
    streams: OpenStreams,
    posts: Address,
    observers: list[Observer],
) -> Labeller:
    settings, to = config.get(Labelling), parse_address(config.get(Labelling).to)
    from_topic = isinstance(posts, TopicAddress)
    if settings.exactly_once and not (from_topic and isinstance(to, TopicAddress)):
        raise CommandError("--exactly-once works from a topic to a topic.")
    source = streams.source(posts, _read_options(config, posts, to))
    if training := _training_stream(config):
        streams.reserve(training)
    # A source that goes on where it stopped needs the earlier output kept.
    writing = WriteOptions(append=from_topic or config.get(Streaming).follow)
    sink = streams.sink(
        to,
        WriteOptions(
            writing.append,
            settings.output_format,
            keep_order=True,
            transactional=settings.exactly_once,
        ),
    )
    review = streams.sink(parse_address(settings.review), writing) if settings.review else None
    delivery: Delivery = AtLeastOnce(source)
    if settings.exactly_once:
        assert isinstance(source, TransactionalSource)
        assert isinstance(sink, TransactionalSink)
        delivery = ExactlyOnce(source, sink)
    parser = Parser(config.get(Reading), keep_original=settings.keep_original)
    return Labeller(
        reader_of(process, "posts", source, parser, open_dead_letters(config, streams)),
        Outputs(sink, review, delivery, observers),
        settings,
        process.model,
        process.stop,
        process.health,
        process.counters.labelling,
    )


def _read_options(config: Configuration, posts: Address, to: Address) -> ReadOptions:
    """A topic's position is kept by a consumer group, and a followed file's beside the output."""
    reading, streaming = config.get(Reading), config.get(Streaming)
    if isinstance(posts, TopicAddress):
        names = [
            "stream-nb-label",
            posts.name,
            *([to.name] if isinstance(to, TopicAddress) else []),
        ]
        group, exactly_once = streaming.group or ".".join(names), config.get(Labelling).exactly_once
        return ReadOptions(reading, streaming, False, member_of=group, transactional=exactly_once)
    resumes = streaming.follow and isinstance(to, FileAddress) and to.replayable
    bookmark = Bookmark(Path(f"{to}.position")) if resumes else None
    return ReadOptions(reading, streaming, False, bookmark=bookmark)


def _training_stream(config: Configuration) -> Address | None:
    training = config.get(Labelling).training
    return parse_address(training) if training else None


def _is_live(config: Configuration, posts: Address) -> bool:
    """Whether posts may come for long enough that new training events should be followed."""
    streaming = structs.replace(config.get(Streaming), until_end=False)
    return not posts.replayable or posts.is_endless(streaming)
