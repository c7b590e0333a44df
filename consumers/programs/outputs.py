"""Opens what a labeller writes to: `--to` and `--review`."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import CommandError
from ..settings.groups import Labelling
from ..streams.addresses import Address, parse_address
from ..streams.bookmark import Bookmark
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import WriteOptions
from ..streams.protocols import Sink
from ..streams.routing import PLACEHOLDER, Router, Template
from .positions import without_repeats


class Sinks(NamedTuple):
    labels: Sink | Router
    first: Sink  # says whether the labels form a table, and holds their transaction
    review: Sink | None


def destination(settings: Labelling) -> Address | Template:
    return Template(settings.to) if PLACEHOLDER in settings.to else parse_address(settings.to)


def topic_of(to: Address | Template) -> TopicAddress | None:
    """A template's keeps {label} in its name."""
    address = to.sample if isinstance(to, Template) else to
    if not isinstance(address, TopicAddress):
        return None
    if isinstance(to, Template):
        return replace(address, name=to.text.rstrip("/").rpartition("/")[2])
    return address


def open_sinks(
    settings: Labelling,
    streams: OpenStreams,
    in_use: Sequence[Address],
    append: bool,
    cursors: Bookmark | None,
) -> Sinks:
    """No label's sink may be among `in_use`. `cursors` is where live sources keep their place."""
    to, review = destination(settings), None
    options = WriteOptions(
        append,
        settings.output_format,
        keep_order=True,
        keep_key=bool(settings.enrich),
        transactional=settings.exactly_once,
    )

    def open_labels(address: Address) -> Sink:
        return without_repeats(streams.sink(address, options), address, cursors, settings.enrich)

    if settings.review:
        if PLACEHOLDER in settings.review:
            raise CommandError(f"{PLACEHOLDER} works in --to. Posts for --review have no label.")
        address = parse_address(settings.review)
        review = without_repeats(streams.sink(address, WriteOptions(append)), address, cursors)
    if not isinstance(to, Template):
        sink = open_labels(to)
        return Sinks(sink, sink, review)
    if topic := topic_of(to):
        first = streams.sink(topic, options)
        return Sinks(Router(to, _sibling_opener(streams, first), in_use), first, review)

    def open_file(address: Address) -> Sink:
        Path(str(address)).parent.mkdir(parents=True, exist_ok=True)
        return open_labels(address)

    # It is never written to: it only shows whether files of this name can be, and in what format.
    first = streams.sink(parse_address(str(to.folder / Path(to.text).name)), options)
    return Sinks(Router(to, open_file, in_use), first, review)


def _sibling_opener(streams: OpenStreams, first: Sink) -> Callable[[Address], Sink]:
    """All topics share one producer, and so one transaction."""
    from ..streams.kafka.sink import TopicSink

    def open_topic(address: Address) -> Sink:
        assert isinstance(first, TopicSink)
        assert isinstance(address, TopicAddress)
        return streams.enter_context(closing(first.sibling(address)))

    return open_topic
