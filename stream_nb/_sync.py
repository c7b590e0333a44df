"""Making writes survive a power cut."""

import contextlib
import fcntl
import os
import sys


def sync_file(fd: int) -> None:
    """Return once what was written to this descriptor is on the disk."""
    if sys.platform == "darwin":
        # There fsync stops at the drive's cache. Network file systems offer nothing more.
        with contextlib.suppress(OSError):
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
            return
    os.fsync(fd)


def sync_folder(path: str | os.PathLike[str]) -> None:
    """Return once the files that were created or renamed in this folder will stay so."""
    fd = os.open(path, os.O_RDONLY)
    try:
        sync_file(fd)
    finally:
        os.close(fd)
