"""The routes of the Review panel: which posts to ask about, and the labels given to them."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..archive import Archive, ArchiveError
from ..archive import Post as ArchivedPost
from ..daemons.process import Process
from ..review.labelled import Labelled
from ..review.pile import Pile, Post, fingerprint
from ..review.progress import Progress
from ..review.queue import Queue
from .api import Query
from .bodies import read_body, reply
from .labels import WRITE_TIMEOUT, LabelWriter
from .posts import shown
from .review_changes import Changes

log = logging.getLogger("stream_nb")

_QUEUE_LENGTH = 40

Body = TypeVar("Body")
LabelValue = str | int | float | bool


# A field such as "forget" must not be dropped in silence, and the example learned.
class Submission(Query, kw_only=True, forbid_unknown_fields=True):
    label: LabelValue
    replaces: str | UnsetType | None = UNSET


class Undoing(Query, kw_only=True, forbid_unknown_fields=True):
    label: LabelValue | None = None


class Turn(Struct):
    tab: Annotated[str, Meta(max_length=100)]
    restore_skipped: bool = False


class Review:
    """Asks about the posts of a `pile`, or else the newest in the `archive`."""

    def __init__(
        self,
        process: Process,
        labels: LabelWriter,
        archive: Archive | None,
        pile: Pile | None = None,
        *,
        replay: bool = False,
    ) -> None:
        self._model, self._labels, self._archive, self._pile = process.model, labels, archive, pile
        if not replay and (file := labels.training_file()):
            self._labelled = Labelled(process.model, file.read_new)
        else:
            self._labelled = Labelled(process.model, replay=replay)
        self._queue = Queue(self._posts, self._labelled)
        self._changes = Changes(labels, self._labelled)
        self._lock = threading.Lock()
        self.routes = [
            _post("/api/labels", Submission, self._submit, 202),
            _post("/api/labels/undo", Undoing, self._undo, 202),
            _post("/page/review/next", Turn, self._next),
            _post("/page/review/skip", Query, self._skip),
            _post("/page/review/find", Query, self._find),
            Route("/page/review", self._first),
        ]
        if pile:
            self._progress = Progress(pile, self._labelled)
            self.routes.append(Route("/page/review/progress", self._report))

    def _submit(self, given: Submission) -> object:
        if not given.text.strip():
            raise HTTPException(422, "The text is empty, so there is nothing to learn.")
        if obstacle := self._labels.obstacle():
            raise obstacle
        with self._turn(catch_up=given.replaces is not UNSET):
            label = self._changes.give(given.identity, given.text, given.label, given.replaces)
        return self._receipt(given, label)

    def _undo(self, given: Undoing) -> object:
        with self._turn(catch_up=False):
            label = self._changes.undo(given.identity, given.text, given.label)
            self._queue.look_again()
        return self._receipt(given, label)

    def _next(self, turn: Turn) -> object:
        with self._turn():
            if turn.restore_skipped:
                self._queue.restore_skipped()
            post = self._queue.next_for(turn.tab)
            return {"post": post and self._card(post), "skipped": self._queue.skipped}

    def _skip(self, query: Query) -> object:
        with self._turn(catch_up=False):
            self._queue.skip(query.text)
            return {"skipped": self._queue.skipped}

    def _find(self, query: Query) -> object:
        with self._turn():
            return self._card(Post(query.identity, query.text))

    def _first(self, request: Request) -> Response:
        if self._model.learner is None:
            return reply([])
        with self._turn():
            return reply(list(map(self._card, self._queue.first(_QUEUE_LENGTH))))

    def _report(self, request: Request) -> Response:
        with self._turn():
            return reply(self._progress.report())

    @contextmanager
    def _turn(self, catch_up: bool = True) -> Iterator[None]:
        """One request at a time, so that of two labels for a post the second knows of the first."""
        if self._model.learner is None:
            raise HTTPException(503, "No model is loaded yet. Try again once it is.")
        if not self._lock.acquire(timeout=WRITE_TIMEOUT):
            raise HTTPException(503, "An earlier request is still at work. Try again.")
        try:
            if catch_up:
                self._labelled.catch_up()
            self._labelled.drop_arrived()
            yield
        finally:
            self._lock.release()

    def _posts(self) -> Iterable[Post]:
        if self._pile:
            return self._pile
        archived = self._archive.unreviewed() if self._archive else []
        return [Post(post.id, post.text) for post in archived]

    def _card(self, post: Post) -> object:
        """A post with the model's view of it, and the id under which a label corrects the last."""
        own_id = post.id or f"text-{fingerprint(post.text):x}"
        stored = self._labels.stored_text(post.text)
        identity, given = self._labelled.find(own_id, stored) or (own_id, None)
        model = self._labelled.learner.model
        answer = model.assess_one(post.text)
        odds = dict(sorted(answer.probabilities.items(), key=lambda item: -item[1]))
        guess = answer.label, answer.reason, answer.confidence, odds
        return shown(ArchivedPost("", identity or own_id, 0, post.text, *guess, given), model)

    def _receipt(self, query: Query, label: str | None) -> object:
        if self._archive and query.identity:
            try:
                self._archive.note_label(query.identity, query.text, label)
            except ArchiveError as error:  # the label is safe, and the answer must say so
                log.warning("The archive does not show a label that was given: %s", error)
        return {"id": query.identity, "label": label, "written_to": self._labels.address}


def _post(path: str, shape: type[Body], work: Callable[[Body], object], code: int = 200) -> Route:
    """The work takes locks, so it runs on the pool of threads."""

    async def endpoint(request: Request) -> Response:
        return reply(await run_in_threadpool(work, await read_body(request, shape)), code)

    return Route(path, endpoint, methods=["POST"])
