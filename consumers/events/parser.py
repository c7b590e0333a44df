"""Messages to events: each becomes examples or posts, is skipped, or is rejected with a reason."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ..errors import Rejection
from ..settings.groups import Reading
from ..streams.records import Batch
from . import fields, payloads
from .classes import Classes
from .shapes import Events, Example

_decode_example = msgspec.json.Decoder(Example).decode
_decode = msgspec.json.Decoder().decode
_MEANT_AS_JSON = re.compile(r"\s*(\{|\[\s*[\[{\"])")


@dataclass
class Parsed:
    events: Events
    rejections: list[tuple[int, Rejection]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by reason


@dataclass
class Parser:
    """Without `classes` it reads posts, and ignores any label."""

    reading: Reading
    classes: Classes | None = None
    forget: bool = False  # take every example as one to forget
    optional_labels: bool = False  # accept posts among the examples
    timed: bool = False  # read event times; otherwise they pass as they are
    keep_original: bool = False
    post_times: bool = False  # times as seconds or None; an unreadable one rejects nothing

    @property
    def _needs_label(self) -> bool:
        return bool(self.classes) and not (self.forget or self.optional_labels)

    def parse(self, batch: Batch) -> Parsed:
        if events := self._parse_plain(batch):
            return Parsed(events)
        parsed = Parsed(Events(batch))
        for index in range(len(batch.records)):
            try:
                self._parse_record(parsed, index)
            except Rejection as rejection:
                parsed.rejections.append((index, rejection.with_traceback(None)))
        if not any(parsed.events.weak):
            parsed.events.weak = []
        return parsed

    def _parse_plain(self, batch: Batch) -> Events | None:
        """The same result in a few passes, if every record is a plain, good example or post."""
        reading, rows = self.reading, batch.records
        if self.forget or self.timed or self.post_times or self.keep_original:
            return None
        if batch.syntax == "text":
            return None
        try:
            if not batch.original:
                paths = (
                    reading.text_field,
                    reading.label_field,
                    reading.id_field,
                    reading.time_field,
                )
                if any(path not in (None, own) for path, own in zip(paths, _PLAIN, strict=True)):
                    return None
                if max(map(len, rows), default=0) > reading.max_message_size:
                    return None
                rows = list(map(_decode_example, rows))
            spellings = self.classes.spellings if self.classes else None
            labels = [] if spellings is None else [spellings[row.label] for row in rows]
            ids = [str(row.id) if type(row.id) is int else row.id or None for row in rows]
        except (msgspec.MsgspecError, ValueError, TypeError, KeyError, AttributeError):
            return None
        if max(map(len, filter(None, ids)), default=0) > fields.LONGEST_ID:
            return None
        texts, times = [row.text for row in rows], [row.ts for row in rows]
        forgets = [row.forget for row in rows]
        events = Events(batch, list(range(len(rows))), ids, texts, labels, times, forgets)
        if any(weak := [row.weak for row in rows]):
            events.weak = weak
        return events

    def _parse_record(self, parsed: Parsed, index: int) -> None:
        batch = parsed.events.batch
        record = batch.records[index]
        if isinstance(record, Rejection):
            raise record
        if isinstance(record, Example):
            original = batch.original(index) if batch.original and self.keep_original else None
            self._append(parsed.events, index, record, original)
            return
        document = self._read_message(record, batch.syntax)
        if isinstance(document, str):
            if not document.strip():
                parsed.skipped["keep_alive"] += 1
            elif self._needs_label:
                raise Rejection("no_label", "it is plain text, with no label")
            else:
                self._append(parsed.events, index, Example(document), document)
            return
        if deleted := payloads.deleted_in(document):
            parsed.events.deleted += filter(None, map(fields.read_id, deleted))
            parsed.skipped["deletion"] += 1
            return
        posts = payloads.posts_in(document)
        if isinstance(self._pick("text", document, named_only=True), str) and len(posts) != 1:
            posts = [payloads.Post(document)]
        if not posts:
            parsed.skipped["notice"] += 1
        for post in posts:
            try:
                example = self._extract(post, document)
                if example is None:
                    parsed.skipped["notice"] += 1
                else:
                    original = document if len(posts) == 1 else post.document
                    self._append(parsed.events, index, example, original)
            except Rejection as rejection:  # one bad post does not spoil its page
                parsed.rejections.append((index, rejection.with_traceback(None)))

    def _read_message(self, message: bytes | str | None, syntax: str) -> str | dict[str, Any]:
        if message is None:
            raise Rejection("tombstone", "the message has no value")
        if len(message) > self.reading.max_message_size:
            raise Rejection("too_large", f"it is longer than {self.reading.max_message_size:,}")
        if isinstance(message, bytes):
            message = message.decode("utf-8-sig", "surrogateescape")
        if fields.is_undecodable(message):
            raise Rejection("invalid_encoding", "it has bytes that are not valid text")
        message = message.removeprefix("\ufeff")  # where files were joined end to end
        if syntax == "text" or not message.strip():
            return message
        if syntax == "auto" and not _MEANT_AS_JSON.match(message):
            return message
        try:
            try:
                document = _decode(message)
            except msgspec.DecodeError:
                document = json.loads(message, strict=False)  # also takes NaN and half characters
        except RecursionError:
            raise Rejection("broken_json", "it is nested too deeply") from None
        except ValueError as error:
            raise Rejection("broken_json", f"it is not JSON: {error}") from None
        if not isinstance(document, str | dict):
            raise Rejection("wrong_type", f"the message is {fields.kind_of(document)}")
        return document

    def _pick(self, role: str, *documents: dict[str, Any], named_only: bool = False) -> Any:
        path = getattr(self.reading, f"{role}_field", None)
        for document in documents:
            if path:
                value = fields.at_path(document, path)
            else:
                names = [] if named_only else fields.usual(role, document)
                value = document[names[0]] if names else None
            if value is not None:
                return value
        return None

    def _extract(self, post: payloads.Post, envelope: dict[str, Any]) -> Example | None:
        places = (post.document,) if post.document is envelope else (post.document, envelope)

        def pick(role: str, platform: Any = None) -> Any:
            named = getattr(self.reading, f"{role}_field", None)
            return self._pick(role, *places) if named or platform is None else platform

        text = pick("text", post.text)
        if text is None:
            if payloads.is_notice(post.document) and pick("label") is None:
                return None
            raise Rejection("no_text", f"it has no text; its fields are {_names(post.document)}")
        if not isinstance(text, str):
            raise Rejection("wrong_type", f"the text is {fields.kind_of(text)}")
        if not self.classes:
            return Example(text, pick("id", post.id), None, pick("time", post.time))
        label, forget = pick("label"), fields.read_flag(pick("forget"))
        if label is None and self._needs_label and not forget:
            raise Rejection("no_label", f"it has no label; its fields are {_names(post.document)}")
        weak = fields.read_flag(pick("weak"), "weak")
        return Example(text, pick("id", post.id), label, pick("time", post.time), forget, weak)

    def _append(self, events: Events, index: int, example: Example, original: Any) -> None:
        identity, forget, label = fields.read_id(example.id), example.forget or self.forget, None
        moment = example.ts if isinstance(example.ts, str | int | float) else None
        if self.timed and (moment := fields.read_time(example.ts)) is None:
            moment = events.batch.stamp(index)
        if self.post_times:
            try:
                moment = fields.read_time(example.ts) or events.batch.stamp(index)
            except Rejection:
                moment = events.batch.stamp(index)
        if self.keep_original:
            events.originals.append(_encodable(original))
        if self.classes:  # last, so that a rejected example never opens a class
            lenient = forget or self.optional_labels
            label = (fields.read_label if lenient else self.classes.admit)(example.label)
        events.origins.append(index)
        events.ids.append(identity)
        events.texts.append(fields.well_formed(example.text))
        events.labels.append(label)
        events.times.append(moment)
        events.forgets.append(forget)
        events.weak.append(example.weak)


_PLAIN = ("text", "label", "id", "ts")


def _encodable(original: Any) -> msgspec.Raw:
    try:
        try:
            return msgspec.Raw(msgspec.json.encode(original))
        except UnicodeEncodeError:
            mended = fields.well_formed(json.dumps(original, ensure_ascii=False))
            return msgspec.Raw(msgspec.json.encode(json.loads(mended)))
    except RecursionError:
        raise Rejection("broken_json", "it is nested too deeply") from None


def _names(document: dict[str, Any]) -> str:
    return ", ".join(fields.well_formed(name[:40]) for name in list(document)[:20]) or "none"
