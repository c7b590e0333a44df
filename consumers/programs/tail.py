"""The training stream as a labeller reads it: anew from each snapshot's position."""

from ..daemons.process import Process
from ..events.reader import EventReader
from ..model.learner import Learner
from ..settings.groups import Streaming
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions
from ..streams.protocols import Source
from .inputs import reader_of, source_key


class TrainingTail:
    def __init__(
        self,
        config: Configuration,
        process: Process,
        streams: OpenStreams,
        address: Address,
        follow: bool,
    ) -> None:
        self._process, self._streams, self._address = process, streams, address
        self._config = config
        self._streaming = Streaming(follow=follow)
        self._source: Source | None = None

    def open(self, learner: Learner) -> EventReader:
        checkpoint = learner.checkpoint
        checkpoint.reading = checkpoint.readings.get(source_key(self._address), checkpoint.reading)
        parser = learner.parser()
        if self._source is None:
            options = ReadOptions(parser.reading, self._streaming, True, accept_gaps=True)
            self._source = self._streams.source(self._address, options)
        reader = reader_of(self._config, self._process, "training", self._source, parser, None)
        reader.seek(learner.checkpoint.positions)
        return reader
