"""Replacing a whole file, so that neither a crash nor a power cut leaves half of it."""

from collections.abc import Iterable
from pathlib import Path

from stream_nb.internals import sync_file, sync_folder


def replace_file(path: Path, parts: Iterable[bytes]) -> None:
    """Atomically and durably: a crash leaves the old content or the new."""
    temporary = path.with_name(f".{path.name}.tmp")
    with temporary.open("wb") as file:
        file.writelines(parts)
        file.flush()
        sync_file(file.fileno())
    temporary.replace(path)
    sync_folder(path.parent)
