"""What stream-nb's own programs use of the library, beyond its public interface.

This is no promise to users: any name here may change or go in any release. The names that are
promised are those of `stream_nb` itself.
"""

from ._assessment import ABSTENTIONS
from ._evaluation import Evaluation, EvaluationReport, Threshold
from ._explanation import Description, describe
from ._folder import Generation, generations
from ._folder import add as add_snapshot
from ._folder import newest as newest_snapshot
from ._folder import next_number as next_generation
from ._folder import prune as prune_snapshots
from ._folder import remove_unfinished as remove_unfinished_snapshots
from ._kernel import ENTRY, HAS_ID, Ledger
from ._recipe import COUNTING, Recipe
from ._snapshot import Snapshot
from ._snapshot import read as read_snapshot
from ._snapshot import write as write_snapshot
from ._state import KINDS, State
from ._stream_model import StreamModel
from ._sync import sync_file, sync_folder
from ._types import Guess

__all__ = [
    "ABSTENTIONS",
    "COUNTING",
    "ENTRY",
    "HAS_ID",
    "KINDS",
    "Description",
    "Evaluation",
    "EvaluationReport",
    "Generation",
    "Guess",
    "Ledger",
    "Recipe",
    "Snapshot",
    "State",
    "StreamModel",
    "Threshold",
    "add_snapshot",
    "describe",
    "generations",
    "newest_snapshot",
    "next_generation",
    "prune_snapshots",
    "read_snapshot",
    "remove_unfinished_snapshots",
    "sync_file",
    "sync_folder",
    "write_snapshot",
]
