"""`--http`, for any command that takes it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..daemons.outputs import Observer
from ..daemons.process import Process
from ..errors import CommandError
from ..settings.groups import Labelling, Serving
from ..settings.loading import Configuration
from ..streams.addresses import Address
from .inputs import open_streams

if TYPE_CHECKING:
    from starlette.routing import Route

    from ..archive.monitor import Monitor
    from ..web.replay import Replay


@contextmanager
def serving(
    config: Configuration,
    process: Process,
    training: Address | None,
    observers: list[Observer],
    replay: "Replay | None" = None,
    *,
    monitor: "Monitor | None" = None,
    routes: Sequence["Route"] = (),
    page: str = "index.html",
) -> Iterator[None]:
    """Serve during the block, if `--http` is set. Labels given there are written to `training`.

    The page and the metrics add themselves to the labeller's `observers`. The page's charts and
    posts come from the `monitor`'s archive, and a trainer has none. `routes` come before the usual
    ones, and `page` is the file of web/static/ that is served at /.
    """
    settings = config.get(Serving)
    if not settings.http:
        yield
        return
    if settings.http_token is not None and not settings.http_token.strip():
        raise CommandError("The --http-token is blank. Give one, or leave the setting out.")
    from ..web.app import application
    from ..web.labels import LabelWriter
    from ..web.server import serve

    # Streams of its own: the training stream is the command's input, but this one's output.
    with open_streams(config, process) as streams:
        labels = LabelWriter(process, training, streams)
        labelling = config.get(Labelling)
        app = application(
            process, labelling, labels, observers, replay, monitor=monitor, routes=routes, page=page
        )
        with serve(settings, app):
            yield
