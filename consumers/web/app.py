"""The routes."""

from importlib import resources

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..daemons.labeller import Observer
from ..daemons.process import Process
from ..settings.groups import Labelling
from .api import Api
from .bodies import refusal
from .health import why_unhealthy, why_unready
from .labels import LabelWriter
from .metrics import Latency, Metrics
from .traffic import Traffic

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def application(
    process: Process,
    labelling: Labelling,
    labels: LabelWriter,
    observers: list[Observer],
    replay: str | None = None,
) -> Starlette:
    """`replay` is what the demo replays, so that the page can say so."""
    latency, traffic = Latency(), Traffic(process.counters.labelling, process.model)
    observers += [latency.observe, traffic.observe]
    api = Api(labelling, process, labels, traffic, replay)
    routes = [*_operations(process, latency), *api.routes, *_page()]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refuse})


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


def _page() -> list[Route]:
    """Read at the start, so that an upgrade on disk cannot give this process a newer page."""

    def route(name: str, content: bytes) -> Route:
        async def send(request: Request) -> Response:
            return Response(content, media_type=_TYPES[name.rpartition(".")[2]])

        return Route("/" if name == "index.html" else f"/static/{name}", send)

    files = (resources.files(__package__) / "static").iterdir()
    return [route(f.name, f.read_bytes()) for f in files if f.name.rpartition(".")[2] in _TYPES]


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = refusal(error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


def _verdict(faults: list[str]) -> Response:
    return PlainTextResponse("\n".join(faults or ["ok"]) + "\n", 503 if faults else 200)
