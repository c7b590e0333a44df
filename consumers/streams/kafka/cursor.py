"""A reader's offsets in a topic, and the gaps that open when the log changes under them."""

import logging

from ...errors import CommandError
from .clients.protocols import LastRecords, Offsets
from .position import TopicPosition
from .view import View

log = logging.getLogger("stream_nb")


class Cursor:
    """A gap stops the command unless `accept_gaps`. `wanted` are the partitions; None is all."""

    def __init__(
        self,
        name: str,
        stored: TopicPosition | None,
        view: View,
        wanted: list[int] | None,
        accept_gaps: bool,
    ) -> None:
        self._name, self._wanted, self._accept_gaps = name, wanted, accept_gaps
        self.topic_id = stored.topic_id if stored else view.id
        # These also keep what was stored for partitions that are not read now.
        self._offsets: Offsets = dict(stored.offsets) if stored else {}
        self._last_records: LastRecords = dict(stored.last_records) if stored else {}
        # A new reader starts at what these still hold. Any other partition starts at 0.
        self._unstarted = set() if stored else set(view.partitions)
        self._reading: list[int] = []

    def wants(self, partition: int) -> bool:
        return not self._wanted or partition in self._wanted

    @property
    def offsets(self) -> Offsets:
        """Of the partitions that are being read."""
        offsets = self._offsets
        return {p: offsets[p] for p in self._reading if p in offsets}

    @property
    def last_records(self) -> LastRecords:
        return {p: last for p, last in self._last_records.items() if p in self._reading}

    def position(self) -> TopicPosition:
        offsets, last_records = sorted(self._offsets.items()), sorted(self._last_records.items())
        return TopicPosition(self.topic_id, dict(offsets), dict(last_records))

    def advance(self, positions: Offsets, last_records: LastRecords) -> None:
        """A consumer starts again just after the last record, so its position may be behind."""
        moved = {
            p: at
            for p, at in positions.items()
            if at > self._offsets[p] or last_records.get(p) != self._last_records.get(p)
        }
        self._offsets = self._offsets | moved
        self._last_records = self._last_records | last_records

    def fits(self, view: View) -> bool:
        unread = [p for p in view.ends if self.wants(p) and p not in self._reading]
        return view.id == self.topic_id and not unread

    def fit_to(self, view: View) -> None:
        """Take up new partitions, and look for a recreated topic and for loss to retention."""
        if view.id != self.topic_id:
            self.report_gap(
                f"{self._name} was recreated: the {sum(self._offsets.values()):,} messages read "
                "from the old topic are gone from the broker, with any that were not yet read"
            )
            self.topic_id, self._offsets, self._last_records = view.id, {}, {}
            self._unstarted = set(view.partitions)
        starts = {p: start for p, start in view.starts.items() if self.wants(p)}
        offsets = {
            p: self._offsets.get(p, start if p in self._unstarted else 0)
            for p, start in starts.items()
        }
        if lost := sum(max(starts[p] - at, 0) for p, at in offsets.items()):
            self.report_gap(f"{lost:,} unread messages of {self._name} were lost to retention")
        self._offsets = self._offsets | {p: max(at, starts[p]) for p, at in offsets.items()}
        self._last_records = {
            p: last for p, last in self._last_records.items() if last.offset + 1 >= starts.get(p, 0)
        }
        self._reading = sorted(offsets)

    def beyond_the_end(self, view: View) -> Offsets:
        """The end of each partition that is shorter than what was read of it."""
        return {p: view.ends[p] for p, at in self.offsets.items() if at > view.ends.get(p, at)}

    def cut_back(self, cuts: dict[int, int | None]) -> None:
        """Go back to where each log was truncated. None is a cut that the broker cannot place."""
        offsets = self._offsets
        cuts = {p: at for p, at in cuts.items() if at is None or at < offsets[p]}
        if not cuts:  # only records that the client had fetched ahead are gone
            return
        known = {p: at for p, at in cuts.items() if at is not None}
        count = sum(offsets[p] - at for p, at in known.items())
        amount = f"its last {count:,}" if len(known) == len(cuts) else "some"
        self.report_gap(
            f"{self._name} has lost {amount} messages, already read: partition "
            f"{', '.join(map(str, sorted(cuts)))} was truncated, as by an unclean leader election"
        )
        self._offsets = offsets | known
        self._last_records = {p: last for p, last in self._last_records.items() if p not in cuts}

    def report_gap(self, problem: str) -> None:
        if not self._accept_gaps:
            raise CommandError(
                f"{problem}. To keep the counts and go on from what it holds now, "
                "pass --accept-gaps."
            )
        log.warning("%s. Going on with the counts kept.", problem)
