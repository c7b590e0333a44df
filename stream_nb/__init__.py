"""Online multinomial Naive Bayes for text.

The names exported here are the library's whole public interface.
"""

from ._explanation import Contribution, Explanation
from ._multinomial import MultinomialNB
from ._snapshot import DamagedSnapshotError, SnapshotError
from ._text import TextClassifier

__all__ = [
    "Contribution",
    "DamagedSnapshotError",
    "Explanation",
    "MultinomialNB",
    "SnapshotError",
    "TextClassifier",
]
