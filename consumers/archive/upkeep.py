"""The work that an archive needs now and then: finding spikes, expiring and scrubbing."""

import math
import time
from collections.abc import Iterator

from . import spikes
from .archive import Archive
from .counts import FINE_FOR
from .rises import WIDTHS
from .shapes import HOUR, MINUTE

_AT_ONCE = 1.0  # seconds for each job in a step, so that none holds up the search or a stop
_EXPIRE_EVERY = MINUTE
_SCRUB_SHARE = 0.02  # of the time; a firehose deletes posts without end
_LONGEST_RUN = 24  # hours that are searched at once


class Upkeep:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._waiting: dict[int, int] = {}  # past hours, with their number of changes
        self._expiry_due = self._scrub_due = 0.0

    def step(self) -> None:
        """For every few seconds."""
        now = self._archive.clock()
        searched = self.find_spikes(_AT_ONCE)
        # A spike is named while its posts are still there.
        if searched and now >= self._expiry_due and self._archive.expire(_AT_ONCE):
            self._expiry_due = now + _EXPIRE_EVERY
        if now >= self._scrub_due:
            began = time.monotonic()
            self._archive.scrub(_AT_ONCE)
            self._scrub_due = now + (time.monotonic() - began) / _SCRUB_SHARE

    def finish(self, seconds: float = math.inf) -> None:
        """What is left after `seconds` stays noted in the archive, for whoever opens it next."""
        deadline = time.monotonic() + seconds
        if self.find_spikes(seconds, patient=False):
            self._archive.expire(deadline - time.monotonic())
        self._archive.scrub(max(deadline - time.monotonic(), _AT_ONCE / 2))

    def find_spikes(self, seconds: float = math.inf, patient: bool = True) -> bool:
        """Searches the hours whose counts have changed, in any process. False if some are left.

        If it is `patient`, a past hour waits until posts have stopped arriving for it.
        """
        database, now = self._archive.database, self._archive.clock()
        deadline = time.monotonic() + seconds
        with database.reading() as db:
            changes = dict(db.execute("SELECT hour, changes FROM unsearched"))
        before, self._waiting = self._waiting, changes
        due = [
            hour
            for hour in sorted(changes)
            if not patient
            or (hour + 1) * HOUR > now - FINE_FOR
            or before.get(hour) == changes[hour]
        ]
        runs = list(_runs(due))
        for run in runs[-1:] + runs[:-1]:  # the present must not wait for a backlog
            self._search(run[0], run[-1], now)
            if time.monotonic() > deadline:
                return False
        return len(due) == len(changes)

    def _search(self, first: int, last: int, now: float) -> None:
        """Changes that come meanwhile set `fresh` again, and so are left for the next search."""
        hours = (first, last)
        with self._archive.database.writing() as db:
            db.execute("UPDATE unsearched SET fresh = NULL WHERE hour BETWEEN ? AND ?", hours)
            query = "SELECT min(since) FROM unsearched WHERE hour BETWEEN ? AND ?"
            since = db.execute(query, hours).fetchone()[0]
        if since is None:  # another worker has done it
            return
        # New counts are also part of the windows that end later.
        spikes.search(self._archive, since, min((last + 1) * HOUR + WIDTHS[-1], now + MINUTE))
        with self._archive.database.writing() as db:
            db.execute("DELETE FROM unsearched WHERE hour BETWEEN ? AND ? AND fresh IS NULL", hours)
            db.execute("UPDATE unsearched SET since = fresh WHERE hour BETWEEN ? AND ?", hours)


def _runs(hours: list[int]) -> Iterator[list[int]]:
    run: list[int] = []
    for hour in hours:
        if run and hour - run[0] >= _LONGEST_RUN:
            yield run
            run = []
        run.append(hour)
    if run:
        yield run
