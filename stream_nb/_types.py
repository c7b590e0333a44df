"""Names for the few things whose type is the user's to choose."""

from typing import Any, TypeAlias

Label: TypeAlias = Any  # anything hashable; it comes back as it was given
Batch: TypeAlias = Any  # a list, or a pandas, Polars or Arrow series or data frame

Guess = tuple[Label, float]  # a predicted label and its probability
