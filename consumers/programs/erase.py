"""`erase`: removes a person's posts from everything that stream-nb keeps."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec import structs

from ..archive.archive import Archive
from ..daemons.process import Process
from ..errors import CommandError
from ..events.parser import Parser
from ..model.dead_letter_erasure import erase_dead_letters
from ..model.erasure import Post, erase_from_snapshots
from ..model.store import FolderWriter
from ..settings.groups import Archiving, Reading
from ..settings.loading import Configuration
from ..streams.addresses import parse_address
from ..streams.files.address import FileAddress
from .inputs import open_once, open_streams
from .train import DEAD_LETTERS

_ROW_NUMBER = 8  # characters at most


def erase(config: Configuration, source: str, model: str) -> Iterator[str]:
    """Yields a sentence for each step that is done. Running it again is harmless."""
    archive, given = config.get(Archiving).archive, config.get(Reading).dead_letter
    if not Path(model).is_dir():
        raise CommandError(f"{model} is not a trainer's folder.")
    if archive and not Path(archive).is_file():
        raise CommandError(f"There is no archive {archive}.")
    posts = _read(config, source)
    letters = [Path(model, name) for name in (DEAD_LETTERS, f"{DEAD_LETTERS}.1")]
    if given and isinstance(parse_address(given), FileAddress):
        letters.append(Path(given))
    with closing(FolderWriter(model)) as folder:
        erased = erase_from_snapshots(folder, posts)
        yield (
            f"Counts: {erased.found:,} of the {len(posts):,} posts had been learned, and none of "
            f"the {erased.snapshots} snapshots in {model} holds those now."
        )
        if erased.shared:
            yield (
                f"The texts of {erased.shared:,} of them seem to be counted under other ids too, "
                "as a retweet's would be. If those are this person's, erase them with their ids."
            )
        count = sum(erase_dead_letters(path, posts) for path in letters if path.is_file())
        yield f"Dead letters: removed {count:,}."
    if archive:
        with closing(Archive.open(Path(archive), create=False)) as opened:
            # A short id is likely a row's number, which other people's posts have too.
            ids = [identity for identity, _ in posts if identity and len(identity) > _ROW_NUMBER]
            count = opened.erase(ids, [text for _, text in posts])
        yield f"Archive: removed {count:,} posts."
    yield (
        "They remain in any topic that had them, published snapshots included, until its retention "
        "or the trainer trims it; in output files and backups; and in the training stream "
        f"({', '.join(erased.sources) or 'a pipe'})."
    )
    if erased.doubtful:
        raise CommandError(
            f"{erased.doubtful:,} posts are not in the id history, but may still be in the counts. "
            "Give each with the id that it was learned under. If they were learned longer ago than "
            "--history, train a new --model without them."
        )


def _read(config: Configuration, source: str) -> list[Post]:
    """Every row must be usable: one that is passed over would be a post that stays."""
    reading, process = structs.replace(config.get(Reading), max_rejected=0), Process()
    posts: dict[Post, None] = {}
    with open_streams(config, process) as streams:
        address, quiet = parse_address(source), config.overridden(dead_letter=None)
        reader = open_once(quiet, process, streams, address, Parser(reading), labelled=False)
        while not reader.finished:
            events = reader.read(0.1)
            posts |= dict.fromkeys(zip(events.ids, events.texts, strict=True))
    if process.counters.reading["training"].rejected or not posts:
        raise CommandError(f"Nothing was erased: each row of {source} needs a post's text.")
    return list(posts)
