"""Online multinomial Naive Bayes for text.

The names exported here are the library's whole public interface. `stream_nb.internals` serves
the project's own programs, and is no part of it.
"""

from ._assessment import Assessment
from ._explanation import Contribution, Explanation
from ._multinomial import MultinomialNB
from ._snapshot import DamagedSnapshotError, SnapshotError
from ._text import TextClassifier

__all__ = [
    "Assessment",
    "Contribution",
    "DamagedSnapshotError",
    "Explanation",
    "MultinomialNB",
    "SnapshotError",
    "TextClassifier",
]
