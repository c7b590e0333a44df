"""A file or pipe as lines of text, read as they come, with a checksum of all that was taken."""

import codecs
import gzip
import io
import json
import os
import select
import stat
import zlib

import msgspec

from ...errors import CommandError

LARGEST_DOCUMENT = 256 * 2**20  # characters in a JSON file that is not one object a line

_CHUNK = 256 * 1024
_NOT_TEXT = {
    b"\xff\xfe": "is UTF-16; pass --encoding utf-16",
    b"\xfe\xff": "is UTF-16; pass --encoding utf-16",
    b"PK\x03\x04": "is a spreadsheet or zip archive; save it as CSV first",
    b"\xd0\xcf\x11\xe0": "is a spreadsheet; save it as CSV first",
    b"PAR1\x15": "is Parquet; save it as CSV or JSON Lines first",
}


class Lines:
    """`waiting` holds the complete lines not yet taken. Any line ending counts, and is removed."""

    def __init__(self, name: str, encoding: str | None, longest: int, follow: bool) -> None:
        self.name, self._longest, self._encoding = name, longest, encoding
        try:
            codec = codecs.lookup(encoding or "utf-8").name
            "".encode(codec)  # refuses codecs that are not text encodings
        except LookupError:
            raise CommandError(f"--encoding: there is no encoding called {encoding!r}.") from None
        decoder = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)
        self._decoder = io.IncrementalNewlineDecoder(decoder("surrogateescape"), translate=True)
        self._raw = open(0 if name == "-" else name, "rb", closefd=name != "-")  # noqa: SIM115
        self._file: io.BufferedReader | gzip.GzipFile | None = None
        details = os.fstat(self._raw.fileno())
        self.inode, self.regular = details.st_ino, stat.S_ISREG(details.st_mode)
        self.follow = follow and self.regular
        self.waiting: list[str] = []
        self.unsplit = ""  # decoded, but not yet cut into lines
        self.taken = self.checksum = self.head = 0
        self.drained = self.ended = False  # nothing more for now; nothing more ever
        self.unterminated = False  # the last line had no line ending
        self._recent = b""

    def decode(self, timeout: float) -> None:
        """Add what has arrived to `unsplit`."""
        if not self.regular and not select.select([self._raw], [], [], timeout)[0]:
            self.drained = True
            return
        try:
            data = (self._file or self._identify()).read1(_CHUNK)
            self.drained, self.ended = not data, not data and not self.follow
            self._recent = (self._recent + data[-256:])[-256:]
            self.unsplit += self._decoder.decode(data, final=self.ended)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise CommandError(
                f"{self.name} is a damaged or unfinished gzip file: {error}"
            ) from None
        except UnicodeError as error:
            raise CommandError(f"{self.name} is not {self._encoding}: {error}") from None

    def _identify(self) -> io.BufferedReader | gzip.GzipFile:
        start = self._raw.peek(8)
        for magic, problem in _NOT_TEXT.items():
            if start.startswith(magic) and not self._encoding:
                raise CommandError(f"{self.name} {problem}.")
        if start.startswith(b"\x1f\x8b"):
            self._file = gzip.GzipFile(fileobj=self._raw)
        elif start:
            self._file = self._raw
        return self._file or self._raw

    def split(self) -> None:
        lines = self.unsplit.split("\n")
        # Cut just past the limit: enough to be rejected, and an endless line takes no memory.
        if max(map(len, lines)) > self._longest:
            lines = [line[: self._longest + 1] for line in lines]
        self.unsplit = lines.pop()
        if self.ended and self.unsplit:
            lines.append(self.unsplit)
            self.unsplit, self.unterminated = "", True
        self.waiting += lines

    def fill(self, timeout: float) -> None:
        if not self.ended:
            self.decode(timeout)
            self.split()

    def split_document(self) -> None:
        """Read one JSON document to its end, and take an array's elements as the lines."""
        self.follow, parts, size = False, [], 0
        oversized = self.regular and os.fstat(self._raw.fileno()).st_size > LARGEST_DOCUMENT
        while True:
            parts.append(self.unsplit)
            size, self.unsplit = size + len(self.unsplit), ""
            if oversized or size > LARGEST_DOCUMENT:
                raise CommandError(
                    f"{self.name} is one JSON document of over {LARGEST_DOCUMENT >> 20} MiB. "
                    "Convert it to JSON Lines, as with: jq -c '.[]'"
                )
            if self.ended:
                break
            self.decode(1)
        self.waiting = _elements("".join(parts), self.name)

    def take(self, count: int) -> list[str]:
        lines = self.waiting[:count]
        del self.waiting[:count]
        if lines:
            self.head = _extend(self.head, lines[: max(HEAD_LINES - self.taken, 0)])
            self.checksum = _extend(self.checksum, lines)
            self.taken += len(lines)
        return lines

    def overwritten(self) -> bool:
        """Whether the bytes last read are no longer where they were."""
        if not self.follow or self._file is not self._raw:
            return False
        size = len(self._recent)
        return os.pread(self._raw.fileno(), size, self._raw.tell() - size) != self._recent

    def extent(self) -> tuple[int, int] | None:
        """Bytes read and bytes left."""
        if not self.regular or self._raw.closed:
            return None
        done = os.lseek(self._raw.fileno(), 0, os.SEEK_CUR)
        return done, max(os.fstat(self._raw.fileno()).st_size - done, 0)

    def close(self) -> None:
        self._raw.close()


HEAD_LINES = 20  # their checksum recognises a file that was moved or copied


def _extend(checksum: int, lines: list[str]) -> int:
    if not lines:
        return checksum
    return zlib.crc32("\n".join([*lines, ""]).encode("utf-8", "surrogatepass"), checksum)


def checksum_of(lines: list[str]) -> int:
    return _extend(0, lines)


def _elements(text: str, name: str) -> list[str]:
    """The documents in a text, which may follow one another, with arrays opened."""
    try:
        raws = msgspec.json.decode(text, type=list[msgspec.Raw])
        return [bytes(raw).decode() for raw in raws]
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        pass  # the standard library is slower, but takes NaN and says on which line it failed
    decoder, elements, at = json.JSONDecoder(strict=False), [], 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
        try:
            document, at = decoder.raw_decode(text, at)
            for element in document if isinstance(document, list) else [document]:
                elements.append(json.dumps(element, ensure_ascii=False))
        except (ValueError, RecursionError) as error:
            raise CommandError(f"{name} is not valid JSON: {error}") from None
    return elements
