"""What `--http` serves: metrics, health, the API and the page."""

from .server import serve

__all__ = ["serve"]
