"""Where `label`, `run` and `feed` keep their place in a followed file or a live source."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ..errors import CommandError
from ..streams.addresses import Address
from ..streams.bookmark import Bookmark
from ..streams.files.address import FileAddress
from ..streams.kafka.address import TopicAddress
from ..streams.live.address import LiveAddress
from ..streams.live.written import WithoutRepeats
from ..streams.protocols import Sink
from ..streams.routing import Template


def any_live(sources: Sequence[Address]) -> bool:
    return any(isinstance(source, LiveAddress) for source in sources)


def bookmark_beside(to: Address | Template) -> Bookmark | None:
    """OUTPUT.position, if the output is an ordinary file or one for each label."""
    if isinstance(to, Template):
        if not isinstance(to.sample, FileAddress):
            return None
        name = "_".join(Path(to.text).relative_to(to.folder).parts)
        return Bookmark(to.folder / f"{name}.position")
    return Bookmark(Path(f"{to}.position")) if _ordinary_file(to) else None


def live_bookmark(to: Address | Template, archive: str | None = None) -> Bookmark | None:
    """A cursor stays with what holds the posts up to it. Output that nothing keeps has none."""
    if bookmark := bookmark_beside(to):
        return bookmark
    if archive:
        return Bookmark(Path(f"{archive}.position"))
    if not isinstance(to.sample if isinstance(to, Template) else to, TopicAddress):
        return None
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "stream-nb"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CommandError(
            f"Cannot keep the live source's cursor in {folder}: {error.strerror}. "
            "Set XDG_STATE_HOME to a folder that can be written and outlasts a restart."
        ) from None
    topic = (to.text if isinstance(to, Template) else str(to)).partition("//")[2]
    return Bookmark(folder / f"{quote(topic, safe='')[-200:]}.position")


def without_repeats(
    sink: Sink, address: Address, bookmark: Bookmark | None, key: str | None = None
) -> Sink:
    """For the output of a live source. Only JSON Lines files can be spared a crash's repeats."""
    path = _ordinary_file(address)
    if not (bookmark and path) or sink.tabular:
        return sink
    return WithoutRepeats(sink, path, bookmark, key)


def _ordinary_file(address: Address) -> Path | None:
    """Not a pipe or a device. It need not exist yet."""
    path = address.identity
    if not isinstance(path, Path) or str(address).startswith("/dev/std"):
        return None
    return path if path.is_file() or not path.exists() else None
