"""How long-running work talks to whoever asked for it."""

from collections.abc import Callable
from typing import NamedTuple

EXPIRED = float("-inf")
"""A deadline that passed before the work began, under which models are not even asked to load."""


def _ignore(*_: object) -> None:
    return None


class Monitor(NamedTuple):
    notify: Callable[[str], None] = _ignore
    progress: Callable[[int, int], None] = _ignore
    """Called with the amount done and the total."""
    check: Callable[[], None] = _ignore
    """Called between steps; raises `CancelledError` to stop the work."""
