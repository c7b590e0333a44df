"""Helpers that drive a file source directly."""

import logging
from contextlib import closing

from stream_nb_consumers.settings.groups import Reading, Streaming
from stream_nb_consumers.streams.files.source import FileSource
from stream_nb_consumers.streams.options import ReadOptions


def opened(path, labelled=True, follow=False, health=None, **options):
    how = ReadOptions(Reading(), Streaming(follow=follow), labelled, **options)
    return closing(FileSource(str(path), how, health))


def listen(caplog, monkeypatch):
    """Send the log to `caplog`, however an earlier test left it."""
    log = logging.getLogger("stream_nb")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)
    caplog.set_level(logging.INFO, "stream_nb")


def drain(source):
    """The batches that are there now."""
    batches = []
    while (batch := source.read(0)).records or not source.caught_up:
        batches += [batch] if batch.records else []
    return batches


def records(source):
    return [record for batch in drain(source) for record in batch.records]
