"""The HTTP API, and the three further questions that the page asks."""

from typing import Annotated, Any

from msgspec import Meta, Struct, structs
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..daemons.process import Process
from ..errors import Rejection
from ..events.fields import read_id
from ..events.shapes import Answer
from ..model.answers import answer
from ..settings.groups import Labelling
from .bodies import read_body, reply
from .labels import LabelWriter
from .overview import overview
from .sample import Post
from .timeline import WINDOWS
from .traffic import Traffic

LARGEST_BATCH = 1000

_SHOWN = 40  # posts in the feed or the review queue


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

    def __init__(
        self,
        settings: Labelling,
        process: Process,
        labels: LabelWriter,
        traffic: Traffic,
        replay: str | None,
    ) -> None:
        self._settings, self._process, self._labels = settings, process, labels
        self._traffic, self._replay = traffic, replay
        self.routes = [
            Route("/api/predict", self.predict, methods=["POST"]),
            Route("/api/explain", self.explain, methods=["POST"]),
            Route("/api/status", self.status),
            Route("/page/trends", self.trends),
            Route("/page/feed", self.feed),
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
        return reply(overview(self._process, self._labels, self._replay))

    async def trends(self, request: Request) -> Response:
        window = request.query_params.get("window", "5m")
        if window not in WINDOWS:
            raise HTTPException(422, f"The window is one of {', '.join(WINDOWS)}.")
        return reply(self._traffic.report(window))

    async def feed(self, request: Request) -> Response:
        label, word = request.query_params.get("label"), request.query_params.get("word", "")
        return reply(_shown(self._traffic.sample.newest(_SHOWN, label, word.strip())))

    def _answer(self, queries: list[Query], explain: bool) -> list[Answer]:
        learner = self._process.model.learner
        if learner is None:
            raise HTTPException(503, "No model is loaded yet. Try again once it is.")
        ids, texts = [query.identity for query in queries], [query.text for query in queries]
        return answer(learner, ids, texts, structs.replace(self._settings, explain=explain))


def _shown(posts: list[Post]) -> list[dict[str, Any]]:
    return [{k: v for k, v in structs.asdict(post).items() if k != "words"} for post in posts]
