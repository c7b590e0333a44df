"""Turns posts into weak training events by their seed words, and keeps count of what was caught."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..events.shapes import Example
from .pile import fingerprint
from .suggestions import Suggester
from .words import SeedWords


@dataclass
class Catch:
    posts: int = 0
    by_word: Counter[str] = field(default_factory=Counter)  # posts that have the word
    by_class: Counter[str] = field(default_factory=Counter)  # posts that the rule gives the class
    ties: int = 0
    written: int = 0
    withdrawn: int = 0  # weak labels of posts that the words no longer catch


class Seeding:
    """Gives only the events that change something, so a second run with the same words gives none.

    What the sink holds is kept in a temporary database, as it may be of any size.
    """

    def __init__(self, words: SeedWords) -> None:
        self.words, self.catch, self.suggester = words, Catch(), Suggester()
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE held (key INTEGER PRIMARY KEY, label TEXT, weak INTEGER)")

    def note(self, events: Iterable[Example]) -> None:
        """Events that the sink holds, in order. A weak one changes nothing about a true label."""
        for event in events:
            key, label = _key(event.id, event.text), None if event.forget else event.label
            self._db.execute(
                """INSERT INTO held VALUES (?1, ?2, ?3) ON CONFLICT (key) DO UPDATE
                   SET label = ?2, weak = ?3 WHERE weak OR label IS NULL OR NOT ?3""",
                (key, label, event.weak),
            )

    def events_for(self, ids: list[str | None], texts: list[str]) -> list[Example]:
        events = []
        for identity, text in zip(ids, texts, strict=True):
            label = self._label(text)
            held, is_weak = self._held(identity, text)
            if label == held or (held is not None and not is_weak):
                continue
            events.append(Example(text, identity, label or held, forget=label is None, weak=True))
            self.note(events[-1:])
            self.catch.written += label is not None
            self.catch.withdrawn += label is None
        return events

    def close(self) -> None:
        self._db.close()

    def _label(self, text: str) -> str | None:
        found, catch = self.words.found_in(text), self.catch
        label = self.words.vote(found)
        catch.posts += 1
        catch.by_word.update(found)
        if label is not None:
            catch.by_class[label] += 1
        elif found:
            catch.ties += 1
        self.suggester.offer(text, label)
        return label

    def _held(self, identity: str | None, text: str) -> tuple[str | None, bool]:
        query = "SELECT label, weak FROM held WHERE key = ?"
        return self._db.execute(query, (_key(identity, text),)).fetchone() or (None, False)


def _key(identity: object, text: str) -> int:
    return fingerprint(f"{identity!r} {text}")
