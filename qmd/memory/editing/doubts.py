"""An edit that could be meant in several ways, with the ways in which it could be asked for instead."""

from typing import NamedTuple

from indexer.errors import QmdError
from qmd.memory.editing.spans import Span


class Offer(NamedTuple):
    """A change to the request. What is None stays as it was given."""

    purpose: str
    words: Span | None = None
    text: str | None = None
    whole: bool | None = None


class DoubtError(QmdError):
    def __init__(self, reason: str, *offers: Offer) -> None:
        """Of the offers with one purpose, the first that works is shown."""
        super().__init__(reason)
        self.offers = offers
