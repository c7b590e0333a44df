"""What the archive's tests share."""

from stream_nb_consumers.archive import Labelled

NOW = 1_790_000_000 // 86400 * 86400 + 12 * 3600  # noon, UTC


class Clock:
    def __init__(self, now=NOW):
        self.now = now

    def __call__(self):
        return self.now


def labelled(texts, times=None, labels="negative", ids=None, source="posts", places=False):
    """A value that is no list stands for every post. Ids are the texts, unless given."""

    def column(value):
        return value if isinstance(value, list) else [value] * len(texts)

    labels = column(labels)
    return Labelled(
        [str(each) for each in ids or texts],
        texts,
        column(times),
        labels,
        column(0.8),
        [None if label else "low_confidence" for label in labels],
        [{"other": 0.2, label or "negative": 0.8} for label in labels],
        source,
        column(True) if places else None,
    )


def totals(archive):
    start, end = archive.extent()
    counts = archive.counts(start, end, 86400)
    return {label: sum(bars) for label, bars in counts.classes.items()}


def texts_of(archive, **query):
    return [post.text for post in archive.posts(most=10**6, **query).posts]


def on_disk(path):
    return b"".join(each.read_bytes() for each in path.parent.glob(f"{path.name}*"))
