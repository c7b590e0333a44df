"""The page's own files."""

import re
from importlib import resources

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_INCLUDE = re.compile(r"<!-- include (\S+) -->")


def static_routes(page: str) -> list[Route]:
    """Serve `page` at /, with the panels that it includes, and the styles and scripts.

    All are read at the start, so that an upgrade on disk cannot give this process a newer page.
    """
    folder = resources.files(__package__) / "static"
    markup = _INCLUDE.sub(
        lambda include: (folder / include[1]).read_text("utf-8"), (folder / page).read_text("utf-8")
    )
    routes = [_route("/", markup.encode(), "text/html")]
    for file in folder.iterdir():
        if media_type := _TYPES.get(file.name.rpartition(".")[2]):
            routes.append(_route(f"/static/{file.name}", file.read_bytes(), media_type))
    return routes


def _route(path: str, content: bytes, media_type: str) -> Route:
    async def send(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route(path, send)
