"""Labels given over HTTP. They go to the training stream, and reach the counts only from there."""

import threading

import msgspec
from starlette.exceptions import HTTPException

from ..daemons.process import Process
from ..daemons.threads import in_background
from ..errors import CommandError, Rejection, Stopped
from ..events.classes import Classes
from ..events.shapes import Example
from ..settings.groups import Reading
from ..streams.addresses import Address
from ..streams.files.appending import ExampleFile, as_read
from ..streams.kafka.address import TopicAddress
from ..streams.opening import OpenStreams
from ..streams.options import WriteOptions
from ..streams.protocols import Sink

_PATIENCE = 10  # seconds


class LabelWriter:
    def __init__(self, process: Process, training: Address | None, streams: OpenStreams) -> None:
        self._model, self._health = process.model, process.health
        self._training, self._streams = training, streams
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
        if source.name in self._health.outages:
            return HTTPException(503, "Kafka is unreachable. Try again once it is back.")
        return None

    def write(self, identity: str | None, text: str, label: object) -> dict[str, str | None]:
        """Returns once the event is safe. What the trainer would reject is refused here."""
        if obstacle := self.obstacle():
            raise obstacle
        learner, address = self._model.learner, str(self._training)
        assert learner
        reading, known = learner.checkpoint.reading, list(learner.classes.labels)
        if not self._turn.acquire(timeout=_PATIENCE):
            raise HTTPException(503, f"An earlier label is still waiting for {address}.")
        example = Example(text, identity)

        def work() -> None:
            try:
                example.label = Classes(learner.checkpoint.rules, known).admit(label)
                if isinstance(self._training, TopicAddress):
                    self._publish(reading, example)
                else:
                    ExampleFile(address, reading).write([example])
            finally:
                self._health.retire()  # a sink beats, but this is no loop
                self._turn.release()

        try:  # A sink waits out an outage, however long; a request must not.
            in_background(work, "label").result(_PATIENCE)
        except Rejection as rejection:
            raise HTTPException(422, f"This cannot be learned: {rejection.detail}.") from None
        except (TimeoutError, Stopped):
            raise HTTPException(
                504, f"{address} has not confirmed the label. With an id, it is safe to send again."
            ) from None
        except CommandError as error:
            raise HTTPException(409, str(error)) from None
        except OSError as error:
            raise HTTPException(409, f"Cannot write to {address}: {error.strerror}.") from None
        return {"id": identity, "label": str(example.label), "written_to": address}

    def _publish(self, reading: Reading, example: Example) -> None:
        # The sink takes the key from the attributes `id` and `text`, whatever their JSON names.
        roles = ["id", "text", "label"] if example.id else ["text", "label"]
        names = dict(zip(roles, as_read(example, reading), strict=True))
        event = msgspec.defstruct("Event", roles, rename=names)(
            *(getattr(example, role) for role in roles)
        )
        if len(msgspec.json.encode(event)) > reading.max_message_size:
            raise Rejection("too_large", "it is longer than --max-message-size")
        assert self._training
        self._sink = self._sink or self._streams.sink(self._training, WriteOptions())
        self._sink.write([event])
        self._sink.flush()
