"""Reads events from a source, and sets aside what cannot be used."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from ..errors import REASONS, CommandError, Rejection
from ..health import Health
from ..streams.protocols import Positions, Sink, Source
from ..streams.records import Batch
from .checks import Checks
from .dead_letters import DeadLetters
from .parser import Parsed, Parser
from .shapes import Events

log = logging.getLogger("stream_nb")

_TRIAL = 1000  # messages after which an endless source is judged
_FEWEST_JUDGED = 20  # of a source that has worked before
_REGISTRY_FAULTS = ("needs_registry", "unknown_schema")  # the flag is missing, or names another
# The reasons whose remedy is worth saying even for one message.
_WITH_REMEDY = (
    *("invalid_encoding", "bad_time", "several_labels"),
    *("needs_registry", "no_old_text", "truncated"),
)


class UnusableSourceError(CommandError):
    """Nearly everything was rejected, so the settings are at fault and no position may be kept."""


@dataclass
class ReadCounters:
    rejected: Counter[str] = field(default_factory=Counter)  # by reason
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    unwritten: int = 0  # rejected messages whose dead letters found the disk full


class EventReader:
    def __init__(
        self,
        source: Source,
        parser: Parser,
        health: Health,
        counters: ReadCounters,
        dead_letters: Sink | None = None,
    ) -> None:
        self.source, self.parser = source, parser
        self._health, self._counters = health, counters
        # A trainer keeps its model current even on a full disk. Other commands stop instead.
        self._dead = dead_letters and DeadLetters(dead_letters, source.name, parser.needs_labels)
        self._checks = Checks(source.name, parser)
        self._known = self._proven = self._any_text = self._described = False
        self._accepted = 0
        self._undecoded = 0  # values with one of the registry's faults, since the last event
        self._reasons: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._unparsed: Batch | None = None  # read, but its parsing was stopped by an error
        parser.start_source()

    def seek(self, positions: Positions) -> None:
        self._unparsed = None
        self._known = self.source.seek(positions)

    @property
    def finished(self) -> bool:
        return self.source.caught_up and not self.source.endless and not self._unparsed

    @property
    def mostly_rejected(self) -> bool:
        """Whether a new source has given little but rejections so far."""
        return not (self._known or self._proven) and self._past_max_rejected()

    def read(self, timeout: float) -> Events:
        self._health.beat()
        self._unparsed = batch = self._unparsed or self.source.read(timeout)
        parsed = self.parser.parse(batch)
        self._insist_on_registry(parsed)
        self._unparsed = None
        self._accepted += len(parsed.events.texts)
        self._skipped.update(parsed.skipped)
        self._counters.skipped.update(parsed.skipped)
        if not self._described and parsed.events.texts:
            self._described = True
            if description := self.parser.description:
                name = self.source.name
                log.info("In %s, %s.", name, description, extra={"kind": name})
        self.set_aside(batch, parsed.rejections)
        if not self._proven:
            self._any_text = self._any_text or any(parsed.events.texts)
            self._judge()
        if self.finished and not (self._accepted or self._known):
            self._judge_empty()
        self._checks.see(parsed, self.source.caught_up)
        return parsed.events

    def _insist_on_registry(self, parsed: Parsed) -> None:
        """Good posts must not be set aside for want of a flag. A stray binary value may be."""
        framed = [each for each in parsed.rejections if each[1].reason in _REGISTRY_FAULTS]
        self._undecoded = 0 if parsed.events.texts else self._undecoded + len(framed)
        tolerated = _FEWEST_JUDGED if self._accepted else 0
        if framed and self._undecoded > tolerated and self.parser.reading.max_rejected < 1:
            index, rejection = framed[0]
            raise (CommandError if self._accepted else UnusableSourceError)(
                f"Cannot read {self.source.name}, {parsed.events.batch.where(index)}: "
                f"{rejection.detail}. {REASONS[rejection.reason]} To set such messages aside "
                "instead, pass --max-rejected 1."
            )

    def set_aside(self, batch: Batch, rejections: list[tuple[int, Rejection]]) -> None:
        """Count and log rejected records, by their index, and write their dead letters."""
        for index, rejection in rejections:
            where, reason, hint = batch.where(index), rejection.reason, ""
            self._reasons[reason] += 1
            self._counters.rejected[reason] += 1
            if reason not in self._examples:
                self._examples[reason] = f"{where}: {rejection.detail}"
                hint = " " + REASONS[reason] if reason in _WITH_REMEDY else ""
            log.warning(
                "Rejected %s, %s: %s.%s", self.source.name, where, rejection.detail, hint,
                extra={"kind": reason},
            )  # fmt: skip
        if rejections and self._dead and not self._dead.write(batch, rejections):
            self._counters.unwritten += len(rejections)

    @property
    def _usable(self) -> int:
        """A post that --match or --lang left out shows, too, that the settings fit the source."""
        return self._accepted + self._skipped["no_match"] + self._skipped["other_language"]

    def _past_max_rejected(self) -> bool:
        rejected = self._reasons.total()
        return rejected > self.parser.reading.max_rejected * (rejected + self._usable)

    def _judge(self) -> None:
        """A source that has worked is never stopped by a burst of bad messages."""
        seen = self._reasons.total() + self._usable
        if seen < _TRIAL and not self.finished:
            return
        excused = self._known and (self.source.endless or seen < _FEWEST_JUDGED)
        if self._past_max_rejected() and not excused:
            reason = self._reasons.most_common(1)[0][0]
            raise UnusableSourceError(
                f"{self._reasons.total():,} of {seen:,} messages in {self.source.name} were "
                f"rejected ({self._examples[reason]}). {REASONS[reason]} "
                "To go on regardless, pass --max-rejected 1."
            )
        needs_texts = self.parser.classes and not self.parser.optional_text
        if needs_texts and self._accepted > 5 and not (self._any_text or self._known):
            raise UnusableSourceError(
                f"Every text in {self.source.name} is empty. {REASONS['no_text']}"
            )
        self._proven = True

    def _judge_empty(self) -> None:
        """A new source has ended without giving one example."""
        if not self.parser.needs_labels or self._reasons:
            return
        name, backlog = self.source.name, self.source.backlog
        if self._skipped.keys() - {"keep_alive"} and self.parser.reading.max_rejected < 1:
            counts = ", ".join(f"{reason}: {n:,}" for reason, n in self._skipped.most_common())
            raise UnusableSourceError(
                f"Nothing was learned from {name}, since all of it was skipped ({counts}). "
                "Check that it holds labelled posts. To go on regardless, pass --max-rejected 1."
            )
        if backlog and backlog.unit == "bytes" and backlog.read:
            log.warning("Nothing was learned from %s: it is not empty, but has no new rows.", name)
