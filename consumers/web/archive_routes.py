"""The page's questions to the archive: counts over a period, its spikes, and its posts."""

import math
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, structs
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..archive import Archive, Counts, Post
from ..archive.archive import FOREVER
from .bodies import reply
from .posts import Marks
from .replay import Replay

PAGE_SIZE = 40  # posts

_MOST_BARS = 1000
_MOST_SPIKES = 200
_LARGEST_PAGE = 200_000  # characters; a page of very long posts holds fewer of them

Moment = Annotated[float, Meta(ge=0, le=FOREVER)]
Key = Annotated[str, Meta(pattern=r"^[0-9]{1,18}$")]
Question = TypeVar("Question")


class TrendsQuery(Struct):
    start: Moment
    end: Moment
    step: Annotated[int, Meta(ge=5, le=2**32, multiple_of=5)]  # seconds in a bar

    def __post_init__(self) -> None:
        if not 0 < self.end - self.start <= _MOST_BARS * self.step:
            raise ValueError(f"A period has 1 to {_MOST_BARS:,} steps")


class FeedQuery(Struct):
    """The arguments of `Archive.posts`."""

    label: str | None = None
    start: Moment = 0
    end: Moment = FOREVER
    search: Annotated[str, Meta(max_length=200)] = ""
    before: Key | None = None
    upto: Key | None = None


class ArchiveRoutes:
    """The routes are plain functions, which Starlette runs on a pool of threads."""

    def __init__(self, archive: Archive, marks: Marks, replay: Replay | None) -> None:
        self._archive, self._marks = archive, marks
        self._true_labels = replay.true_labels if replay else {}
        self.routes = [Route("/page/trends", self.trends), Route("/page/feed", self.feed)]

    def trends(self, request: Request) -> Response:
        query = _read_query(request, TrendsQuery)
        counts = self._counts(query)
        spikes = self._archive.spikes(query.start, query.end)
        # With none in the period, the page offers the last one before it.
        earlier = [] if spikes else self._archive.spikes(0, query.start)
        return reply(
            structs.asdict(counts)
            | {
                "end": query.end,
                "spikes": spikes[-_MOST_SPIKES:],
                "spike_count": len(spikes),
                "earlier_spike": earlier[-1] if earlier else None,
            }
        )

    def feed(self, request: Request) -> Response:
        query = _read_query(request, FeedQuery)
        found = self._archive.posts(**structs.asdict(query), most=PAGE_SIZE)
        posts: list[dict[str, object]] = []
        size = 0
        for post in found.posts:
            if size > _LARGEST_PAGE:
                found.next = found.posts[len(posts) - 1].key
                break
            posts.append(self._shown(post))
            size += len(post.text)
        return reply(structs.asdict(found) | {"posts": posts})

    def _counts(self, query: TrendsQuery) -> Counts:
        """The last bar stops at the period's end, so that the charts agree with the feed."""
        counts = self._archive.counts(query.start, query.end, query.step)
        last = counts.start + (len(counts.totals) - 1) * query.step
        width = math.ceil((query.end - last) / 60) * 60
        if width < query.step:
            part = self._archive.counts(last, last + width, width)
            counts.totals[-1], counts.known[-1] = part.totals[0], part.known[0]
            for label, bars in counts.classes.items():
                bars[-1] = part.classes.get(label, [0])[0]
            counts.classes = {label: bars for label, bars in counts.classes.items() if any(bars)}
        return counts

    def _shown(self, post: Post) -> dict[str, object]:
        parts = self._marks.parts(post.text, post)
        return structs.asdict(post) | {"parts": parts, "truth": self._true_labels.get(post.id)}


def _read_query(request: Request, shape: type[Question]) -> Question:
    try:
        return msgspec.convert(dict(request.query_params), shape, strict=False)
    except msgspec.ValidationError as error:
        raise HTTPException(422, f"{error}.".replace("`", "")) from None
