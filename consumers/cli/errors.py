"""Turns an error into a message and an exit status."""

import errno
import logging
import os
import sys
from collections.abc import Callable

from ..errors import CommandError

log = logging.getLogger("stream_nb")


def occupy_closed_streams() -> None:
    """A file that is opened later would take a closed stream's number, and be mistaken for it.

    Input and output get a stand-in that fails on use; the log gets one that takes anything.
    """
    for name, mode, flags in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))


def guarded(work: Callable[[], object]) -> None:
    """Exit with a message, and a traceback only for a fault of ours under --verbose."""
    try:
        work()
        sys.stdout.flush()  # at the exit, a failure would be too late to report
    except BrokenPipeError:  # as under `| head`
        os._exit(0)
    except Exception as error:
        log.error("%s", _explain(error), extra={"final": True})
        log.debug("Where it happened:", exc_info=True)
        try:
            sys.stdout.flush()
        except OSError:
            os._exit(1)  # Python would try it once more, and complain
        sys.exit(1)


def _explain(error: Exception) -> str:
    from stream_nb import SnapshotError

    if isinstance(error, CommandError | SnapshotError):
        return str(error).strip()
    if isinstance(error, OSError) and error.errno == errno.EBADF and not error.filename:
        return "Standard input or output is closed. Name a file, or redirect it."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    if isinstance(error, MemoryError):
        return "Out of memory. Lower --max-features, --max-classes or --history."
    return f"Unexpected {type(error).__name__}: {error}. Run with --verbose for the traceback."
