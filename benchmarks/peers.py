"""The other classifiers, each set up as its own documentation suggests for this job."""

import re
from pathlib import Path
from typing import Any

from common import SCRATCH


def river_pipeline(pairs: bool = False) -> Any:
    from river import feature_extraction, naive_bayes

    words = feature_extraction.BagOfWords(ngram_range=(1, 2 if pairs else 1))
    return words | naive_bayes.MultinomialNB()  # type: ignore[no-untyped-call]


def vowpal_line(text: str) -> str:
    return "| " + re.sub(r"[\s:|]+", " ", text.lower())


def vowpal_file(texts: list[str], labels: list[str]) -> Path:
    classes, path = sorted(set(labels)), SCRATCH / "vowpal.txt"
    lines = (
        f"{classes.index(y) + 1} {vowpal_line(x)}\n" for x, y in zip(texts, labels, strict=True)
    )
    path.write_text("".join(lines), encoding="utf-8")
    return path


def vowpal(arguments: str) -> Any:
    """With `-d FILE`, the file has been read when this returns."""
    from vowpalwabbit import Workspace

    return Workspace(f"--quiet {arguments}")


def fasttext_line(text: str) -> str:
    return " ".join(text.lower().split())


def fasttext_file(texts: list[str], labels: list[str]) -> Path:
    classes, path = sorted(set(labels)), SCRATCH / "fasttext.txt"
    pairs = zip(texts, labels, strict=True)
    lines = (f"__label__{classes.index(y)} {fasttext_line(x)}\n" for x, y in pairs)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def fasttext_model(path: Path, **options: Any) -> Any:
    import fasttext

    return fasttext.train_supervised(str(path), wordNgrams=2, thread=1, verbose=0, **options)
