"""What goes into the archive, and what comes out."""

from collections.abc import Sequence

from msgspec import Struct

MINUTE, HOUR, DAY = 60, 3600, 86400

UNLABELLED = ""  # the class of the posts on which the labeller abstained; no real label is empty


class Limits(Struct, frozen=True):
    post_days: float = 30
    count_days: float = 365
    size: int = 2 * 1024**3  # bytes


class Labelled(Struct):
    """Posts of one source with their answers, by column."""

    ids: Sequence[str]  # as in the output: for a post without one, its place
    texts: Sequence[str]
    times: Sequence[float | None]  # a post without a time is placed at its arrival
    labels: Sequence[str | None]
    confidences: Sequence[float]
    reasons: Sequence[str | None]
    probabilities: Sequence[dict[str, float]]
    source: str = ""  # the file's absolute path, or the topic
    id_is_place: Sequence[bool] | None = None  # None if every post has an id of its own
    arrived: float | None = None  # by default, now


class Post(Struct, gc=False):
    key: str  # unique in the archive, which an id is not: two files may both number from 1
    id: str
    time: float
    text: str
    label: str | None
    reason: str | None
    confidence: float
    probabilities: dict[str, float]  # the likeliest first
    given: str | None  # the label that somebody gave it here


class Found(Struct):
    """One page of the posts that match, the newest first."""

    posts: list[Post]
    total: int  # matches on all pages
    next: str | None  # pass it as `before` for the next page; None on the last
    missing: int  # posts of this class and period that were counted, but are not kept
    sampled: bool  # they are missing because there is no file; otherwise expired or deleted


class Counts(Struct):
    """Bar `i` of each list covers `step` seconds from `start + i * step`."""

    start: int
    step: int
    classes: dict[str, list[int]]  # only those with posts in the period; one may be UNLABELLED
    totals: list[int]
    known: list[bool]  # False where nobody was watching, so that a zero means nothing


class Spike(Struct):
    id: int  # stays the same while the spike grows
    label: str
    start: float
    end: float
    count: int  # posts of the class in that span
    usual: float  # how many there would have been without it
    words: list[str]  # its subject, the most telling first; empty if no word stands out


def describe_size(count: int, usual: float) -> str:
    """
    >>> describe_size(47, 0.2)
    '47 posts, where less than 1 would be usual'
    """
    amount = "less than 1" if usual < 1 else f"about {usual:,.0f}"
    return f"{count:,} posts, where {amount} would be usual"
