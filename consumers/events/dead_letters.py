"""Writes rejected messages where they can be looked at and sent again."""

import errno
import logging

from ..errors import CommandError, Rejection
from ..streams.protocols import Sink
from ..streams.records import Batch, Origins
from .decoders import json_text
from .shapes import DeadLetter

log = logging.getLogger("stream_nb")

_LONGEST_LETTER = 65_536  # characters kept of a rejected message
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class DeadLetters:
    def __init__(self, sink: Sink, source: str, outlive_full_disk: bool) -> None:
        self._sink, self._source, self._outlive_full_disk = sink, source, outlive_full_disk

    def write(self, batch: Batch, rejections: list[tuple[int, Rejection]]) -> bool:
        """Returns True once they are safe, and False if the disk is full."""
        letters = [self._letter(batch, index, rejection) for index, rejection in rejections]
        indexes = [index for index, _ in rejections]
        try:
            self._sink.write(letters, Origins(batch, indexes))
            self._sink.flush()
        except (OSError, CommandError) as error:
            cause = error if isinstance(error, OSError) else error.__context__
            if not (self._outlive_full_disk and getattr(cause, "errno", None) in _NO_ROOM):
                raise
            self._sink.close()  # the next write opens it again, and ends any line that was cut
            log.error(
                "There is no room in %s for %d rejected messages, from %s to %s of %s. Training "
                "goes on, and they remain only there.", self._sink.name, len(letters),
                batch.where(indexes[0]), batch.where(indexes[-1]), self._source,
            )  # fmt: skip
            return False
        return True

    def _letter(self, batch: Batch, index: int, rejection: Rejection) -> DeadLetter:
        size, start = _excerpt(batch, index, rejection)
        detail = rejection.detail.encode("utf-8", "backslashreplace").decode()
        return DeadLetter(self._source, batch.place(index), rejection.reason, detail, size, start)


def _excerpt(batch: Batch, index: int, rejection: Rejection) -> tuple[int, str | None]:
    message = rejection.message or batch.records[index]
    if batch.original and not rejection.message:
        message = str(batch.original(index))
    if isinstance(message, dict):
        message = bytes(json_text.encode(message))
    if not isinstance(message, bytes | str):
        return 0, None
    start = message[:_LONGEST_LETTER]
    if isinstance(start, str):
        start = start.encode("utf-8", "surrogateescape")
    return len(message), start.decode("utf-8", "backslashreplace")
