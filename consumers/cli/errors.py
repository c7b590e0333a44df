"""Turns an error into a message and an exit status."""

import logging
import os
import sys
from collections.abc import Callable

from ..errors import CommandError

log = logging.getLogger("stream_nb")


def guarded(work: Callable[[], object]) -> None:
    """Exit with a message, and a traceback only for a fault of ours under --verbose."""
    try:
        work()
    except BrokenPipeError:  # as under `| head`
        os._exit(0)
    except Exception as error:
        log.error("%s", _explain(error), extra={"final": True})
        log.debug("Where it happened:", exc_info=True)
        sys.exit(1)


def _explain(error: Exception) -> str:
    from stream_nb import SnapshotError

    if isinstance(error, CommandError | SnapshotError):
        return str(error).strip()
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    if isinstance(error, MemoryError):
        return "Out of memory. Lower --max-features, --max-classes or --history."
    return f"Unexpected {type(error).__name__}: {error}. Run with --verbose for the traceback."
