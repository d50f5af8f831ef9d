"""A ranked entry."""

from collections.abc import Iterable
from typing import NamedTuple

from indexer.notes.entry import Entry
from indexer.store.catalog import Document

NARROW_LEAD = 0.05


class Hit(NamedTuple):
    id: int
    entry: Entry
    document: Document
    relevance: float
    """The sum of `parts`, as log-odds against the other hits."""
    parts: dict[str, float]
    repeats: int = 0
    """For a status line that stands for others, how often one like it was written."""

    def plus(self, name: str, amount: float) -> "Hit":
        parts = self.parts.copy()
        parts[name] = parts.get(name, 0.0) + amount
        return Hit(self.id, self.entry, self.document, self.relevance + amount, parts, self.repeats)


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.relevance, hit.document.path, hit.document.collection, hit.id))
