"""An open file or pipe, decompressed and decoded as its bytes arrive."""

import codecs
import io
import os
import select
import stat
from functools import cached_property
from typing import cast

from ...errors import CommandError

_CHUNK = 2**20  # bytes; enough for a worthwhile batch of whole tweets
_RECENT = 256  # bytes that are compared to see whether a followed file was overwritten


class OpenFile:
    def __init__(self, path: str, encoding: str | None, follow: bool) -> None:
        self.path, self._encoding = path, encoding
        self.name = "standard input" if path == "-" else path
        self._decoder = _decoder(encoding)
        # Opened by descriptor: with no name to go by, xopen looks at the content.
        descriptor = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY)
        self.raw = os.fdopen(descriptor, "rb")
        details = os.fstat(self.raw.fileno())
        self.inode, self.regular = details.st_ino, stat.S_ISREG(details.st_mode)
        self.follow = follow and self.regular
        self.drained = False  # nothing more for now
        self.ended = False  # nothing more ever
        self._start = self._recent = b""
        self._start_unread = True

    def first_bytes(self, timeout: float) -> bytes:
        """How the file begins, as it is stored. Empty until something has been written."""
        if not self._start and self._is_ready(timeout):
            self._start = self.raw.peek(8)
            self.drained, self.ended = not self._start, not self._start and not self.follow
        return self._start

    def read(self, timeout: float) -> str:
        """The text that has arrived. A byte that is not valid text becomes a surrogate."""
        # The first bytes wait in the buffer, where a look at the pipe would not find them.
        if not (self.first_bytes(timeout) and (self._start_unread or self._is_ready(timeout))):
            return ""
        self._start_unread = False
        try:
            data = self._content.read1(_CHUNK)
        except Exception as error:  # each of xopen's decompressors has errors of its own
            if not self.compressed:
                raise
            raise CommandError(
                f"{self.name} is a damaged or unfinished gzip, bzip2, xz or zstd file: {error}"
            ) from None
        self.drained, self.ended = not data, not data and not self.follow
        self._recent = (self._recent + data[-_RECENT:])[-_RECENT:]
        try:
            return self._decoder.decode(data, final=self.ended)
        except UnicodeError as error:
            raise CommandError(f"{self.name} is not {self._encoding}: {error}") from None

    @property
    def compressed(self) -> bool:
        return bool(self._start) and self._content is not self.raw

    def overwritten(self) -> bool:
        """Whether the bytes last read are no longer where they were."""
        if not self.follow or self.compressed:
            return False
        size = len(self._recent)
        return os.pread(self.raw.fileno(), size, self.raw.tell() - size) != self._recent

    def extent(self) -> tuple[int, int] | None:
        """Bytes read and bytes left."""
        if not self.regular or self.raw.closed:
            return None
        size = os.fstat(self.raw.fileno()).st_size
        done = size if self.ended else os.lseek(self.raw.fileno(), 0, os.SEEK_CUR)
        return done, max(size - done, 0)

    def close(self) -> None:
        self.raw.close()

    @cached_property
    def _content(self) -> io.BufferedIOBase:
        from xopen import xopen

        return cast(io.BufferedIOBase, xopen(self.raw, "rb", threads=0))

    def _is_ready(self, timeout: float) -> bool:
        """A pipe may have nothing to give yet, and reading it would then block."""
        if self.regular or select.select([self.raw], [], [], timeout)[0]:
            return True
        self.drained = True
        return False


def _decoder(encoding: str | None) -> io.IncrementalNewlineDecoder:
    """It drops a byte-order mark, and never returns half of a CRLF."""
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        "".encode(codec)  # refuses codecs that are not text encodings
    except LookupError:
        raise CommandError(f"--encoding: there is no encoding called {encoding!r}.") from None
    decoder = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)
    return io.IncrementalNewlineDecoder(decoder("surrogateescape"), translate=False)
