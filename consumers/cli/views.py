"""What `evaluate`, `explain`, `inspect` and `classes` print."""

from rich.text import Text

from stream_nb import Explanation
from stream_nb.internals import EvaluationReport, Threshold

from ..daemons.logs import printable
from ..model.contents import ClassList, SnapshotOverview
from ..streams.protocols import Positions
from .tables import console, show_table


def show_evaluation(report: EvaluationReport) -> None:
    figures = [
        ["Examples", f"{report['examples']:,}"],
        ["Accuracy", f"{report['accuracy']:.1%}"],
        ["Majority baseline", f"{report['majority_baseline']:.1%}"],
        ["Macro-F1", f"{report['macro_f1']:.1%}"],
        ["Macro-recall", f"{report['macro_recall']:.1%}"],
        ["Calibration error", f"{report['ece']:.3f}"],
    ]
    show_table(None, ["", ""], figures)
    classes = [
        [
            label,
            f"{c['precision']:.1%}",
            f"{c['recall']:.1%}",
            f"{c['f1']:.1%}",
            f"{c['examples']:,}",
        ]
        for label, c in report["classes"].items()
    ]
    show_table("Classes", ["class", "precision", "recall", "F1", "examples"], classes)
    confusion = report["confusion"]
    guesses = list(next(iter(confusion.values())))
    if len(guesses) <= 10:
        matrix = [[truth, *(f"{n:,}" for n in row.values())] for truth, row in confusion.items()]
        show_table("Confusion matrix", ["true \\ predicted", *guesses], matrix)
    else:
        cells = [(n, t, g) for t, row in confusion.items() for g, n in row.items() if g != t and n]
        worst = [[truth, guess, f"{n:,}"] for n, truth, guess in sorted(cells, reverse=True)[:10]]
        show_table(
            "Commonest confusions (--json has the matrix)", ["true", "predicted", "n"], worst, 2
        )
    coverage = [
        [f"{row['min_confidence']:.1f}", f"{row['coverage']:.1%}", f"{row['accuracy']:.1%}"]
        for row in report["coverage"]
        if row["coverage"]
    ]
    show_table("Accuracy against coverage", ["--min-confidence", "coverage", "accuracy"], coverage)


def show_thresholds(thresholds: dict[str, Threshold | None], precision: float) -> None:
    rows = [
        [label, f"{at['min_confidence']:g}", f"{at['precision']:.1%}", f"{at['recall']:.1%}"]
        if at
        else [label, "not reached", "", ""]
        for label, at in thresholds.items()
    ]
    title = f"Thresholds for a precision of {precision:.1%} (--precision)"
    show_table(title, ["class", "--min-confidence", "precision", "recall"], rows)


def show_classes(report: ClassList) -> None:
    rows = [
        [label, ", ".join(each["former_names"]), f"{each['examples']:,}", f"{each['weak']:,}"]
        for label, each in report["classes"].items()
    ]
    show_table(None, ["class", "formerly", "examples", "weak"], rows, left=2)
    if report["dropped"]:
        console.print(printable(f"Dropped: {', '.join(report['dropped'])}"))


def show_explanation(explanation: Explanation) -> None:
    odds = sorted(explanation.probabilities.items(), key=lambda item: -item[1])
    show_table(None, ["class", "probability"], [[label, f"{p:.1%}"] for label, p in odds[:10]])
    if explanation.runner_up is not None:
        parts = [(word.word, word.weight) for word in explanation.words]
        parts.append(("(baseline)", explanation.baseline))
        longest, rows = max(abs(weight) for _, weight in parts) or 1, []
        for name, weight in parts:
            sign, colour = ("+", "green") if weight > 0 else ("-", "red")
            bar = Text(sign * round(20 * abs(weight) / longest), colour)
            rows.append([name, bar, f"{weight:+.2f}"])
        rows.append(["(sum)", "", f"{sum(weight for _, weight in parts):+.2f}"])
        title = f"For {explanation.label} (+) or for {explanation.runner_up} (-)"
        show_table(printable(title), ["word", "", "log-odds"], rows, left=2)
    if explanation.unknown:
        console.print(printable(f"Unknown words: {', '.join(explanation.unknown)}"))


def show_overview(report: SnapshotOverview, positions: Positions) -> None:
    settings = ", ".join(f"{name}={value}" for name, value in report["settings"].items())
    facts: list[list[object]] = [
        ["Generation", report["generation"]],
        ["Examples", f"{report['events']:,}"],
        ["Features", f"{report['features']:,} ({report['evicted']:,} evicted)"],
        ["Digest", report["digest"]],
        ["Settings", settings],
    ]
    show_table(None, ["", ""], facts, left=2)
    true, weak = report["classes"], report["weak_classes"]
    classes = [
        [label, " ".join(report["top_features"][label]), f"{true.get(label, 0):,}"]
        + ([f"{weak.get(label, 0):,}"] if weak else [])
        for label in true | weak
    ]
    headers = ["class", "most telling words", "examples", *(["weak"] if weak else [])]
    show_table("Classes", headers, classes, left=2)
    places = [[name, position.describe()] for name, position in positions.items()]
    if positions:
        show_table("Positions", ["source", "read up to"], places, left=2)
    snapshots = [
        [each["generation"], each["written"], f"{each['bytes'] / 1e6:.1f} MB"]
        for each in report["snapshots"]
    ]
    if snapshots:
        show_table("Snapshots", ["generation", "written", "size"], snapshots, left=2)
