"""Notices a source that reads without error and still makes no sense, and says the likely cause."""

import logging
import re
from collections import Counter
from collections.abc import Iterator

from .parser import Parsed, Parser

log = logging.getLogger("stream_nb")

SAMPLE = 1000  # events from the start of a source
_FEWEST = 5  # events that say anything about a source
_ESCAPE = re.compile(r"\\x[0-9a-f]{2}|\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}|\\n|^b(['\"]).*\1$")
_ESCAPED_SHARE = 0.05
_JOINERS = re.compile(r"\s*[,;|#+]\s*")
_SPREADSHEET_DIGITS = 15  # a spreadsheet turns any further digits into zeros


class Checks:
    """Of one source. Each warning is given once."""

    def __init__(self, name: str, parser: Parser) -> None:
        self._name, self._parser = name, parser
        self._texts: list[str] = []
        self._ids: list[str | None] = []
        self._labels: set[str] = set()
        self._skipped: Counter[str] = Counter()
        self._events = 0
        self._said: set[str] = set()
        self._sampled = self._ended = False

    def see(self, parsed: Parsed, caught_up: bool) -> None:
        events = parsed.events
        self._events += len(events.texts)
        self._skipped.update(parsed.skipped)
        if parsed.rounded_ids:
            self._warn(
                "A spreadsheet has rounded the ids in %s to the likes of 1.23E+17. Such ids are "
                "ignored, so that different posts are not merged. To keep ids, import their "
                "column as text."
            )
        if not self._sampled:
            self._texts += events.texts[:SAMPLE]
            self._ids += events.ids[:SAMPLE]
        if not self._ended and len(self._labels) < SAMPLE:
            self._labels.update(filter(None, set(events.labels)))
        if not self._events and self._skipped["no_language"] >= (1 if caught_up else SAMPLE):
            self._warn("Posts in %s have no lang or language field, so --lang drops them.")
        at_end = caught_up and self._events >= _FEWEST
        if not self._sampled and (at_end or self._events >= SAMPLE):
            for warning in (*self._about_texts(), *self._about_ids()):
                self._warn(warning)
            self._sampled, self._texts, self._ids = True, [], []
        if at_end and not self._ended:  # no sooner, since a file may be sorted by label
            self._ended = True
            for warning in self._about_labels():
                self._warn(warning)

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message.replace("%s", self._name, 1), extra={"kind": message[:30]})

    def _about_texts(self) -> Iterator[str]:
        found = [escape[0] for text in self._texts if (escape := _ESCAPE.search(text))]
        if len(found) >= max(2, _ESCAPED_SHARE * len(self._texts)):
            sample = "b'...'" if found[0].startswith("b") else found[0]
            yield (
                f"The text in %s is escaped: {len(found):,} of {len(self._texts):,} posts hold "
                f"the likes of {sample}, which are read as parts of words. Export it again as "
                "plain UTF-8, or undo the escapes first, as with Python's ast.literal_eval."
            )

    def _about_ids(self) -> Iterator[str]:
        ids = list(filter(None, self._ids))
        if not ids and (field := self._parser.reading.id_field):
            yield f"Nothing in %s has an id under {field!r}. Check --id-field."
        long = [each for each in ids if len(each) > _SPREADSHEET_DIGITS + 1 and each.isdecimal()]
        if len(set(long)) >= _FEWEST and not any(int(n[_SPREADSHEET_DIGITS:]) for n in long):
            yield (
                "The ids in %s all end in zeros, so a spreadsheet has probably rounded them. "
                "To keep ids, import their column as text."
            )

    def _about_labels(self) -> Iterator[str]:
        labels, classes, rows = self._labels, self._parser.classes, self._events
        if not (classes and self._parser.needs_labels and rows >= _FEWEST):
            return
        first = min(labels, default=None)
        if len(labels) == 1 and (len(classes.labels) == 1 or first == "-1"):
            cause = "A model needs two classes: add the others, or check --label-field."
            if first == "-1":
                cause = "That usually marks a test set whose labels are withheld; use another."
            elif self._skipped["answer_reject"]:
                cause = "To learn accepted against rejected, pass --label-field answer."
            yield f"Every example in %s has the one class {first!r}. {cause}"
        if rows >= 2 * _FEWEST and len(labels) >= 0.8 * rows:
            yield (
                f"%s has {len(labels):,} classes in {rows:,} examples, so its labels are probably "
                "ids or texts. Name the right field with --label-field, and train a new model."
            )
        elif combined := [label for label in sorted(labels) if _is_combination(label, labels)]:
            yield (
                f"The label field of %s holds several labels at once, as in {combined[0]!r}, and "
                "each combination has become a class. Give each post one label, or train one "
                "model for each label."
            )


def _is_combination(label: str, labels: set[str]) -> bool:
    """Whether it is a list, one of whose parts is a label, or part of another label, as well."""
    parts = set(filter(None, _JOINERS.split(label)))
    if len(parts) < 2:
        words = set(label.replace("/", " ").split())
        return len(words) > 1 and words <= labels
    others = (other for other in labels if other != label)
    return any(parts.intersection(_JOINERS.split(other)) for other in others)
