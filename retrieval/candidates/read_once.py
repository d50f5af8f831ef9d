"""A view of the catalog for one search, whose stages ask for many of the same rows."""

from collections.abc import Iterable

from indexer.store.catalog import Catalog, Filters, StoredEntry


class ReadOnce(Catalog):
    """It remembers what it has read. A search sees one state of the catalog, so none of that can go stale."""

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog._db)
        self._entries: dict[int, StoredEntry] = {}
        self._repeats: dict[int, dict[int, int]] = {}
        self._document_ids: dict[Filters, list[int]] = {}

    def entries(self, ids: Iterable[int]) -> dict[int, StoredEntry]:
        wanted = set(ids)
        known = self._entries
        known |= super().entries(wanted.difference(known))
        return {entry_id: known[entry_id] for entry_id in sorted(wanted) if entry_id in known}

    def repeats(self, shapes: Iterable[int], least: int) -> dict[int, int]:
        wanted = set(shapes)
        known = self._repeats.setdefault(least, {})
        new = wanted.difference(known)
        known |= dict.fromkeys(new, 0) | super().repeats(new, least)
        return {shape: known[shape] for shape in sorted(wanted) if known[shape]}

    def document_ids(self, filters: Filters) -> list[int]:
        if filters not in self._document_ids:
            self._document_ids[filters] = super().document_ids(filters)
        return self._document_ids[filters]
