"""The shape of the reply to `/api/status`. Moments are seconds since 1970."""

from typing import TypedDict


class ProcessStatus(TypedDict):
    host: str
    pid: int
    replay: str | None  # what a demo replays
    made_up_until: float | None


class ModelStatus(TypedDict):
    name: str
    classes: dict[str, int]  # examples, by class
    weak_classes: dict[str, int]
    labels: list[str]  # also those that --labels declares, and that have no example yet
    features: int
    age_seconds: float | None
    warm_up: str | None
    confidences_checked: bool


class SnapshotStatus(TypedDict):
    age_seconds: float | None
    unsaved_seconds: float
    failures: int


class StreamStatus(TypedDict):
    source: str
    partitions: list[int] | None
    lag: int | None
    lag_unit: str | None
    rejected: dict[str, int]  # by reason
    skipped: dict[str, int]
    gaps: int
    outage: str | None


class ArchiveStatus(TypedDict):
    path: str | None  # None for an archive in memory
    first: float | None
    last: float | None
    last_arrival: float | None
    last_minute: int | None  # posts
    trouble: str | None
    failures: int
    dropped: int
    spikes: dict[str, int]
    notifications: dict[str, int]
    verdicts: dict[str, int]


class LabelsStatus(TypedDict):
    """Whether `POST /api/labels` can be used, and if not, why."""

    accepted: bool
    reason: str | None


class Status(TypedDict):
    process: ProcessStatus
    now: float
    healthy: bool
    ready: bool
    ended: bool
    problems: list[str]
    outages: list[dict[str, str]]  # the fields of each `Outage`
    last_post_at: float | None
    model: ModelStatus | None
    snapshot: SnapshotStatus
    streams: dict[str, StreamStatus]
    archive: ArchiveStatus | None
    training_events: dict[str, int]  # by outcome
    labelled: dict[str, int]  # by label
    abstained: dict[str, int]  # by reason
    recent: dict[str, object] | None  # part of an `EvaluationReport`
    labels: LabelsStatus
