"""A file or pipe as a source. A file's position is a count of lines and their checksum."""

import logging
import time
from pathlib import Path

from ...errors import CommandError
from ...health import Health
from ..options import ReadOptions
from ..protocols import Backlog, Positions
from ..records import Batch
from .position import FilePosition
from .reader import FileReader
from .resuming import resume
from .rotation import PathWatch, rotated_name

log = logging.getLogger("stream_nb")

_POLL = 0.01  # seconds between looks at a followed file
_OVERTIME = 0.5  # seconds past its timeout for which a read goes on while lines keep coming


class FileSource:
    def __init__(self, address: str, options: ReadOptions, health: Health | None = None) -> None:
        self._address, self._options, self._path = address, options, Path(address)
        self._follow, health = options.streaming.follow, health or Health()
        # A followed link is known by its own name, as it may be pointed at the next file.
        self._key = str(self._path.absolute() if self._follow else self._path.resolve())
        self._reader = FileReader(address, options, self._follow)
        file = self._reader.file
        self.name, self.endless, self.caught_up = file.name, file.follow, False
        self._resumable = file.regular and address != "-"
        self._clock, self._watch = health.clock, PathWatch(self._path, self.name, health)
        self._position: FilePosition | None = None
        self._committed: FilePosition | None = None
        self._others: dict[str, FilePosition] = {}  # stored under other names
        self._started = False  # the format is known, and what was read before is passed over
        self._rewritten = False

    def seek(self, positions: Positions) -> bool:
        if bookmark := self._options.bookmark:
            # A file that is still there is another of the labeller's, not this one's old name.
            stored = bookmark.load(FilePosition, required=self._key).items()
            positions = {k: p for k, p in stored if k == self._key or not Path(k).exists()}
        if self._resumable:
            files = {key: p for key, p in positions.items() if isinstance(p, FilePosition)}
            self._position = files.pop(self._key, None)
            self._others = files
            self._reopen()
        self.caught_up = False
        return self._position is not None

    def read(self, timeout: float) -> Batch:
        deadline = self._clock() + timeout
        while True:
            batch = self._next_batch(max(deadline - self._clock(), 0))
            if batch.records:
                batch.rewritten, self._rewritten = self._rewritten, False
                return batch
            reader = self._reader
            awaits_more = reader.file.follow and reader.lines.drained
            if reader.at_end and self._reads_rotated_file:
                self._open(self._address)
            elif awaits_more and self._resumable and self._watch.is_replaced(reader.file.inode):
                self._reopen()
            elif reader.at_end or awaits_more:
                self.caught_up = True
                if not self.endless or self._clock() >= deadline:
                    return batch
                time.sleep(_POLL)
            elif reader.lines.drained or self._clock() >= deadline + _OVERTIME:
                return batch

    def positions(self) -> Positions:
        return {self._key: self._position} if self._position else {}

    def commit(self) -> None:
        if self._options.bookmark and self._position != self._committed:
            self._options.bookmark.save(self.positions())
            self._committed = self._position

    @property
    def backlog(self) -> Backlog | None:
        try:
            extent = self._reader.file.extent()
            return extent and Backlog(*extent, "bytes")
        except (OSError, ValueError):  # another thread has just closed it
            return None

    def close(self) -> None:
        self._watch.close()
        self._reader.close()

    @property
    def _reads_rotated_file(self) -> bool:
        return self._reader.file.path != self._address

    def _open(self, path: str) -> None:
        reader = FileReader(path, self._options, self._follow and path == self._address)
        self._reader.close()
        self._reader, self._started, self._rewritten = reader, False, False

    def _reopen(self) -> None:
        """If the file was rotated, first finish it under its new name."""
        rotated = self._position and rotated_name(self._path, self._position.inode)
        self._open(rotated or self._address)

    def _next_batch(self, timeout: float) -> Batch:
        if self._resumable and self._reader.file.overwritten():
            self._reopen()
        if not self._started and self._reads_rotated_file and not self._resume_rotated_file():
            self._open(self._address)
        if not self._started:
            if not self._reader.recognise(timeout):
                return Batch()
            self._resume()
        self._reader.recognise(0)  # in case it was emptied just as it was opened again
        batch = self._reader.read(timeout)
        if self._resumable and self._reader.lines.taken:
            self._position = self._reader.lines.position
        return batch

    def _resume_rotated_file(self) -> bool:
        """False if the file is another, which was given the inode of ours once that was deleted."""
        try:
            if self._reader.recognise(0):
                self._reader, position, _ = resume(self._reader, self._position, {})
                self._started = position is not None
        except CommandError:
            return False
        return self._started

    def _resume(self) -> None:
        own = self._position
        self._reader, self._position, self._rewritten = resume(self._reader, own, self._others)
        self._started = True
        if own and not self._position:
            log.warning("%s was rotated or rewritten, so it is read from its start.", self.name)
        elif self._position and self._position != own:
            log.info("%s was read before under another name, so only new rows count.", self.name)
        if not self._position and (layout := self._reader.layout):
            log.info("In %s, %s.", self.name, layout.description, extra={"kind": self._key})
