"""Labels given over HTTP. They go to the training stream, and reach the counts only from there."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec
from starlette.exceptions import HTTPException

from ..daemons.process import Process
from ..daemons.threads import in_background
from ..errors import CommandError, Rejection, Stopped
from ..events.shapes import Example
from ..model.learner import Learner
from ..review.training_file import TrainingFile
from ..settings.groups import Reading
from ..streams.addresses import Address
from ..streams.files.address import FileAddress
from ..streams.files.appending import ExampleFile, as_record
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import WriteOptions
from ..streams.protocols import Sink

WRITE_TIMEOUT = 10  # seconds


class LabelWriter:
    def __init__(self, process: Process, training: Address | None, streams: OpenStreams) -> None:
        self._model, self._health = process.model, process.health
        self._training, self._streams = training, streams
        self.address = str(training)
        self._sink: Sink | None = None
        self._turn = threading.Lock()

    def obstacle(self) -> HTTPException | None:
        """Why no label can be taken, be it for now (503) or in this process (409)."""
        source = self._health.source("training")
        if not (self._training and self._training.replayable):
            return HTTPException(
                409,
                "This process has no training file or topic to write labels to. Start it with "
                "one, as in --training labels.jsonl --follow.",
            )
        if not (source and self._model.learner):
            return HTTPException(503, "No model is loaded yet. Try again once it is.")
        if not (source.endless or isinstance(self._training, TopicAddress)):
            return HTTPException(
                409,
                f"{source.name} is not followed, so a label added to it would not be read. "
                "Use a JSON Lines or CSV file, and pass --follow.",
            )
        if cause := self._health.outages.get(source.name):
            is_topic = isinstance(self._training, TopicAddress)
            problem = "Kafka is unreachable" if is_topic else f"No label can be saved: {cause}"
            return HTTPException(503, f"{problem.rstrip('.')}. Try again once it is back.")
        return None

    def admit(self, label: object) -> str:
        """The class that a label stands for. What the trainer would reject is refused here."""
        try:
            return self._learner().classes.check(label)
        except Rejection as rejection:
            raise _unlearnable(rejection) from None

    def can_hold(self, example: Example) -> bool:
        """False if the stream is a table that lacks a column for this kind of event."""
        if isinstance(self._training, TopicAddress):
            return True
        file = ExampleFile(self.address, self._learner().checkpoint.reading)
        with self._refusing():
            file.check(Example(example.text, label=example.label))
        try:
            file.check(example)
        except CommandError:
            return False
        return True

    def stored_text(self, text: str) -> str:
        """The text as the trainer will read it. A table does not keep every character."""
        if self.obstacle() or isinstance(self._training, TopicAddress):
            return text
        try:
            return ExampleFile(self.address, self._learner().checkpoint.reading).stored_text(text)
        except (CommandError, OSError):  # then no label can be written either
            return text

    def write(self, examples: Sequence[Example]) -> None:
        """Returns once the events are safe."""
        reading = self._learner().checkpoint.reading
        if not self._turn.acquire(timeout=WRITE_TIMEOUT):
            raise HTTPException(503, f"An earlier label is still waiting for {self.address}.")

        def work() -> None:
            try:
                if isinstance(self._training, TopicAddress):
                    self._publish(reading, examples)
                else:
                    ExampleFile(self.address, reading).write(examples)
            finally:
                self._health.retire()  # a sink beats, but this is no loop
                self._turn.release()

        with self._refusing():  # A sink waits out an outage, however long; a request must not.
            in_background(work, "label").result(WRITE_TIMEOUT)

    def training_file(self) -> TrainingFile | None:
        if isinstance(self._training, FileAddress) and self._training.replayable:
            own = self._streams.enter_context(OpenStreams(self._streams.network))
            return TrainingFile(self._training, own)
        return None

    def _learner(self) -> Learner:
        if obstacle := self.obstacle():
            raise obstacle
        assert self._model.learner
        return self._model.learner

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Rejection as rejection:
            raise _unlearnable(rejection) from None
        except (TimeoutError, Stopped):
            raise HTTPException(
                504,
                f"{self.address} has not confirmed the label. "
                "With an id, it is safe to send again.",
            ) from None
        except CommandError as error:
            raise HTTPException(409, str(error)) from None
        except OSError as error:
            raise HTTPException(409, f"Cannot write to {self.address}: {error.strerror}.") from None

    def _publish(self, reading: Reading, examples: Sequence[Example]) -> None:
        events = [_as_message(example, reading) for example in examples]
        assert self._training
        self._sink = self._sink or self._streams.sink(self._training, WriteOptions())
        for event in events:
            self._sink.write([event])
        self._sink.flush()


def _as_message(example: Example, reading: Reading) -> msgspec.Struct:
    event = as_record(example, reading)
    if len(msgspec.json.encode(event)) > reading.max_message_size:
        raise Rejection("too_large", "it is longer than --max-message-size")
    return event


def _unlearnable(rejection: Rejection) -> HTTPException:
    return HTTPException(422, f"This cannot be learned: {rejection.detail}.")
