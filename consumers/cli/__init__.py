"""The `stream-nb` command. Each command imports what it needs when it runs, so help is quick."""

from . import streaming, reports, upkeep  # noqa: F401, I001 (they register in this order)
from .app import main

__all__ = ["main"]
