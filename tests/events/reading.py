"""Runs the parser and the reader in this process."""

import json
import logging
from contextlib import closing, contextmanager

from stream_nb_consumers.events.classes import Classes
from stream_nb_consumers.events.parser import Parser
from stream_nb_consumers.events.reader import EventReader, ReadCounters
from stream_nb_consumers.health import Health
from stream_nb_consumers.settings.groups import Reading, Rules, Streaming
from stream_nb_consumers.streams.files.source import FileSource
from stream_nb_consumers.streams.options import ReadOptions
from stream_nb_consumers.streams.records import Batch


def batch_of(messages, keys=None, headers=None):
    """Bytes, strings and None go in as they are, and anything else as JSON."""
    records = [
        each if each is None or isinstance(each, bytes | str) else json.dumps(each).encode()
        for each in messages
    ]
    return Batch(
        records,
        lambda index: {"offset": index},
        key=lambda index: keys[index] if keys else None,
        headers=lambda index: headers[index] if headers else (),
    )


def parser_of(labelled=False, **options):
    """`options` are those of Reading and of Parser."""
    reading = {name: options.pop(name) for name in Reading.__struct_fields__ if name in options}
    return Parser(Reading(**reading), Classes(Rules()) if labelled else None, **options)


def parse(*messages, keys=None, headers=None, **options):
    return parser_of(**options).parse(batch_of(messages, keys, headers))


def posts(parsed):
    return list(zip(parsed.events.ids, parsed.events.texts, strict=True))


def examples(parsed):
    events = parsed.events
    return list(zip(events.ids, events.texts, events.labels, strict=True))


def reasons(parsed):
    return [rejection.reason for _, rejection in parsed.rejections]


class Batches:
    """A source that gives these batches, and then ends."""

    name, endless, backlog = "topic", False, None

    def __init__(self, *batches):
        self._batches = list(batches)

    def read(self, timeout):
        return self._batches.pop(0)

    @property
    def caught_up(self):
        return not self._batches


@contextmanager
def logged():
    """Collects the program's log lines, whatever handlers other tests have left."""
    lines, log, handler = [], logging.getLogger("stream_nb"), logging.Handler()
    handler.emit = lambda record: lines.append(f"{record.levelname}: {record.getMessage()}")
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield lines
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def read_file(path, content, labelled=True, **options):
    """Write a file and read it to its end. Returns (id, text, label) rows, counters and the log."""
    path.write_text(content)
    parser, counters, rows = parser_of(labelled, **options), ReadCounters(), []
    source = FileSource(str(path), ReadOptions(parser.reading, Streaming(), labelled))
    with closing(source), logged() as lines:
        reader = EventReader(source, parser, Health(), counters)
        reader.seek({})
        while not reader.finished:
            events = reader.read(0)
            labels = events.labels or [None] * len(events.ids)
            rows += zip(events.ids, events.texts, labels, strict=True)
    return rows, counters, "\n".join(lines)
