"""The routes."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..settings import Labelling
from ..status import Status
from ..streams import Sink
from .health import why_unhealthy, why_unready
from .metrics import Metrics


def application(
    labelling: Labelling, status: Status, open_sink: Callable[[], Sink] | None
) -> Starlette:
    return Starlette(routes=_operations(status))


def _operations(status: Status) -> list[Route]:
    registry = CollectorRegistry()
    registry.register(Metrics(status))
    ProcessCollector(registry=registry)

    # Starlette runs plain functions on a pool of threads. The probes must not queue there.
    async def healthz(request: Request) -> Response:
        return _verdict(why_unhealthy(status))

    async def readyz(request: Request) -> Response:
        return _verdict(why_unready(status))

    def metrics(request: Request) -> Response:
        encode, kind = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"Content-Type": kind})

    return [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]


def _verdict(faults: list[str]) -> Response:
    return PlainTextResponse("\n".join(faults or ["ok"]) + "\n", 503 if faults else 200)
