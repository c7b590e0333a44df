"""`review`: a trainer, and a page that asks about the posts of a pile."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ..daemons.process import Process
from ..daemons.trainer import Trainer
from ..errors import CommandError
from ..events.parser import Parser
from ..events.shapes import Example
from ..review.pile import Pile
from ..settings.groups import Reading
from ..settings.loading import Configuration
from ..streams.addresses import Address
from ..streams.files.appending import ExampleFile
from ..web.labels import LabelWriter
from ..web.review import Review
from .inputs import open_once, open_streams
from .serving import serving
from .train import open_trainer, open_training

log = logging.getLogger("stream_nb")


def review(
    config: Configuration,
    process: Process,
    posts: Address,
    training: Address,
    model: str,
    on_serving: Callable[[], object],
) -> Trainer | None:
    """Until a stop is asked for. The input flags are about the posts, as they are for `seed`."""
    if not training.replayable:
        raise CommandError("--training must be a file or topic, as the labels are kept there.")
    if training.identity == posts.identity:
        raise CommandError(f"{posts} holds the posts. Name another file with --training.")
    as_trainer = config.without(Reading).overridden(follow=True)
    with closing(Pile(str(posts))) as pile, open_streams(config, process) as streams:
        _fill(pile, config, process, posts)
        if process.stop.is_set():
            return None
        trainer = open_trainer(as_trainer, process, streams, model)
        if isinstance(training.identity, Path):
            _prepare(training.identity, str(training))
        events = open_training(as_trainer, process, streams, trainer, training)
        while trainer.step(events, 0) and not process.stop.is_set():
            pass  # so that the first post is chosen by all that is known
        own = streams.enter_context(open_streams(config, process))
        routes = Review(process, LabelWriter(process, training, own), None, pile).routes
        with serving(config, process, training, [], routes=routes, page="review-page.html"):
            log.info(
                "%s posts to review. Each label is saved at once; Ctrl-C ends.", f"{pile.size:,}"
            )
            on_serving()
            trainer.run(events)
    return trainer


def _fill(pile: Pile, config: Configuration, process: Process, posts: Address) -> None:
    own = Process(process.stop, process.health)  # bad posts are not the training stream's
    with open_streams(config, own) as streams:
        reader = open_once(config, own, streams, posts, Parser(config.get(Reading)), False)
        while not (reader.finished or process.stop.is_set()):
            batch = reader.read(0.1)
            pile.add(batch.ids, batch.texts)
    if not (pile.size or process.stop.is_set()):
        raise CommandError(f"There are no posts in {posts}.")


def _prepare(path: Path, name: str) -> None:
    """Create the training file, or find out now that it can take no label."""
    if not path.parent.is_dir():
        raise CommandError(f"Cannot create {name}: its folder does not exist.")
    if not path.exists():
        log.info("Creating %s for the labels.", name)
    file = ExampleFile(name, Reading())
    file.create()
    file.check(Example("text", label="label"))
