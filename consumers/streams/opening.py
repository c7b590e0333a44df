"""Opens a command's sources and sinks, keeps them apart, and closes them all."""

from collections.abc import Hashable
from contextlib import ExitStack, closing

from ..errors import CommandError
from .addresses import Address
from .options import Network, ReadOptions, WriteOptions
from .protocols import Sink, Source


class OpenStreams(ExitStack):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self._inputs: set[Hashable] = set()

    def source(self, address: Address, options: ReadOptions) -> Source:
        self.reserve(address)
        return self.enter_context(closing(address.source(options, self.network)))

    def sink(self, address: Address, options: WriteOptions) -> Sink:
        if address.identity in self._inputs:
            raise CommandError(f"{address} is both input and output; write somewhere else.")
        return self.enter_context(closing(address.sink(options, self.network)))

    def reserve(self, address: Address) -> None:
        """Note that an address is input, so that no sink can overwrite it."""
        if address.identity is not None:
            self._inputs.add(address.identity)
