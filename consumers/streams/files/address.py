"""A path, or `-` for standard input or output."""

from dataclasses import dataclass
from pathlib import Path

from ...errors import CommandError
from ...settings.groups import Streaming
from ..options import Network, ReadOptions, WriteOptions
from ..protocols import Sink, Source
from .sink import FileSink
from .source import FileSource


@dataclass(frozen=True)
class FileAddress:
    path: str

    def __str__(self) -> str:
        return self.path

    @property
    def identity(self) -> Path | None:
        return Path(self.path).resolve() if self.replayable else None

    @property
    def replayable(self) -> bool:
        return self.path != "-"

    def is_endless(self, streaming: Streaming) -> bool:
        return streaming.follow

    def source(self, options: ReadOptions, network: Network) -> Source:
        if options.partitions:
            raise CommandError(f"--partitions applies to a topic, and {self} is a file.")
        return FileSource(self.path, options, network.health)

    def sink(self, options: WriteOptions, network: Network) -> Sink:
        return FileSink(self.path, options)
