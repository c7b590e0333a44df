"""The other classifiers, each set up as its own documentation suggests for this job."""

import re
from pathlib import Path
from typing import Any

from common import SCRATCH
from stream_nb._kernel import TextReader

_NOT_SYNTAX = str.maketrans(":|", "꞉¦")  # look-alikes, as Vowpal Wabbit reserves these two
_READER = TextReader(tweets=True, pairs=False, pieces=False, presence=False)


def tokens(text: str) -> list[str]:
    """stream-nb's own. The peers' tokenizers drop emoji or cannot split Chinese."""
    return [spelling for spelling, *_ in _READER.tokens(text)[1]]


def tokenized(texts: list[str]) -> list[str]:
    """For accuracy every peer gets these, so that a lead is not just a better tokenizer."""
    return [" ".join(tokens(text)) for text in texts]


def river_model() -> Any:
    """For counts of `tokens`."""
    from river import naive_bayes

    return naive_bayes.MultinomialNB()  # type: ignore[no-untyped-call]


def logistic_regression() -> Any:
    """On TF-IDF of words, pairs and pieces of `tokenized` texts. The default C of 1 underfits."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True)
    return make_pipeline(make_union(words, pieces), LogisticRegression(C=10, solver="newton-cg"))


def river_pipeline(pairs: bool = False) -> Any:
    from river import feature_extraction, naive_bayes

    words = feature_extraction.BagOfWords(ngram_range=(1, 2 if pairs else 1))
    return words | naive_bayes.MultinomialNB()  # type: ignore[no-untyped-call]


def vowpal_line(text: str) -> str:
    return "| " + re.sub(r"\s+", " ", text.lower()).translate(_NOT_SYNTAX)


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
