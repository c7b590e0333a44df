"""Opens a command's sources and sinks, keeps them apart, and closes them all."""

import os
import stat
from collections.abc import Hashable
from contextlib import ExitStack, closing

from ..errors import CommandError
from .addresses import Address
from .files.address import FileAddress
from .options import Network, ReadOptions, WriteOptions
from .protocols import Sink, Source


class OpenStreams(ExitStack):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self._inputs: set[Hashable] = set()
        self._appended: dict[
            Hashable, bool
        ] = {}  # of each output file: whether it is only added to

    def source(self, address: Address, options: ReadOptions) -> Source:
        self.reserve(address)
        return self.enter_context(closing(address.source(options, self.network)))

    def sink(self, address: Address, options: WriteOptions) -> Sink:
        stream = _stream_of(address, descriptor=1)
        if stream in self._inputs:
            raise CommandError(f"{address} is both input and output; write somewhere else.")
        if stream and isinstance(address, FileAddress):
            appends = options.append or not address.replayable
            if stream in self._appended and not (appends and self._appended[stream]):
                raise CommandError(
                    f"{address} is named for two outputs, which would overwrite each other. "
                    "Give each a file of its own."
                )
            self._appended[stream] = appends
        return self.enter_context(closing(address.sink(options, self.network)))

    def reserve(self, *addresses: Address) -> None:
        """Note that these are input, so that no sink can overwrite them."""
        self._inputs.update(filter(None, (_stream_of(each, descriptor=0) for each in addresses)))


def _stream_of(address: Address, descriptor: int) -> Hashable | None:
    """Also sees through hard links, and through a shell's < and >. None for a pipe or device."""
    if not isinstance(address, FileAddress):
        return address.identity
    try:
        details = os.stat(address.identity or descriptor)
    except OSError:  # not there yet
        return address.identity
    return (details.st_dev, details.st_ino) if stat.S_ISREG(details.st_mode) else None
