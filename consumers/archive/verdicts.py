"""Verdicts by id: events such as {id, label} or {id, forget}, given their text from the archive."""

import logging
import math
from typing import cast

import msgspec
from msgspec import Struct

from ..errors import CommandError
from ..events.parser import Parser
from ..events.reader import EventReader, ReadCounters
from ..events.shapes import DeadLetter, Events, Example
from ..health import Health
from ..streams.protocols import Sink, Source
from ..streams.records import Place
from .archive import Archive
from .shapes import MINUTE, Post

log = logging.getLogger("stream_nb")

PATIENCE = 5 * MINUTE  # for which a verdict waits for its post

_MOST_WAITING = 50_000  # past this, those that have waited longest are set aside
_JOIN_EVERY = 0.5  # seconds
_FEWEST_JUDGED = 20


class Verdict(Struct):
    example: Example
    place: Place
    received: float


class VerdictReader(EventReader):
    """Gives complete training events. Those that come with a text pass as they are.

    Verdicts on one post keep their order, so the last one holds.
    """

    def __init__(
        self,
        archive: Archive,
        source: Source,
        parser: Parser,
        health: Health,
        counters: ReadCounters,
        dead_letters: Sink | None,
    ) -> None:
        super().__init__(source, parser, health, counters, dead_letters)
        self.waiting: list[Verdict] = []
        self.waits_from = -math.inf  # no verdict's wait is counted from earlier than this
        self.waits_at_end = False  # whether posts may still come when the verdicts have ended
        self._archive, self._rejected, self._dead_letters = archive, counters.rejected, dead_letters
        self.next_join_at = 0.0  # when to look for the waiting verdicts' posts again
        self._joined = self._unjoined = 0

    def read(self, timeout: float) -> Events:
        events, now = super().read(timeout), self._archive.clock()
        for example, origin in zip(events.examples(), events.origins, strict=True):
            self.waiting.append(Verdict(example, events.batch.place(origin), now))
        ended = self.finished and not self.waits_at_end
        examples = self.join(ended) if events.texts or ended or now >= self.next_join_at else []
        if ended:
            self._judge_source()
        return Events(
            events.batch,
            ids=[None if each.id is None else str(each.id) for each in examples],
            texts=[each.text for each in examples],
            labels=[each.label for each in examples],
            times=cast(list[float | None], [each.ts for each in examples]),  # parsed on arrival
            forgets=[each.forget for each in examples],
            weak=[each.weak for each in examples],
        )

    def join(self, last: bool = False) -> list[Example]:
        """The verdicts whose posts are there. If it is the `last` time, the rest are set aside."""
        now = self._archive.clock()
        self.next_join_at = now + _JOIN_EVERY
        wanted = [str(each.example.id) for each in self.waiting if not each.example.text]
        posts = self._archive.with_ids(wanted) if wanted else {}
        complete, waiting, faults = [], [], []
        for verdict in self.waiting:
            example = verdict.example
            found = [] if example.text else posts.get(str(example.id), [])
            if fault := _fault(example, found):
                faults.append((verdict, *fault))
            elif found or example.text:
                example.text = example.text or found[0].text
                complete.append(example)
            elif last or now >= max(verdict.received, self.waits_from) + PATIENCE:
                faults.append((verdict, *_no_post(example)))
            else:
                waiting.append(verdict)
        faults += [(verdict, *_no_post(verdict.example)) for verdict in waiting[:-_MOST_WAITING]]
        self.reject(faults)
        self.waiting = waiting[-_MOST_WAITING:]
        self._joined, self._unjoined = self._joined + len(complete), self._unjoined + len(faults)
        return complete

    def give_up(self) -> None:
        self.reject([(verdict, *_no_post(verdict.example)) for verdict in self.waiting])
        self.waiting = []

    def reject(self, faults: list[tuple[Verdict, str, str]]) -> None:
        """Each verdict with its reason and the detail."""
        letters = []
        for verdict, reason, detail in faults:
            self._rejected[reason] += 1
            where = "".join(f", {name} {number}" for name, number in verdict.place.items())
            log.warning(
                "Set aside a verdict of %s%s: %s.", self.source.name, where, detail,
                extra={"kind": reason},
            )  # fmt: skip
            event = msgspec.to_builtins(verdict.example)
            del event["text"]  # so that it can be sent again as it came
            line = msgspec.json.encode(event).decode()
            letters.append(
                DeadLetter(self.source.name, verdict.place, reason, detail, len(line), line)
            )
        if letters and self._dead_letters:
            self._dead_letters.write(letters)
            self._dead_letters.flush()

    def _judge_source(self) -> None:
        seen = self._joined + self._unjoined
        if seen >= _FEWEST_JUDGED and self._unjoined > self.parser.reading.max_rejected * seen:
            raise CommandError(
                f"{self._unjoined:,} of {seen:,} events in {self.source.name} could not be joined "
                f"to a post in {self._archive.path}. Check --archive and --id-field. To go on "
                "regardless, pass --max-rejected 1."
            )


def _fault(example: Example, found: list[Post]) -> tuple[str, str] | None:
    if example.text:
        return None
    if example.id is None:
        return "no_text", "it has neither a text nor an id"
    if example.label is None and not example.forget:
        return "no_label", "it has neither a label nor forget"
    if len({post.text for post in found}) > 1:
        return "ambiguous_id", f"{len(found)} different posts have the id {example.id!r}"
    return None


def _no_post(example: Example) -> tuple[str, str]:
    why = "it never came, has expired or was deleted"
    return "no_post", f"the archive has no post with the id {example.id!r}; {why}"
