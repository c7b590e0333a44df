"""A stream whose labels change meaning midway, with and without a half-life.

python benchmarks/drift.py
"""

import json
from statistics import fmean

from common import SCRATCH, Targets, read, stream_nb, table

SWAPPED = {"positive": "negative", "negative": "positive"}
START, GAP = 1_700_000_000, 60  # one event a minute: five weeks in all
PARTS = 10


def main() -> None:
    texts, labels = read("streams/semeval")
    path = SCRATCH / "drift.jsonl"
    with path.open("w") as file:
        for n, (text, label) in enumerate(zip(texts, labels, strict=True)):
            meaning = SWAPPED.get(label, label) if n >= len(texts) // 2 else label
            print(json.dumps({"text": text, "label": meaning, "ts": START + n * GAP}), file=file)
    results = {}
    for name, options in {"no half-life": [], "`--half-life 3d`": ["--half-life", "3d"]}.items():
        curve = json.loads(stream_nb("evaluate", path, "--json", *options))["curve"]
        results[name] = [
            100
            * fmean(
                p["accuracy"] for p in curve if (p["examples"] - 1) * PARTS // len(texts) == part
            )
            for part in range(PARTS)
        ]
    rows = ([name, *(f"{value:.0f}" for value in row)] for name, row in results.items())
    table(["accuracy in tenth", *(str(part + 1) for part in range(PARTS))], rows)
    plain, forgetful = results.values()
    targets = Targets()
    regained = forgetful[-1] / forgetful[PARTS // 2 - 1]
    targets.at_least("with a half-life, the end against just before the change", regained, 0.95)
    targets.at_least(
        "its lead over the plain model at the end", forgetful[-1] - plain[-1], 5, " points"
    )
    targets.finish()


if __name__ == "__main__":
    main()
