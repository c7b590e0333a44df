"""Records to events: each becomes examples or posts, is skipped, or is rejected with a reason.

decode (decoders/) -> recognise (rows.py, recognisers/) -> select -> check (columns.py)
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING, Any

from msgspec import Raw

from ..errors import Rejection
from ..settings.groups import Reading, Selection
from ..streams.records import Batch
from .classes import Classes
from .columns import Columns
from .decoders import json_text
from .decoders.messages import Decoded, Decoder
from .picker import Picker
from .rows import RowFinder, Rows
from .selection import Languages, Words
from .shapes import Events, Example

if TYPE_CHECKING:
    from .decoders.registry import Registry


@dataclass
class Parsed:
    events: Events
    rejections: list[tuple[int, Rejection]] = field(default_factory=list)  # by record
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    rounded_ids: int = 0  # that were dropped, since they no longer tell posts apart


@dataclass
class Parser:
    """Without `classes` it reads posts, and ignores any label."""

    reading: Reading
    classes: Classes | None = None
    forget: bool = False  # take every example as one to forget
    optional_labels: bool = False  # accept posts among the examples
    timed: bool = False  # read event times; otherwise an example's pass as they are
    keep_original: bool = False
    post_times: bool = False  # times as seconds or None; an unreadable one rejects nothing
    optional_text: bool = False  # an event without a text has an empty one
    selection: Selection = field(default_factory=Selection)
    registry: "Registry | None" = None

    def __post_init__(self) -> None:
        self.start_source()

    @property
    def needs_labels(self) -> bool:
        return bool(self.classes) and not (self.forget or self.optional_labels)

    @property
    def _reads_examples(self) -> bool:
        """Also where their labels are dropped, as by `feed --no-labels`."""
        return bool(self.classes) or self.optional_labels

    @property
    def description(self) -> str | None:
        """How the source's JSON is being read, once there has been some."""
        return ", ".join(self._finder.description or ()) or None

    def start_source(self) -> None:
        """Begin afresh with the settings as they are now. An EventReader calls this."""
        selection, roles = self.selection, ["text", "id"]
        if self._reads_examples or self.timed or self.post_times:
            roles += ["time"]
        if self._reads_examples:
            roles += ["forget"]
        if self.classes:
            roles += ["label", "weak"]
        if selection.lang:
            roles += ["lang"]
        picker = Picker(self.reading, tuple(roles))
        self._decoder = Decoder(self.reading.max_message_size, self.registry, self.needs_labels)
        self._finder = RowFinder(picker, bool(self.classes), self.registry)
        self._words = Words(selection.match) if selection.match else None
        self._languages = Languages(selection.lang) if selection.lang else None

    def parse(self, batch: Batch) -> Parsed:
        if not batch.records:
            return Parsed(Events(batch))
        decoded = self._decoder.decode(batch)
        rows = self._finder.find(batch, decoded.documents)
        columns = Columns(rows)
        events = Events(batch, rows.origins, deleted=rows.deleted)
        events.texts = columns.texts(self.optional_text)
        if self._reads_examples and not self.forget:
            events.forgets = columns.flags("forget")
        else:
            events.forgets = [self.forget] * len(rows.origins)
        self._select(rows, events, columns)
        events.ids = columns.ids()
        events.times = self._times(events, columns)
        if self.keep_original:
            events.originals = _originals(batch, decoded, rows, columns)
        if self.classes:
            events.weak = columns.flags("weak")
            optional = events.forgets if self.needs_labels else [True] * len(rows.origins)
            events.labels = columns.labels(self.classes.admit, self.classes.spellings, optional)
        parsed = Parsed(events, rows.rejections, rows.skipped, columns.rounded_ids)
        if columns.faults:
            _drop(parsed, columns.faults)
        if not any(events.weak):
            events.weak = []
        return parsed

    def _select(self, rows: Rows, events: Events, columns: Columns) -> None:
        if self._languages:
            for row, language in enumerate(rows.columns["lang"]):
                # An event that forgets a post need not repeat its language.
                is_excused = events.forgets[row] and not language
                if not (is_excused or self._languages.include(language)):
                    columns.faults.setdefault(row, "other_language" if language else "no_language")
        if self._words:
            for row, text in enumerate(events.texts):
                if row not in columns.faults and not self._words.are_in(text):
                    columns.faults[row] = "no_match"

    def _times(self, events: Events, columns: Columns) -> list[Any]:
        if not (self.timed or self.post_times):
            as_written = self._reads_examples
            return columns.times_as_written() if as_written else [None] * len(events.origins)
        moments = columns.times() if self.timed else columns.readable_times()
        if None not in moments:
            return moments
        stamp, pairs = events.batch.stamp, zip(moments, events.origins, strict=True)
        return [stamp(origin) if moment is None else moment for moment, origin in pairs]


def _originals(batch: Batch, decoded: Decoded, rows: Rows, columns: Columns) -> list[Raw]:
    """A message's own bytes, where it is JSON and holds one post. Else the post, as JSON."""
    origins = rows.origins
    one_each = origins == list(range(len(decoded.verbatim)))
    if one_each and None not in decoded.verbatim and list not in map(type, decoded.documents):
        return list(map(json_text.on_one_line, decoded.verbatim))
    posts = Counter(origins)

    def original(row: int) -> Raw:
        origin = origins[row]
        document = decoded.documents[origin]
        if isinstance(document, Example):
            return json_text.encode(batch.original(origin) if batch.original else None)
        if posts[origin] > 1 or isinstance(document, list):
            return json_text.encode(rows.documents[row])
        verbatim = decoded.verbatim[origin]
        return json_text.encode(document) if verbatim is None else json_text.on_one_line(verbatim)

    return columns.read(list(range(len(origins))), original)


def _drop(parsed: Parsed, faults: dict[int, Rejection | str]) -> None:
    events = parsed.events
    for row, fault in faults.items():
        if isinstance(fault, str):
            parsed.skipped[fault] += 1
        else:
            parsed.rejections.append((events.origins[row], fault))
    parsed.rejections.sort(key=lambda rejection: rejection[0])
    kept = [row not in faults for row in range(len(events.origins))]
    for name in ("origins", "ids", "texts", "labels", "times", "forgets", "originals", "weak"):
        setattr(events, name, list(compress(getattr(events, name), kept)))
