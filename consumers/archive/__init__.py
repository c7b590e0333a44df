"""Posts with their answers, counts over time and spikes, in SQLite.

    archive = Archive.open(path)        # or Archive.in_memory(), which keeps a sample of the posts
    archive.add(Labelled(ids, texts, times, labels, confidences, reasons, probabilities))
    archive.counts(start, end, step=60)
    archive.posts(label="negative", search="lost bag")

Times are seconds since 1970, and a period includes its start but not its end. Any thread may call
any method, and several processes may share a file. Every failure is an `ArchiveError`.
"""

from .archive import Archive
from .database import ArchiveError
from .shapes import UNLABELLED, Counts, Found, Labelled, Limits, Post, Spike

__all__ = [
    "UNLABELLED",
    "Archive",
    "ArchiveError",
    "Counts",
    "Found",
    "Labelled",
    "Limits",
    "Post",
    "Spike",
]
