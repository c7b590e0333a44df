"""The id history as a snapshot stores it. native/ledger.pxi holds it while a program runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import read_array
from ._kernel import ENTRY

# Format 1 did not know in which order events were sent.
_ENTRY_1 = np.dtype([("key", "<u8"), ("time", "<f8"), ("label", "<u4"), ("copies", "<u4")])


def empty_ledger() -> NDArray[np.void]:
    return np.zeros(0, ENTRY)


def read_ledger(member: bytes, format_version: int, stream: dict[str, Any]) -> NDArray[np.void]:
    """The entries of `ledger.npy`, in today's shape. Raises ValueError if they are damaged."""
    if format_version == 1:
        stored = read_array(member, "ledger", _ENTRY_1)
        entries = np.zeros(len(stored), ENTRY)
        for name in _ENTRY_1.names or ():
            entries[name] = stored[name]
    else:
        entries = stored = read_array(member, "ledger", ENTRY)
    classes = max(len(stream.get("classes", ())), 1)
    if (stored["label"] >= classes).any() or (entries["overruled"] > classes).any():
        raise ValueError("its id history names a class that it does not have")
    return entries
