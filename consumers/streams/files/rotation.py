"""What becomes of a followed path: it may be rotated to another name, or vanish."""

import errno
import os
from pathlib import Path

from ...health import Health

_GRACE = 2.0  # seconds for which a rotation may leave the path without a file


def rotated_name(path: Path, inode: int) -> str | None:
    """If the path no longer names this file, its new name in the same folder."""
    try:
        if path.stat().st_ino == inode:
            return None
        with os.scandir(path.parent) as folder:
            files = (each for each in folder if each.is_file() and each.stat().st_ino == inode)
            return next((each.path for each in files), None)
    except OSError:
        return None


class PathWatch:
    """Reports an outage under `name` while the path holds no file that can be read."""

    def __init__(self, path: Path, name: str, health: Health) -> None:
        self._path, self._name, self._health = path, name, health
        self._missing_since: float | None = None

    def is_replaced(self, inode: int) -> bool:
        """Whether the path now names another file, which is ready to be read."""
        try:
            replaced = self._path.stat().st_ino != inode
            if replaced and not os.access(self._path, os.R_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        except OSError as error:
            now = self._health.clock()
            if self._missing_since is None:
                self._missing_since = now
            if now - self._missing_since >= _GRACE:
                gone = isinstance(error, FileNotFoundError)
                self._health.outages[self._name] = (
                    "the file is gone" if gone else str(error.strerror)
                )
            return False
        self.close()
        return replaced

    def close(self) -> None:
        if self._missing_since is not None:
            self._missing_since = None
            self._health.outages.pop(self._name, None)
