"""The HTTP API: predictions, explanations and the status."""

from typing import Annotated

from msgspec import Meta, Struct, structs
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..errors import Rejection
from ..events.fields import read_id
from ..events.shapes import Answer
from ..model.answers import answer
from ..model.learner import CurrentModel
from ..settings.groups import Labelling
from .bodies import read_body, reply
from .overview import Overview

LARGEST_BATCH = 1000


class Query(Struct):
    text: str
    id: str | int | None = None

    def __post_init__(self) -> None:
        try:
            self.id = read_id(self.id)
        except Rejection as rejection:
            raise ValueError(rejection.detail) from None

    @property
    def identity(self) -> str | None:
        return None if self.id is None else str(self.id)


class Api:
    """Whatever takes the model's lock runs on a pool of threads, so that probes never wait."""

    def __init__(self, settings: Labelling, model: CurrentModel, overview: Overview) -> None:
        self._settings, self._model, self._overview = settings, model, overview
        self.routes = [
            Route("/api/predict", self.predict, methods=["POST"]),
            Route("/api/explain", self.explain, methods=["POST"]),
            Route("/api/status", self.status),
        ]

    async def predict(self, request: Request) -> Response:
        body = await read_body(
            request, Query | Annotated[list[Query], Meta(max_length=LARGEST_BATCH)]
        )
        batch = isinstance(body, list)
        answers = await run_in_threadpool(self._answer, body if batch else [body], False)
        return reply(answers if batch else answers[0])

    async def explain(self, request: Request) -> Response:
        answers = await run_in_threadpool(self._answer, [await read_body(request, Query)], True)
        return reply(answers[0])

    def status(self, request: Request) -> Response:
        return reply(self._overview.status())

    def _answer(self, queries: list[Query], explain: bool) -> list[Answer]:
        learner = self._model.learner
        if learner is None:
            raise HTTPException(503, "No model is loaded yet. Try again once it is.")
        ids, texts = [query.identity for query in queries], [query.text for query in queries]
        return answer(learner, ids, texts, structs.replace(self._settings, explain=explain))
