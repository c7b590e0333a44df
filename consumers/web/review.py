"""The routes of the Review panel: which posts to ask about, and the labels given to them."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..archive import Archive
from ..daemons.process import Process
from .api import Query
from .bodies import read_body, reply
from .labels import LabelWriter
from .posts import shown

_QUEUE_LENGTH = 40


# A field such as "forget" must not be dropped in silence, and the example learned.
class Submission(Query, kw_only=True, forbid_unknown_fields=True):
    label: str | int | float | bool


class Review:
    def __init__(self, process: Process, labels: LabelWriter, archive: Archive | None) -> None:
        self._model, self._labels, self._archive = process.model, labels, archive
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
        if self._archive and given.identity:
            note = self._archive.note_label
            await run_in_threadpool(note, given.identity, given.text, receipt["label"])
        return reply(receipt, 202)

    def queue(self, request: Request) -> Response:
        posts = self._archive.unreviewed() if self._archive else []
        posts.sort(key=lambda post: post.confidence)
        model = self._model.learner.model if self._model.learner else None
        return reply([shown(post, model) for post in posts[:_QUEUE_LENGTH]])
