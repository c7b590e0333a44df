"""The routes."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..archive import Archive
from ..daemons.labeller import Observer
from ..daemons.process import Process
from ..settings.groups import Labelling
from .api import Api
from .bodies import refusal
from .health import why_unhealthy, why_unready
from .labels import LabelWriter
from .metrics import Latency, Metrics
from .review import Review
from .static_files import static_routes
from .traffic import Traffic


def application(
    process: Process,
    labelling: Labelling,
    labels: LabelWriter,
    observers: list[Observer],
    replay: str | None = None,
    *,
    archive: Archive | None = None,
    routes: Sequence[Route] = (),
    page: str = "index.html",
) -> Starlette:
    """`replay` is what the demo replays, so that the page can say so.

    `routes` come before the usual ones, and `page` is the file of static/ that is served at /.
    """
    latency, traffic = Latency(), Traffic(process.counters.labelling, process.model)
    observers += [latency.observe, traffic.observe]
    api = Api(labelling, process, labels, traffic, replay)
    review = Review(process, labels, archive)
    usual = [*_operations(process, latency), *api.routes, *review.routes, *static_routes(page)]
    return Starlette(routes=[*routes, *usual], exception_handlers={HTTPException: _refuse})


def _operations(process: Process, latency: Latency) -> list[Route]:
    registry = CollectorRegistry()
    registry.register(Metrics(process, latency))
    ProcessCollector(registry=registry)

    # Starlette runs plain functions on a pool of threads. The probes must not queue there.
    async def healthz(request: Request) -> Response:
        return _verdict(why_unhealthy(process.health))

    async def readyz(request: Request) -> Response:
        return _verdict(why_unready(process))

    def metrics(request: Request) -> Response:
        encode, kind = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"Content-Type": kind})

    return [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = refusal(error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


def _verdict(faults: list[str]) -> Response:
    return PlainTextResponse("\n".join(faults or ["ok"]) + "\n", 503 if faults else 200)
