"""Labels given over HTTP. They go to the training stream, and reach the counts only from there."""

import threading
from collections.abc import Callable

import msgspec
from starlette.exceptions import HTTPException

from ..daemon import in_background
from ..errors import CommandError, Rejection, Stopped
from ..files.examples import ExampleFile, as_read
from ..messages import Example
from ..parser import Classes
from ..settings import Reading
from ..status import Status
from ..streams import Sink, topic_of

_PATIENCE = 10  # seconds


class LabelWriter:
    def __init__(self, status: Status, open_sink: Callable[[], Sink] | None) -> None:
        self._status, self._open_sink = status, open_sink
        self._sink: Sink | None = None
        self._turn = threading.Lock()

    def obstacle(self) -> HTTPException | None:
        """Why no label can be taken, be it for now (503) or in this process (409)."""
        source = self._status.sources.get("training")
        if not self._open_sink:
            return HTTPException(
                409,
                "This process has no training file or topic to write labels to. Start it with "
                "one, as in --training labels.jsonl --follow.",
            )
        if not (source and self._status.learner):
            return HTTPException(503, "No model is loaded yet. Try again once it is.")
        if not (source.endless or topic_of(source.name)):
            return HTTPException(
                409,
                f"{source.name} is not followed, so a label added to it would not be read. "
                "Use a JSON Lines or CSV file, and pass --follow.",
            )
        if source.name in self._status.outages:
            return HTTPException(503, "Kafka is unreachable. Try again once it is back.")
        return None

    def write(self, identity: str | None, text: str, label: object) -> dict[str, str | None]:
        """Returns once the event is safe. What the trainer would reject is refused here."""
        if obstacle := self.obstacle():
            raise obstacle
        learner, address = self._status.learner, self._status.sources["training"].name
        assert learner
        reading, known = learner.progress.reading, list(learner.classes.labels)
        if not self._turn.acquire(timeout=_PATIENCE):
            raise HTTPException(503, f"An earlier label is still waiting for {address}.")
        example = Example(text, identity)

        def work() -> None:
            try:
                example.label = Classes(learner.progress.rules, known).admit(label)
                if topic_of(address):
                    self._publish(reading, example)
                else:
                    ExampleFile(address, reading).write([example])
            finally:
                self._status.beats.pop("label", None)  # a sink beats, but this is no loop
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
        assert self._open_sink
        self._sink = self._sink or self._open_sink()
        self._sink.write([event])
        self._sink.flush()
