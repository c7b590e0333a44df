"""Runs `label` inside the test's process, which is far quicker than starting the command."""

import logging

import pytest

from stream_nb import TextClassifier
from stream_nb_consumers.daemons.process import Process
from stream_nb_consumers.programs import label as program
from stream_nb_consumers.settings.loading import Configuration
from stream_nb_consumers.streams.addresses import parse_address
from support import sample_events


@pytest.fixture(scope="session")
def sample_model(tmp_path_factory):
    model, events = TextClassifier(), sample_events()
    model.learn_many([event["text"] for event in events], [event["label"] for event in events])
    model.save(path := tmp_path_factory.mktemp("model") / "sample.zip")
    return path


@pytest.fixture
def label_here(sample_model, tmp_path, monkeypatch):
    """Takes sources, and settings as their flags would give them. Returns what was logged."""
    monkeypatch.chdir(tmp_path)
    log, handler, lines = logging.getLogger("stream_nb"), logging.Handler(), []
    handler.emit = lambda record: lines.append(record.getMessage())
    level = log.level

    def run(*sources, model=sample_model, **flags):
        lines.clear()
        flags = {name: value if value is True else str(value) for name, value in flags.items()}
        posts = [parse_address(str(source)) for source in sources]
        program.label(Configuration(flags, None), Process(), posts, str(model))
        return "\n".join(lines)

    log.addHandler(handler)
    log.setLevel(logging.INFO)
    yield run
    log.removeHandler(handler)
    log.setLevel(level)
