"""The order in which a labeller commits: first its output, and only then its place in the input."""

from typing import Protocol

from ..streams.protocols import Source, TransactionalSink, TransactionalSource

COMMIT_EVERY = 1.0  # seconds: after a crash, at most this much is read twice


class Delivery(Protocol):
    per_batch: bool  # whether each batch is committed by itself

    def commit(self) -> None:
        """Move past all that was read. Its output has been flushed."""

    def abort(self) -> None:
        """What was read since the last commit must be read again."""


class AtLeastOnce:
    """A crash between the flush and the commit repeats some output."""

    per_batch = False

    def __init__(self, source: Source) -> None:
        self._source = source

    def commit(self) -> None:
        self._source.commit()

    def abort(self) -> None:
        """Only transactions are aborted."""


class ExactlyOnce:
    """The source's offsets are committed inside the sink's transaction."""

    per_batch = True

    def __init__(self, source: TransactionalSource, sink: TransactionalSink) -> None:
        self._source, self._sink = source, sink

    def commit(self) -> None:
        offsets = self._source.offsets()
        if offsets.moved or self._sink.in_transaction:
            self._sink.commit(offsets)
            self._source.mark_committed()

    def abort(self) -> None:
        self._source.rewind()
