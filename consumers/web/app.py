"""The routes."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..archive import ArchiveError
from ..archive.monitor import Monitor
from ..daemons.outputs import Observer
from ..daemons.process import Process
from ..settings.groups import Labelling
from .api import Api
from .archive_routes import ArchiveRoutes
from .arrivals import Arrivals
from .bodies import refusal
from .health import why_unhealthy, why_unready
from .labels import LabelWriter
from .latency import Latency
from .metrics import Metrics
from .overview import Overview
from .posts import Marks
from .replay import Replay
from .review import Review
from .static_files import static_routes


def application(
    process: Process,
    labelling: Labelling,
    labels: LabelWriter,
    observers: list[Observer],
    replay: Replay | None = None,
    *,
    monitor: Monitor | None = None,
    routes: Sequence[Route] = (),
    page: str = "index.html",
) -> Starlette:
    """See `programs.serving` for the arguments."""
    latency, arrivals, marks = Latency(), Arrivals(), Marks(process.model)
    observers += [latency.observe, arrivals.observe, marks.observe]
    archive = monitor.archive if monitor else None
    metrics = Metrics(process, latency, arrivals, monitor.counters if monitor else None)
    overview = Overview(process, labels, arrivals, monitor, replay, labelling.min_examples)
    return Starlette(
        routes=[
            *routes,
            *_operations(process, metrics, replay),
            *Api(labelling, process.model, overview).routes,
            *(ArchiveRoutes(archive, marks, replay).routes if archive else ()),
            *Review(process, labels, archive, replay=replay is not None).routes,
            *static_routes(page),
        ],
        exception_handlers={HTTPException: _refuse, ArchiveError: _archive_failed},
    )


def _operations(process: Process, collector: Metrics, replay: Replay | None) -> list[Route]:
    registry = CollectorRegistry()
    registry.register(collector)
    ProcessCollector(registry=registry)

    # Starlette runs plain functions on a pool of threads. The probes must not queue there.
    async def healthz(request: Request) -> Response:
        return _verdict(why_unhealthy(process.health))

    async def readyz(request: Request) -> Response:
        return _verdict(why_unready(process, replay))

    def metrics(request: Request) -> Response:
        encode, kind = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"Content-Type": kind})

    return [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = refusal(error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def _archive_failed(request: Request, error: Exception) -> Response:
    return refusal(503, str(error))


def _verdict(faults: list[str]) -> Response:
    return PlainTextResponse("\n".join(faults or ["ok"]) + "\n", 503 if faults else 200)
