"""A ranked entry, and the entries that go with it into a reply."""

from collections.abc import Iterable
from typing import NamedTuple

from indexer.notes.entry import Entry
from indexer.store.catalog import Document

NARROW_LEAD = 0.05
"""The margin, in log-odds, by which a hit is put just ahead of another."""
_HALF_BEHIND_AT_PLACE = 50


class Hit(NamedTuple):
    id: int
    entry: Entry
    document: Document
    relevance: float
    """The sum of `parts`, as log-odds against the other hits."""
    parts: dict[str, float]
    repeats: int = 0
    """The number of lines like this one, if it is a status line that stands for them."""

    def plus(self, name: str, amount: float) -> "Hit":
        parts = self.parts.copy()
        parts[name] = parts.get(name, 0.0) + amount
        return Hit(self.id, self.entry, self.document, self.relevance + amount, parts, self.repeats)


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.relevance, hit.document.path, hit.document.collection, hit.id))


def penalty_at(place: int) -> float:
    """Turns a place in a listing into a loss of relevance, which stays below 1 so that every place is worth showing."""
    return place / (place + _HALF_BEHIND_AT_PLACE)


class Unit(NamedTuple):
    """Each list holds the hit itself, and is in the note's order."""

    needed: list[Hit]
    """The entries without which the hit would mislead."""
    topic: list[Hit]
    """The entries that are worth reading with the hit."""


def alone(hit: Hit) -> Unit:
    return Unit([hit], [hit])
