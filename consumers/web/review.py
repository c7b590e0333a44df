"""The routes of the Review panel: which posts to ask about, and the labels given to them."""

from msgspec import structs
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from .api import Query
from .bodies import read_body, reply
from .labels import LabelWriter
from .sample import Sample

_QUEUE_LENGTH = 40


# A field such as "forget" must not be dropped in silence, and the example learned.
class Submission(Query, kw_only=True, forbid_unknown_fields=True):
    label: str | int | float | bool


class Review:
    def __init__(self, labels: LabelWriter, sample: Sample) -> None:
        self._labels, self._sample = labels, sample
        self.routes = [
            Route("/api/labels", self.submit, methods=["POST"]),
            Route("/page/review", self.queue),
        ]

    async def submit(self, request: Request) -> Response:
        given = await read_body(request, Submission)
        if not given.text.strip():
            raise HTTPException(422, "The text is empty, so there is nothing to learn.")
        receipt = await run_in_threadpool(
            self._labels.write, given.identity, given.text, given.label
        )
        self._sample.note_label(given.identity, given.text, receipt["label"] or "")
        return reply(receipt, 202)

    async def queue(self, request: Request) -> Response:
        return reply([structs.asdict(post) for post in self._sample.least_certain(_QUEUE_LENGTH)])
