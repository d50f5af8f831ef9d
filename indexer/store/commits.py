"""The two halves of a commit of entries, and the log by which a running process reads only what has changed."""

import json
import os
from collections.abc import Iterable

from indexer.store.catalog import Catalog

_MOST_LOGGED_COMMITS = 64
_MOST_LOGGED_DOCUMENTS = 256


def mark_dirty(catalog: Catalog, document_ids: Iterable[int]) -> None:
    """Record the documents that are about to change, before Tantivy commits them."""
    catalog.execute("INSERT OR IGNORE INTO qmd_dirty SELECT value FROM json_each(?)", json.dumps(list(document_ids)))


def mark_clean(catalog: Catalog) -> None:
    """Start a new generation, in which Tantivy and the catalog agree again."""
    generation = os.urandom(8).hex()
    documents = catalog.dirty()
    log = []
    if len(documents) <= _MOST_LOGGED_DOCUMENTS:
        log = [*_log(catalog), (catalog.generation, documents, generation)]
    catalog.execute("DELETE FROM qmd_dirty")
    catalog.set_meta("commits", json.dumps(log[-_MOST_LOGGED_COMMITS:]))
    catalog.set_meta("generation", generation)


def documents_changed_since(catalog: Catalog, generation: str) -> set[int] | None:
    """None if the log does not reach back to that generation."""
    changed: set[int] = set()
    for before, documents, after in _log(catalog):
        if before == generation:
            changed.update(documents)
            generation = after
    return changed if generation == catalog.generation else None


def _log(catalog: Catalog) -> list[tuple[str, list[int], str]]:
    """The last commits, oldest first: the generation before each, its documents, and the generation after."""
    return list(json.loads(catalog.meta("commits") or "[]"))
