"""One open file, from its first byte to batches of records."""

import os

from ...errors import CommandError
from ..options import ReadOptions
from ..records import Batch
from .formats import Recogniser
from .layout import Layout
from .lines import Lines
from .messages import Messages
from .opened import OpenFile
from .refusals import folder_refusal
from .table import Table


class FileReader:
    """`as_version_1` is for JSON documents: see `Documents`."""

    def __init__(
        self, path: str, options: ReadOptions, follow: bool, as_version_1: bool = False
    ) -> None:
        self._options, self._follow, reading = options, follow, options.reading
        if path != "-" and os.path.isdir(path):
            raise folder_refusal(path)
        try:
            self.file = OpenFile(path, reading.encoding, follow)
        except OSError as error:
            name = "standard input" if path == "-" else path
            raise CommandError(f"Cannot read {name}: {error.strerror}.") from None
        self.lines = Lines(self.file, reading.max_message_size, follow or not options.once)
        self._recogniser = Recogniser(self.lines, options, as_version_1)
        self._as_version_1 = as_version_1
        self._records: Table | Messages | None = None

    @property
    def layout(self) -> Layout | None:
        """Known once the file is recognised, if it is a table."""
        return self._records.layout if isinstance(self._records, Table) else None

    @property
    def is_document(self) -> bool:
        return self._recogniser.is_document

    def recognise(self, timeout: float) -> bool:
        """False until enough of the file has come to tell its format."""
        self._records = self._records or self._recogniser.recognise(timeout)
        return self._records is not None

    def read(self, timeout: float) -> Batch:
        if not self._records:
            return Batch()
        while True:  # past batches of nothing but empty lines
            taken = self.lines.taken
            batch = self._records.read(self._options.batch_size)
            if batch.records or self.lines.taken == taken:
                break
        if batch.records or self.lines.ended:
            return batch
        self.lines.fill(timeout)
        return self._records.read(self._options.batch_size)

    @property
    def at_end(self) -> bool:
        """Whether all that the file will ever hold has been read."""
        return self.lines.ended and not (self._records and self.lines.waiting)

    def reopened(self, as_version_1: bool | None = None) -> "FileReader":
        """The same path from its start, by default spelled as it is now."""
        if as_version_1 is None:
            as_version_1 = self._as_version_1
        self.close()
        reader = FileReader(self.file.path, self._options, self._follow, as_version_1)
        reader.recognise(0)
        return reader

    def close(self) -> None:
        self.file.close()
