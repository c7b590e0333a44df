"""The id history as a snapshot stores it. native/ledger.pxi holds it while a program runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import read_array
from ._kernel import ENTRY


def empty_ledger() -> NDArray[np.void]:
    return np.zeros(0, ENTRY)


def read_ledger(member: bytes, format_version: int, stream: dict[str, Any]) -> NDArray[np.void]:
    """The entries of `ledger.npy`, in today's shape. Raises ValueError if they are damaged."""
    entries = read_array(member, "ledger", ENTRY)
    if (entries["label"] >= len(stream.get("classes", ()))).any():
        raise ValueError("its id history names a class that it does not have")
    return entries
