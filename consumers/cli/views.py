"""Tables for people. Whatever comes from users' data is printed as plain text, never as markup."""

import shlex
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stream_nb import Explanation

from ..logs import printable
from ..messages import Answer, Example
from ..trainer import Trainer

console = Console(highlight=False, markup=False, emoji=False)


def _table(title: str | None, headers: list[str], rows: list[list[Any]], left: int = 1) -> None:
    """The first `left` columns are text, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, show_header=any(headers))
    for number, header in enumerate(headers):
        justify: Any = "left" if number < left else "right"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    if title:
        console.print(title, style="bold")
    console.print(table)
    console.print()


def show_evaluation(report: dict[str, Any]) -> None:
    figures = [
        ["Examples", f"{report['examples']:,}"],
        ["Accuracy", f"{report['accuracy']:.1%}"],
        ["Majority baseline", f"{report['majority_baseline']:.1%}"],
        ["Macro-F1", f"{report['macro_f1']:.1%}"],
        ["Macro-recall", f"{report['macro_recall']:.1%}"],
        ["Calibration error", f"{report['ece']:.3f}"],
    ]
    _table(None, ["", ""], figures)
    classes = [
        [label, *(f"{c[name]:.1%}" for name in ("precision", "recall", "f1")), f"{c['examples']:,}"]
        for label, c in report["classes"].items()
    ]
    _table("Classes", ["class", "precision", "recall", "F1", "examples"], classes)
    confusion = report["confusion"]
    guesses = list(next(iter(confusion.values())))
    if len(guesses) <= 10:
        matrix = [[truth, *(f"{n:,}" for n in row.values())] for truth, row in confusion.items()]
        _table("Confusion matrix", ["true \\ predicted", *guesses], matrix)
    else:
        cells = [(n, t, g) for t, row in confusion.items() for g, n in row.items() if g != t and n]
        worst = [[truth, guess, f"{n:,}"] for n, truth, guess in sorted(cells, reverse=True)[:10]]
        _table("Commonest confusions (--json has the matrix)", ["true", "predicted", "n"], worst, 2)
    coverage = [
        [f"{row['min_confidence']:.1f}", f"{row['coverage']:.1%}", f"{row['accuracy']:.1%}"]
        for row in report["coverage"]
        if row["coverage"]
    ]
    _table("Accuracy against coverage", ["--min-confidence", "coverage", "accuracy"], coverage)


def show_explanation(explanation: Explanation) -> None:
    odds = sorted(explanation.probabilities.items(), key=lambda item: -item[1])
    _table(None, ["class", "probability"], [[label, f"{p:.1%}"] for label, p in odds[:10]])
    if explanation.runner_up is not None and explanation.words:
        longest = max(abs(word.weight) for word in explanation.words) or 1
        rows = []
        for word in explanation.words:
            sign, colour = ("+", "green") if word.weight > 0 else ("-", "red")
            bar = Text(sign * round(20 * abs(word.weight) / longest), colour)
            rows.append([word.word, bar, f"{word.weight:+.2f}"])
        title = f"For {explanation.label} (+) or for {explanation.runner_up} (-)"
        _table(printable(title), ["word", "", "log-odds"], rows, left=2)
    if explanation.unknown:
        console.print(printable(f"Unknown words: {', '.join(explanation.unknown)}"))


def show_overview(report: dict[str, Any]) -> None:
    settings = ", ".join(f"{name}={value}" for name, value in report["settings"].items())
    facts = [
        ["Generation", report["generation"]],
        ["Examples", f"{report['events']:,}"],
        ["Features", f"{report['features']:,} ({report['evicted']:,} evicted)"],
        ["Digest", report["digest"]],
        ["Settings", settings],
    ]
    _table(None, ["", ""], facts, left=2)
    classes = [
        [label, " ".join(report["top_features"][label]), f"{count:,}"]
        for label, count in report["classes"].items()
    ]
    _table("Classes", ["class", "most telling words", "examples"], classes, left=2)
    positions = [
        [name, f"line {at['lines']:,}" if "lines" in at else _offsets(at["offsets"])]
        for name, at in report["positions"].items()
    ]
    if positions:
        _table("Positions", ["source", "read up to"], positions, left=2)
    snapshots = [
        [each["generation"], each["written"], f"{each['bytes'] / 1e6:.1f} MB"]
        for each in report["snapshots"]
    ]
    if snapshots:
        _table("Snapshots", ["generation", "written", "size"], snapshots, left=2)


def _offsets(offsets: dict[str, int]) -> str:
    return ", ".join(f"partition {partition}: {at:,}" for partition, at in offsets.items())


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
        folder = shlex.quote(str(trainer.folder.path))
        console.print(
            printable(f"Snapshot written: {trainer.last_path}"), style="bold", new_line_start=True
        )
        console.print("\nTry next:")
        for line in (
            f'stream-nb explain "cold food and a rude driver" --model {folder}',
            f"stream-nb inspect --model {folder}",
            "stream-nb demo --watch                  # the live page",
            "stream-nb train YOUR.csv --model model  # your own labels",
        ):
            console.print(f"  {printable(line)}", style="cyan", soft_wrap=True)
