from typing import Any

import numpy as np
from numpy.typing import NDArray

CLASS: np.dtype[np.void]
ENTRY: np.dtype[np.void]
HAS_ID: int
LABEL: int
PROBABILITIES: int
LOG_LIKELIHOODS: int
ASSESSMENT: int

def encode_key(key: object) -> bytes: ...

class Reader:
    def check(self, documents: list[Any]) -> None: ...

class DictReader(Reader): ...

class TextReader(Reader):
    def __init__(self, *, tweets: bool, pairs: bool, pieces: bool, presence: bool) -> None: ...
    def tokens(self, text: str) -> tuple[str, list[tuple[str, int, int, bool]]]: ...

class Table:
    size: int

class Kernel:
    table: Table
    labels: list[Any]
    columns: dict[Any, int]
    classes: NDArray[Any]
    drawn: list[tuple[str, Any, float, float]]
    alpha: float
    unit: float
    proportional: bool
    ignore_unknown: bool
    calibrated: bool
    prior_power: float
    scales: list[float]
    lengths: list[float]
    max_features: int
    countdown: int
    threshold: float
    stale: bool
    def __init__(self, reader: Reader, ahead: Reader) -> None: ...
    def add_class(self, label: Any) -> None: ...
    def drop_class(self, label: Any) -> None: ...
    def learn_one(self, document: Any, label: Any, weight: float) -> bool: ...
    def learn(
        self,
        documents: list[Any],
        labels: list[Any],
        start: int,
        stop: int,
        guesses: list[tuple[Any, float]] | None,
    ) -> int: ...
    def holds(self, document: Any, label: Any, weight: float) -> bool: ...
    def unlearn(self, document: Any, label: Any, weight: float) -> None: ...
    def ask(self, document: Any, question: int) -> Any: ...
    def ask_each(self, documents: list[Any], question: int) -> list[Any]: ...
    def leave_one_out(
        self, sample: dict[tuple[str, Any], tuple[float, float]]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]: ...
    def contributions(self, text: str, tokens: int) -> NDArray[np.float64]: ...
    def row(self, name: bytes) -> list[float] | None: ...
    def view(self) -> NDArray[np.float64]: ...
    def spellings(self) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]: ...
    def keep(self, wanted: NDArray[np.bool_]) -> None: ...
    def absorb(
        self,
        names: NDArray[np.uint8],
        sizes: NDArray[np.uint32],
        counts: NDArray[np.float64],
        labels: list[Any],
    ) -> None: ...

class Ledger:
    def __init__(self, capacity: int, entries: NDArray[np.void]) -> None: ...
    def admit(
        self,
        ids: list[str | None],
        texts: list[str],
        labels: list[str],
        numbers: dict[str, int],
        time: float,
        start: int,
        stop: int,
    ) -> int: ...
    def get(self, id: str | None, text: str, label: str | None) -> tuple[int, float] | None: ...
    def remove(self, id: str | None, text: str, label: str | None) -> None: ...
    def entries(self) -> NDArray[np.void]: ...
