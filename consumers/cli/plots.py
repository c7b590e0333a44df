"""The learning curve and the reliability plot of `evaluate --plot`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import CommandError

if TYPE_CHECKING:
    from stream_nb.internals import EvaluationReport


def check(path: Path) -> None:
    """Fail before the evaluation, rather than after it."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CommandError("--plot writes a .png, .svg or .pdf file.")
    if not find_spec("matplotlib"):
        raise CommandError("--plot needs an extra: pip install matplotlib")


def draw(report: "EvaluationReport", path: Path) -> None:
    import numpy as np
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    learning, reliability = figure.subplots(1, 2)
    seen = [point["examples"] for point in report["curve"]]
    accuracy = np.array([point["accuracy"] for point in report["curve"]])
    learning.plot(seen, accuracy, alpha=0.35, label="each stretch")
    learning.plot(seen, accuracy.cumsum() / np.arange(1, len(seen) + 1), "C0", label="so far")
    learning.axhline(report["majority_baseline"], color="grey", ls=":", label="majority baseline")
    learning.set(title="Learning curve", xlabel="examples", ylabel="accuracy", ylim=(0, 1.02))
    learning.legend(loc="lower right")
    bins = report["reliability"]
    reliability.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    reliability.plot(
        [b["confidence"] for b in bins], [b["accuracy"] for b in bins], "o-", label="model"
    )
    title = f"Reliability (calibration error {report['ece']:.3f})"
    reliability.set(title=title, xlabel="confidence", ylabel="accuracy")
    reliability.legend(loc="lower right")
    figure.savefig(path, dpi=120)
