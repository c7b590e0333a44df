"""Opens a labeller for each source of posts, all with the same outputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..daemons.delivery import AtLeastOnce, Delivery, ExactlyOnce
from ..daemons.labeller import Labeller
from ..daemons.outputs import Observer, Outputs, Recorder
from ..daemons.process import Process
from ..daemons.turns import take_turns
from ..errors import CommandError
from ..events.parser import Parser
from ..settings.groups import Archiving, Labelling, Reading, Selection, Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address, parse_address
from ..streams.files.address import FileAddress
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions
from ..streams.protocols import Source, TransactionalSink, TransactionalSource
from ..streams.routing import PLACEHOLDER, Router
from .inputs import open_dead_letters, reader_of, require_files
from .outputs import destination, open_sinks, topic_of
from .positions import any_live, bookmark_beside, live_bookmark


class Labellers:
    """Mistakes in the addresses show when it is made, before any output is touched."""

    def __init__(
        self,
        config: Configuration,
        process: Process,
        streams: OpenStreams,
        posts: Sequence[Address],
        observers: list[Observer],
        recorders: Sequence[Recorder] = (),
    ) -> None:
        self._config, self._process, self._streams = config, process, streams
        self._settings = settings = config.get(Labelling)
        self._several, self._timed = len(posts) > 1, bool(recorders)
        streaming, to = config.get(Streaming), destination(settings)
        self._topic = topic_of(to)
        _check(posts, self._topic, settings, streaming)
        for address in posts:
            streams.reserve(address)
        if settings.training:
            streams.reserve(parse_address(settings.training))

        # Sources that go on where they stopped need the earlier output kept.
        live = any_live(posts)
        from_topic = any(isinstance(address, TopicAddress) for address in posts)
        self._append = live or from_topic or streaming.follow
        if live:
            self._bookmark = live_bookmark(to, config.get(Archiving).archive)
        else:
            self._bookmark = bookmark_beside(to) if self._append else None

        # Of files that end, only one is open at a time, so there may be thousands.
        files = [a for a in posts if isinstance(a, FileAddress) and not a.is_endless(streaming)]
        at_once = [address for address in posts if address not in files]
        sources = [self._open_source(address) for address in (*at_once, *files[:1])]
        others = settings.training, settings.review, config.get(Reading).dead_letter
        in_use = [*posts, *(parse_address(other) for other in others if other)]
        cursors = self._bookmark if live else None
        sinks = open_sinks(settings, streams, in_use, self._append, cursors)
        self._transaction = sinks.first
        self._outputs = Outputs(
            sinks.labels, sinks.first.tabular, settings.enrich, sinks.review, observers, recorders
        )
        self._dead_letters = open_dead_letters(config, streams)
        self.open = [self._labeller(*opened) for opened in sources]
        self._streaming, self._later_files = len(at_once), files[1:]

    def run(self) -> None:
        model, stop = self._process.model, self._process.stop
        while not (model.caught_up or stop.wait(0.005)):
            self._process.health.beat()
        if stop.is_set():
            return
        if isinstance(self._outputs.labels, Router) and model.learner and not self._append:
            self._outputs.labels.open_existing(model.learner.model.class_counts)
        take_turns(self.open[: self._streaming], self._files(), stop)

    def _files(self) -> Iterator[Labeller]:
        yield from self.open[self._streaming :]
        for address in self._later_files:
            yield self._labeller(*self._open_source(address))

    def _open_source(self, address: Address) -> tuple[Source, Callable[[], None]]:
        """With the function that closes it before the command ends."""
        own = self._streams.enter_context(OpenStreams(self._streams.network))
        return own.source(address, self._read_options(address)), own.close

    def _labeller(self, source: Source, close_source: Callable[[], None]) -> Labeller:
        process, settings = self._process, self._settings
        delivery: Delivery = AtLeastOnce(source)
        if settings.exactly_once:
            assert isinstance(source, TransactionalSource)
            assert isinstance(self._transaction, TransactionalSink)
            delivery = ExactlyOnce(source, self._transaction)
        keep_original = settings.keep_original or bool(settings.enrich)
        parser = Parser(
            self._config.get(Reading),
            keep_original=keep_original,
            post_times=self._timed,
            selection=self._config.get(Selection),
        )
        return Labeller(
            reader_of(self._config, process, "posts", source, parser, self._dead_letters),
            delivery,
            self._outputs,
            settings,
            process.model,
            process.counters.labelling,
            process.health.clock,
            close_source,
            id_prefix=f"{source.name}:" if self._several else "",
        )

    def _read_options(self, address: Address) -> ReadOptions:
        """A topic's position is kept by a consumer group, and any other's in the bookmark."""
        streaming = self._config.get(Streaming)
        options = ReadOptions(self._config.get(Reading), streaming, labelled=False)
        if not isinstance(address, TopicAddress):
            return replace(options, bookmark=self._bookmark, once=self._bookmark is None)
        # Each topic has a group of its own, so that adding a topic keeps the others' positions.
        group = f"stream-nb-label.{address.name}"
        if self._topic:
            group += "." + self._topic.name.replace(PLACEHOLDER, "_label_")
        return replace(
            options, member_of=streaming.group or group, transactional=self._settings.exactly_once
        )


def _check(
    posts: Sequence[Address], topic: TopicAddress | None, settings: Labelling, streaming: Streaming
) -> None:
    if settings.exactly_once and not (topic and all(isinstance(a, TopicAddress) for a in posts)):
        raise CommandError("--exactly-once works from a topic to a topic.")
    if streaming.until_end and any_live(posts):
        raise CommandError("A live source has no end. Leave out --until-end, and stop with Ctrl-C.")
    if settings.enrich is not None and not settings.enrich.strip():
        raise CommandError("--enrich needs the key to put the answer under, as in --enrich topic.")
    seen = set()
    for address in posts:
        if address.identity in seen:
            raise CommandError(f"{address} is named twice; its posts would be labelled twice.")
        seen.add(address.identity)
    require_files(posts[1:])  # these may be opened long after the first
