"""Makes locks that are safe to fork: a child gets each model between two calls, and unlocked."""

import os
import threading
import weakref
from contextlib import ExitStack

from ._kernel import Lock

_locks: weakref.WeakSet[Lock] = weakref.WeakSet()
_guard = threading.RLock()  # of `_locks`
_forking = threading.local()


def new_lock() -> Lock:
    lock = Lock()
    with _guard:
        _locks.add(lock)
    return lock


def _hold_all() -> None:
    _forking.held = ExitStack()
    with _guard:
        locks = sorted(_locks, key=id)  # one order, in case two threads fork at once
    for lock in locks:
        _forking.held.enter_context(lock)
    # Last, because a thread may make a new model while it holds another's lock.
    _forking.held.enter_context(_guard)


def _release_all() -> None:
    _forking.held.close()


os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)
