"""Tells an Apprise address of each new spike, once, however many processes share the archive."""

import logging
import re
from collections import Counter
from datetime import UTC, datetime

from ..daemons.logs import printable
from ..errors import CommandError
from .archive import Archive
from .rows import select_spikes
from .shapes import MINUTE, Post, Spike, describe_size

log = logging.getLogger("stream_nb")

_RECENT = 10 * MINUTE  # a spike found later than this after its end is not sent
_GIVE_UP_AFTER = 60 * MINUTE
_LEASE = 30  # seconds for which one process may send a spike; after that, any may retry
_SUBJECT_WAIT = 20  # seconds that a spike without a subject waits for one
_LONGEST_QUOTE = 280  # characters

# What chat services would take for a call to everybody, a mention or a link with a false name
_CALL = re.compile(r"(?i)@(?=everyone|here|channel|all\b|room)")
_TAG = re.compile(r"<(?=[@!#]|\w+:)")

_DUE = """announced IS NULL AND end > found - ?2 AND found > ?1 - ?3
          AND (claimed IS NULL OR claimed <= ?1 - ?4) AND (words != '[]' OR found <= ?1 - ?5)"""


class Receiver:
    """The address holds secrets, so no message here quotes it, and Apprise's own log is off."""

    def __init__(self, url: str) -> None:
        try:
            import apprise
        except ImportError:
            raise CommandError("--notify needs an extra: pip install apprise") from None
        logging.getLogger("apprise").disabled = True
        self._services = apprise.Apprise()
        if not self._services.add(url):
            raise CommandError(
                "--notify is not an address that Apprise knows. Examples are slack://TOKEN/CHANNEL "
                "and, for a plain webhook, json://HOST:PORT/PATH or jsons:// with TLS."
            )

    def send(self, title: str, body: str) -> bool:
        # Told that this is plain text, Apprise escapes it for services that take HTML or Markdown.
        return bool(self._services.notify(body, title, notify_type="warning", body_format="text"))


class Notifier:
    def __init__(self, archive: Archive, receiver: Receiver, outcomes: Counter[str]) -> None:
        self._archive, self._receiver, self._outcomes = archive, receiver, outcomes

    def step(self, last: bool = False) -> None:
        """Sends what is due. It may wait for the receiver, so it needs a thread of its own."""
        database = self._archive.database
        while spike := self._claim(0 if last else _SUBJECT_WAIT):
            if self._receiver.send(*message(spike, self._archive.examples(spike))):
                self._outcomes["sent"] += 1
                with database.writing() as db:
                    now = self._archive.clock()
                    db.execute("UPDATE spikes SET announced = ? WHERE id = ?", (now, spike.id))
            else:
                self._outcomes["failed"] += 1
                log.warning(
                    "The --notify receiver did not take the message about a spike in %s. "
                    "It is tried again for an hour.", spike.label,
                )  # fmt: skip
                return

    def _claim(self, naming: float) -> Spike | None:
        now = self._archive.clock()
        values = (now, _RECENT, _GIVE_UP_AFTER, _LEASE, naming)
        with self._archive.database.reading() as db:
            if not select_spikes(db, _DUE, *values):  # as nearly always, so take no lock for it
                return None
        with self._archive.database.writing() as db:
            for spike in select_spikes(db, _DUE, *values):
                db.execute("UPDATE spikes SET claimed = ? WHERE id = ?", (now, spike.id))
                return spike
        return None


def message(spike: Spike, examples: list[Post]) -> tuple[str, str]:
    """The title and body. Apprise escapes no titles, so that has only letters and digits."""
    subject = ", ".join(spike.words[:3])
    title = "Spike in " + re.sub(r"[^\w -]+", " ", spike.label) + (subject and f": {subject}")
    since = datetime.fromtimestamp(spike.start, UTC).strftime("%Y-%m-%d %H:%M UTC")
    lines = [
        f"{_inert(spike.label)} since {since}: {describe_size(spike.count, spike.usual)}.",
        f"Subject: {', '.join(spike.words)}" if spike.words else "No word stands out.",
        *(f"“{_inert(post.text)}”" for post in examples),
    ]
    return title, "\n".join(lines)


def _inert(text: str) -> str:
    line = " ".join(text.split())
    line = line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 1] + "…"
    return printable(_TAG.sub("‹", _CALL.sub("＠", line)))
