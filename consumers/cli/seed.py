"""The `seed` command."""

import logging
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import CommandError
from ..settings.groups import Connection, Reading
from ..settings.loading import Configuration
from .command import command, summarise

if TYPE_CHECKING:
    from ..review.seeding import Seeding

log = logging.getLogger("stream_nb")

_SUGGESTED = 8  # words for each class
_FEW = 10  # posts; a class with fewer is hardly learned


@command(Reading, Connection, omit=("label_field", "time_field"))
def seed(
    config: Configuration,
    words: Annotated[
        str,
        typer.Argument(metavar="WORDS", help="A table of label,word: about ten words a class."),
    ],
    posts: Annotated[
        str, typer.Argument(metavar="POSTS", help="A file, - or kafka://host:port/topic.")
    ],
    to: Annotated[
        str, typer.Option(metavar="SINK", help="A file to append to, a topic, or -.")
    ] = "-",
) -> None:
    """Label the posts that have one of a few words, as weak training events."""
    from ..programs import seed as program
    from ..streams.addresses import parse_address
    from .progress import execute

    source, sink = parse_address(posts), parse_address(to)
    done, seeding = execute(
        config, lambda process: program.seed(config, process, words, source, sink), bar=to != "-"
    )
    if seeding is None:
        return
    _show(seeding, events_on_stdout=to == "-")
    catch, place = seeding.catch, "standard output" if to == "-" else sink
    caught = catch.by_class.total()
    known = caught - catch.written
    if catch.posts and not (caught or catch.withdrawn):
        raise CommandError(
            f"The words of {words} label none of the {catch.posts:,} posts. They match as whole "
            "words, so use the forms that the posts have."
        )
    for label in dict.fromkeys(seeding.words.labels.values()):
        if (count := catch.by_class[label]) < _FEW:
            log.warning(
                "The class %r caught only %d of the posts. Give it more words, or commoner ones.",
                label, count, extra={"kind": f"few {label}"},
            )  # fmt: skip
    parts = [
        f"{done}. The words label {caught:,} posts",
        f", and are tied on {catch.ties:,}" if catch.ties else "",
        f". Wrote {catch.written:,} weak labels to {place}",
        f"; {known:,} were repeats or there already" if known else "",
        f"; withdrew {catch.withdrawn:,} that they no longer give" if catch.withdrawn else "",
    ]
    summarise("".join(parts) + ".")


def _show(seeding: "Seeding", events_on_stdout: bool) -> None:
    from .tables import show_table

    catch, labels = seeding.catch, seeding.words.labels
    suggestions = seeding.suggester.suggest(seeding.words, _SUGGESTED)
    rows = []
    for label in dict.fromkeys(labels.values()):
        own = sorted((w for w in labels if labels[w] == label), key=lambda w: -catch.by_word[w])
        counts = ", ".join(f"{word} {catch.by_word[word]:,}" for word in own)
        more = ", ".join(suggestions.get(label, []))
        rows.append([label, f"{catch.by_class[label]:,}", counts, more])
    headers = ["class", "posts", "posts with each word", "words to consider"]
    with redirect_stdout(sys.stderr if events_on_stdout else sys.stdout):
        show_table(None, headers, rows, left=len(headers))
