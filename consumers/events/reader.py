"""Reads events from a source, and sets aside what cannot be used."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from ..errors import REASONS, CommandError, Rejection
from ..health import Health
from ..streams.protocols import Positions, Sink, Source
from ..streams.records import Batch, Origins
from .parser import Parser
from .shapes import DeadLetter, Events

log = logging.getLogger("stream_nb")

_TRIAL = 1000  # messages after which an endless source is judged
_FEWEST_JUDGED = 20  # of a source that has worked before
_LONGEST_LETTER = 65_536  # characters kept of a rejected message


class UnusableSourceError(CommandError):
    """Nearly everything was rejected, so the settings are at fault and no position may be kept."""


class _Skipped(Counter[str]):
    """Also counts as its total, for the callers that take it for a number."""

    def __radd__(self, other: int) -> int:
        return other + self.total()

    def __float__(self) -> float:
        return float(self.total())


@dataclass
class ReadCounters:
    rejected: Counter[str] = field(default_factory=Counter)  # by reason
    skipped: Counter[str] = field(default_factory=_Skipped)  # by reason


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
        self._health, self._counters, self._dead = health, counters, dead_letters
        self._known = self._proven = self._any_text = False
        self._accepted = 0
        self._reasons: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def seek(self, positions: Positions) -> None:
        self._known = self.source.seek(positions)

    @property
    def finished(self) -> bool:
        return self.source.caught_up and not self.source.endless

    @property
    def mostly_rejected(self) -> bool:
        """Whether a new source has given little but rejections so far."""
        return not (self._known or self._proven) and self._past_max_rejected()

    def read(self, timeout: float) -> Events:
        self._health.beat()
        batch = self.source.read(timeout)
        parsed = self.parser.parse(batch)
        self._accepted += len(parsed.events.texts)
        self._counters.skipped.update(parsed.skipped)
        if parsed.rejections:
            self._set_aside(batch, parsed.rejections)
        if not self._proven:
            self._any_text = self._any_text or any(parsed.events.texts)
            self._judge()
        return parsed.events

    def _set_aside(self, batch: Batch, rejections: list[tuple[int, Rejection]]) -> None:
        letters = []
        for index, rejection in rejections:
            place, where, reason = batch.place(index), batch.where(index), rejection.reason
            self._reasons[reason] += 1
            self._counters.rejected[reason] += 1
            hint = ""
            if reason not in self._examples:
                self._examples[reason] = f"{where}: {rejection.detail}"
                hint = " " + REASONS[reason] if reason in ("invalid_encoding", "bad_time") else ""
            log.warning(
                "Rejected %s, %s: %s.%s", self.source.name, where, rejection.detail, hint,
                extra={"kind": reason},
            )  # fmt: skip
            if self._dead:
                size, start = _excerpt(batch, index, rejection)
                detail = _printable(rejection.detail)
                letters.append(DeadLetter(self.source.name, place, reason, detail, size, start))
        if self._dead:  # before any position moves past them
            self._dead.write(letters, Origins(batch, [index for index, _ in rejections]))
            self._dead.flush()

    def _past_max_rejected(self) -> bool:
        rejected = self._reasons.total()
        return rejected > self.parser.reading.max_rejected * (rejected + self._accepted)

    def _judge(self) -> None:
        """A source that has worked is never stopped by a burst of bad messages."""
        seen = self._reasons.total() + self._accepted
        if seen < _TRIAL and not self.finished:
            return
        excused = self._known and (self.source.endless or seen < _FEWEST_JUDGED)
        if self._past_max_rejected() and not excused:
            reason = self._reasons.most_common(1)[0][0]
            raise UnusableSourceError(
                f"{seen - self._accepted:,} of {seen:,} messages in {self.source.name} were "
                f"rejected ({self._examples[reason]}). {REASONS[reason]} "
                "To go on regardless, pass --max-rejected 1."
            )
        if self.parser.classes and self._accepted > 5 and not (self._any_text or self._known):
            raise UnusableSourceError(
                f"Every text in {self.source.name} is empty. {REASONS['no_text']}"
            )
        self._proven = True


def _excerpt(batch: Batch, index: int, rejection: Rejection) -> tuple[int, str | None]:
    message = rejection.message or batch.records[index]
    if batch.original and not rejection.message:
        message = str(batch.original(index))
    if not isinstance(message, bytes | str):
        return 0, None
    start = message[:_LONGEST_LETTER]
    if isinstance(start, str):
        start = start.encode("utf-8", "surrogateescape")
    return len(message), start.decode("utf-8", "backslashreplace")


def _printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()
