"""What the demo prints."""

import shlex

from rich.text import Text

from ..daemons.logs import printable
from ..daemons.trainer import Trainer
from ..events.shapes import Answer, Example
from .tables import console


class DemoView:
    def __init__(self, source: str | None, examples: list[Example]) -> None:
        self._seen = 0
        origin = source or "the bundled sample (model-written and model-labelled)"
        console.print(printable(f"Replaying {len(examples):,} posts from {origin}."))
        console.print("The labeller answers each post first; then the trainer learns its label.\n")

    def show_round(self, examples: list[Example], answers: list[Answer]) -> None:
        if not self._seen:
            console.print(f"{'learned':>7}  {'accuracy':<17} one post and its label", style="bold")
        pairs = list(zip(examples, answers, strict=False))
        right = sum(example.label == answer.label for example, answer in pairs)
        share = right / max(len(pairs), 1)
        line = Text(f"{self._seen:>7,}  {share:>4.0%} ", no_wrap=True, overflow="ellipsis")
        line.append(f"{'█' * round(12 * share):<12} ", "cyan")
        for example, answer in pairs[-1:]:
            if answer.label is None:
                line.append(f"? {answer.reason}", "yellow")
            else:
                mark, colour = ("✓", "green") if answer.label == example.label else ("✗", "red")
                line.append(f"{mark} {printable(answer.label)} {answer.confidence:.0%}", colour)
            line.append(f"  {printable(example.text[:300])}")
        line.truncate(console.width, overflow="ellipsis")
        console.print(line)
        self._seen += len(examples)

    def finish(self, trainer: Trainer) -> None:
        folder = shlex.quote(str(trainer.snapshots.folder.path))
        console.print(
            printable(f"Snapshot written: {trainer.snapshots.last_path}"),
            style="bold",
            new_line_start=True,
        )
        console.print("\nTry next:")
        for line in (
            f'stream-nb explain "cold food and a rude driver" --model {folder}',
            f"stream-nb inspect --model {folder}",
            "stream-nb demo --watch                  # the live page",
            "stream-nb train YOUR.csv --model model  # your own labels",
        ):
            console.print(f"  {printable(line)}", style="cyan", soft_wrap=True)
