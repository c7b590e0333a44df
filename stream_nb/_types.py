"""Names for the few things whose type is the user's to choose."""

from typing import Any, TypeAlias

import numpy as np

Label: TypeAlias = Any  # anything hashable; it comes back as it was given
Batch: TypeAlias = Any  # a list, or a pandas, Polars or Arrow series or data frame

Guess = tuple[Label, float]  # a predicted label and its probability


def plain(label: Label) -> Label:
    """numpy's numbers and strings as Python's."""
    return label.item() if isinstance(label, np.generic) else label
