"""What the page says about a demo."""

from dataclasses import dataclass, field


@dataclass
class Replay:
    origin: str  # what is replayed, for people
    true_labels: dict[str, str] = field(default_factory=dict)  # by a post's id
    made_up_until: float | None = None  # the archive's posts before this time are made up
    over: bool = False
