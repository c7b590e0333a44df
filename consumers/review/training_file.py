"""Reads a training file beside its trainer, to learn which texts it holds."""

import logging
from collections.abc import Iterator

from ..errors import CommandError
from ..events.classes import Classes
from ..events.parser import Parser
from ..events.shapes import Example
from ..model.learner import Learner
from ..settings.groups import Rules, Streaming
from ..streams.files.address import FileAddress
from ..streams.opening import OpenStreams
from ..streams.options import ReadOptions
from ..streams.protocols import Source

log = logging.getLogger("stream_nb")


class TrainingFile:
    def __init__(self, address: FileAddress, streams: OpenStreams) -> None:
        self._address, self._streams = address, streams
        self._source: Source | None = None

    def read_new(self, learner: Learner) -> Iterator[Example]:
        """The events since the last call. What is wrong with the file, its trainer reports."""
        reading = learner.checkpoint.reading
        parser = Parser(reading, Classes(Rules(max_classes=10**6)))
        try:
            if self._source is None:
                options = ReadOptions(reading, Streaming(follow=True), labelled=True)
                self._source = self._streams.source(self._address, options)
            while (batch := self._source.read(0)).records:
                yield from parser.parse(batch).events.examples()
        except (CommandError, OSError) as error:
            log.debug("The review queue cannot read %s: %s", self._address, error)
