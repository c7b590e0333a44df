"""The archive as its users see it."""

import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from . import counts, index, posts, retention
from .batches import BatchWriter
from .counts import Span, Tally
from .database import ArchiveError, Database, read_state, write_state
from .index import Selection
from .rows import select, select_spikes, with_ids, with_numbers
from .sampling import Sampler
from .search import words_of
from .shapes import MINUTE, Counts, Found, Labelled, Limits, Post, Spike

Clock = Callable[[], float]

FOREVER = 2.0**37  # as the end of a period
_IN_MEMORY = Limits(count_days=7, size=16 * 1024**2)


class Archive:
    def __init__(self, database: Database, limits: Limits, clock: Clock) -> None:
        self.database, self.limits, self.clock = database, limits, clock
        self.path = database.path  # None if it is in memory
        self._writer = BatchWriter(limits, None if self.path else Sampler())

    @classmethod
    def open(
        cls, path: Path, limits: Limits | None = None, clock: Clock = time.time, create: bool = True
    ) -> Self:
        return cls(Database(path, create), limits or Limits(), clock)

    @classmethod
    def in_memory(cls, clock: Clock = time.time) -> Self:
        """Counts every post, and keeps a sample of the newest."""
        return cls(Database(None), _IN_MEMORY, clock)

    def close(self) -> None:
        self.database.close()

    # Reading

    def counts(self, start: float, end: float, step: int) -> Counts:
        """Posts by class, in bars of `step` seconds from `start`, which is rounded down.

        A step is whole minutes or, within the last hour, a multiple of 5 seconds. Long periods
        are quickest if `start` and `step` are whole quarter hours. ValueError for any other step.
        """
        with self.database.reading() as db:
            found = counts.read_counts(db, start, end, step)
        if step % MINUTE:
            expired = math.ceil((self.clock() - counts.FINE_FOR - found.start) / step)
            found.known = [known and bar >= expired for bar, known in enumerate(found.known)]
        return found

    def extent(self, since: float = 0) -> Span | None:
        """From the first minute with posts to the end of the last. None if there are none."""
        with self.database.reading() as db:
            first, last = db.execute(
                """SELECT (SELECT min(start) FROM counts WHERE step = 60 AND start >= ?),
                          (SELECT max(start) FROM counts WHERE step = 60)""",
                (since,),
            ).fetchone()
        return None if first is None else (first, last + MINUTE)

    def watched(self, start: float, end: float) -> list[Span]:
        """The parts of a period in which posts would have been seen."""
        with self.database.reading() as db:
            return counts.read_watched(db, start, end)

    def last_arrival(self) -> float | None:
        """When a post last came, by the clock and not by its own time."""
        with self.database.reading() as db:
            return read_state(db).get("last_arrival")

    def posts(
        self,
        *,
        label: str | None = None,
        start: float = 0,
        end: float = FOREVER,
        search: str = "",
        before: str | None = None,
        upto: str | None = None,
        most: int = 40,
    ) -> Found:
        """The newest posts of a period that hold every word and "quoted phrase" of `search`.

        A `label` of None picks all classes, and UNLABELLED the abstentions. `before` is a page's
        `next` or a post's `key`, and picks the older ones. `upto` is a post's `key`, and leaves the
        newer ones out of the total too. ValueError if either is no key.
        """
        selection = Selection(label, start, end, search)
        if upto:
            selection.end_at(int(upto))
        with self.database.reading() as db:
            numbers = selection.numbers(db, most + 1, int(before) if before else None)
            page = [row.as_post() for row in with_numbers(db, numbers[:most])]
            total, missing = selection.count(db), counts.count_missing(db, label, start, end)
        following = page[-1].key if page and len(numbers) > most else None
        return Found(page, total, following, missing, missing > 0 and not self.path)

    def with_ids(self, ids: Iterable[str]) -> dict[str, list[Post]]:
        """The posts under each id that has any, the newest first."""
        found: dict[str, list[Post]] = {}
        with self.database.reading() as db:
            for row in sorted(with_ids(db, ids), key=lambda row: -row.number):
                found.setdefault(row.id, []).append(row.as_post())
        return found

    def post(self, id: str) -> Post | None:
        """The newest post with this id."""
        return next(iter(self.with_ids([id]).get(id, [])), None)

    def unreviewed(self, among: int = 3000) -> list[Post]:
        """Candidates for a review queue, from the newest `among` posts, the newest first.

        Each text comes once, and none that was given a label here.
        """
        with self.database.reading() as db:
            rows = select(db, "ORDER BY number DESC LIMIT ?", among)
        seen, waiting = {row.text for row in rows if row.given}, []
        for row in rows:
            if row.text not in seen and row.text.strip():
                seen.add(row.text)
                waiting.append(row.as_post())
        return waiting

    def spikes(self, start: float = 0, end: float = FOREVER) -> list[Spike]:
        """Those that overlap the period, the earliest first."""
        with self.database.reading() as db:
            return select_spikes(db, "end > ? AND start < ?", start, end)

    def spike(self, id: int) -> Spike | None:
        """Its posts are `posts(label=spike.label, start=spike.start, end=spike.end)`."""
        with self.database.reading() as db:
            return next(iter(select_spikes(db, "id = ?", id)), None)

    def examples(self, spike: Spike, most: int = 3) -> list[Post]:
        """Different posts of a spike, those with its subject first. Expired posts give none."""
        chosen: dict[tuple[str, ...], Post] = {}
        for search in [*spike.words[:1], ""]:
            selection = Selection(spike.label, spike.start, spike.end, search)
            with self.database.reading() as db:
                found = [
                    row.as_post() for row in with_numbers(db, selection.numbers(db, 10 * most))
                ]
            for post in sorted(found, key=lambda post: -post.confidence):
                chosen.setdefault(tuple(words_of(post.text)), post)
        return list(chosen.values())[:most]

    # Writing

    def add(self, *batches: Labelled) -> None:
        """Stores and counts the posts that are new, in one transaction."""
        now, tally = self.clock(), Tally()
        with self.database.writing() as db:
            for batch in batches:
                self._writer.write(db, batch, tally, now)
            if any(batch.texts for batch in batches):
                write_state(db, last_arrival=now)
            tally.write(db, now)
            retention.make_room(db, self.limits, now)

    def watch(self, start: float, end: float) -> None:
        """Records that posts would have been seen in this span, had there been any."""
        with self.database.writing() as db:
            counts.add_watched(db, start, end)

    def note_label(self, id: str, text: str, label: str | None) -> None:
        """Records the label that somebody gave to a post; None takes it back."""
        self.note_labels([(id, text, label)])

    def note_labels(self, labels: Iterable[tuple[str, str, str | None]]) -> None:
        with self.database.writing() as db:
            db.executemany("UPDATE posts SET given = ?3 WHERE id = ?1 AND text = ?2", labels)

    def delete(self, ids: Iterable[str] = (), texts: Iterable[str] = ()) -> int:
        """Removes the posts with one of these ids or texts, and returns how many there were.

        Their counts stay, and a redelivery does not bring them back. `scrub` must follow.
        """
        tally, texts = Tally(), set(texts)
        with self.database.writing() as db:
            rows = {row.number: row for row in with_ids(db, ids)}
            if texts:  # one pass over the table, as texts have no index
                db.create_function("is_wanted", 1, texts.__contains__)
                rows |= {row.number: row for row in select(db, "WHERE is_wanted(text)")}
            if rows:
                index.remove(db, list(rows.values()))
                posts.remove(db, list(rows.values()), tally, any_text=True)
                tally.write(db, self.clock())
        return len(rows)

    def scrub(self, seconds: float = math.inf) -> bool:
        """Clears removed posts from the index and the log. False if it could not finish."""
        return retention.scrub(self.database, seconds)

    def erase(self, ids: Iterable[str] = (), texts: Iterable[str] = ()) -> int:
        """Like `delete`, but no trace of the posts is left in the files when it returns."""
        erased = self.delete(ids, texts)
        if not retention.scrub(self.database, math.inf, thorough=True):
            raise ArchiveError(
                f"The posts are deleted, but {self.path}-wal may still hold them, as another "
                "program is reading the archive. Close it, and erase them again."
            )
        return erased

    def expire(self, seconds: float = math.inf) -> bool:
        """Removes what is past its age. False if it could not finish. `scrub` must follow."""
        deadline = time.monotonic() + seconds
        with self.database.writing() as db:
            retention.expire_counts(db, self.limits, self.clock())
        while time.monotonic() < deadline:
            with self.database.taking_turns() as db:
                if not retention.expire_posts(db, self.limits, self.clock()):
                    return True
        return False
