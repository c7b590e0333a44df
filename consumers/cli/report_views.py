"""A report as tables in the terminal, and as a picture."""

import logging
import warnings
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.padding import Padding
from rich.text import Text

from ..archive.report import By, Period, Quote, Report
from ..archive.shapes import describe_size
from ..daemons.logs import printable
from .tables import console, show_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("stream_nb")

_FORMATS: dict[By, str] = {"hour": "%a %Y-%m-%d %H:%M", "day": "%a %Y-%m-%d", "week": "%a %Y-%m-%d"}
_CLASSES_ACROSS = 4  # with more, each has a row and not a column
_CLASSES_DRAWN = 9
_SPIKES_NAMED = 12  # in the picture; the smaller ones are only shaded
_QUOTED = 200  # characters


def show(report: Report, zone: str) -> None:
    labels = list(report.counts)
    across = len(labels) <= _CLASSES_ACROSS
    rows: list[list[str]] = []
    for before, period in pairwise([None, *report.periods]):
        assert period
        if before and before.end.timestamp() != period.start.timestamp():
            rows.append(["(no posts between)"])
        name = period.start.strftime(_FORMATS[report.by])
        rows += _rows(name, period.counts, period.abstained, labels, across, _note(period))
    rows += _rows("All", report.counts, report.abstained, labels, across, "0")
    headers = [report.by, "posts", *labels] if across else [report.by, "class", "posts"]
    headers += ["abstained"] * (across and report.abstained > 0)
    rows = [row[: len(headers)] for row in rows]
    show_table(f"Posts by {report.by}, in {zone}", headers, rows, left=1 if across else 2)
    console.print("Spikes" if report.spikes else "No spikes", style="bold")
    for spike in report.spikes:
        until = spike.end + timedelta(seconds=-spike.end.second % 60)
        end = until.strftime("%H:%M" if until.date() == spike.start.date() else _FORMATS["hour"])
        console.print(f"\n{spike.start.strftime(_FORMATS['hour'])} to {end}: ", end="")
        subject = ", ".join(spike.words) or "no word stands out"
        console.print(printable(f"{spike.label} ({subject})"), style="bold")
        console.print(f"  {describe_size(spike.count, spike.usual)}")
        for quote in spike.examples:
            console.print(Padding(Text(_quoted(quote)), (0, 0, 0, 2), expand=False))
    if report.periods and (examples := report.periods[-1].examples):
        console.print()
        rows = [[label, _quoted(examples[label])] for label in labels if label in examples]
        show_table(f"Examples from the last {report.by}", ["", ""], rows, left=2)


def _note(period: Period) -> str:
    return "0" if period.watched else "not watched"


def _rows(
    name: str, counts: dict[str, int], abstained: int, labels: list[str], across: bool, none: str
) -> list[list[str]]:
    labelled = sum(counts.values())
    cells = {label: f"{count:,} {count / labelled:4.0%}" for label, count in counts.items()}
    total = f"{labelled + abstained:,}" if labelled + abstained else none
    if across:
        return [[name, total, *(cells.get(label, "") for label in labels), f"{abstained or ''}"]]
    rows = [["", label, cells[label]] for label in labels if label in cells]
    return [[name, "", total], *rows, *([["", "(abstained)", f"{abstained:,}"]] * bool(abstained))]


def _quoted(quote: Quote) -> str:
    line = " ".join(quote.text.split())
    return printable(f"“{line if len(line) <= _QUOTED else line[: _QUOTED - 1] + '…'}”")


def draw(report: Report, zone: str, path: Path) -> None:
    """An SVG keeps its words as text, so that the viewer's fonts can spell any script."""
    import matplotlib

    style: Any = {"text.parse_math": False, "svg.fonttype": "none"}  # a "$" begins no formula
    with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        _figure(report, zone).savefig(path, dpi=120)
    if path.suffix.lower() != ".svg" and any("Glyph" in str(each.message) for each in caught):
        log.warning("The picture's font lacks some characters. An .svg file shows them.")


def _figure(report: Report, zone: str) -> "Figure":
    """Stacked counts with the spikes above, and shares below."""
    import numpy as np
    from matplotlib import dates
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    periods, tz = report.periods, report.periods[0].start.tzinfo
    starts = np.array([dates.date2num(period.start) for period in periods])  # type: ignore[no-untyped-call]
    widths = np.array([(p.end.timestamp() - p.start.timestamp()) / 86400 for p in periods])
    labels = list(report.counts)
    groups = [(label, [label]) for label in labels[:_CLASSES_DRAWN]]
    groups += [("(others)", labels[_CLASSES_DRAWN:])] * (len(labels) > _CLASSES_DRAWN)
    labelled = np.array([max(period.total - period.abstained, 1) for period in periods])
    figure = Figure(figsize=(11, 6), layout="constrained")
    volume, share = figure.subplots(2, 1, sharex=True, height_ratios=(2, 1))
    below, bars = np.zeros(len(periods)), []
    for _, members in groups:
        counts = np.array([sum(p.counts.get(label, 0) for label in members) for p in periods])
        bars.append(volume.bar(starts, counts, widths * 0.92, below, align="edge"))
        share.bar(starts, counts / labelled, widths * 0.92, below / labelled, align="edge")
        below = below + counts
    largest = sorted(report.spikes, key=lambda spike: spike.usual - spike.count)
    for spike in report.spikes:
        volume.axvspan(spike.start, spike.end, color="0.85", linewidth=1.5, zorder=0)
        if spike in largest[:_SPIKES_NAMED]:
            volume.annotate(
                printable(", ".join(spike.words[:2]) or spike.label), (spike.start, 0.99),
                xycoords=("data", "axes fraction"), rotation=90, ha="right", va="top", size=9,
            )  # fmt: skip
    volume.set(title=f"Posts by {report.by}, with spikes shaded", ylabel="labelled posts")
    volume.set_ylim(0, max(below.max(), 1) * (1.45 if report.spikes else 1.05))
    share.set(ylabel="share", ylim=(0, 1), xlabel=zone)
    share.yaxis.set_major_formatter(PercentFormatter(1))
    locator = dates.AutoDateLocator(tz)  # type: ignore[no-untyped-call]
    share.xaxis.set_major_locator(locator)
    share.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz))  # type: ignore[no-untyped-call]
    figure.legend(bars, [printable(name) for name, _ in groups], loc="outside right upper")
    return figure
