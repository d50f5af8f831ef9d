"""Writing changes to the keyword index and the catalog, a batch at a time. See `repair` for what follows a kill."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from indexer.store import commits, vector_records
from indexer.store.catalog import Catalog
from indexer.store.lexical import LexicalWriter
from indexer.store.transcripts import forget_bookmark, save_bookmark
from indexer.writers.reading import Change

_BATCH_CHARS = 4_000_000
_ENTRY_OVERHEAD_CHARS = 100
_CACHE_MB = 32
"""SQLite's pages of one batch. With less, it writes them out before the commit and reads them back."""


class Removals(NamedTuple):
    documents: list[int]
    away: list[int]
    """The documents that went with their whole folder. They may well return, so their vectors are kept."""


def write(
    catalog: Catalog, open_writer: Callable[[], LexicalWriter], removals: Removals, changes: Iterable[Change]
) -> None:
    """Batches have a bounded size, so that memory does not grow with the corpus and a kill loses little."""
    catalog.cache_up_to(_CACHE_MB)
    batch = _Batch(catalog, open_writer, removals)
    for change in changes:
        batch.add(change)
        if batch.size > _BATCH_CHARS:
            batch.commit()
            batch = _Batch(catalog, open_writer, Removals([], []))
    batch.commit()


class _Batch:
    def __init__(self, catalog: Catalog, open_writer: Callable[[], LexicalWriter], removals: Removals) -> None:
        self.size = 0
        self._catalog = catalog
        self._open_writer = open_writer
        self._away = removals.away
        self._emptied = set(removals.documents)
        self._affected = set(removals.documents)
        self._changes: dict[int, list[Change]] = {}
        self._unsent: list[Change] = []
        for document_id in removals.documents:
            open_writer().remove(document_id)

    def add(self, change: Change) -> None:
        document, entries, kind, _, terms = change
        if kind == "replaced":
            self._emptied.add(document.id)
            self._changes[document.id] = []  # a transcript may be read again from its start
        self._changes.setdefault(document.id, []).append(change._replace(terms=None))
        self.size += _ENTRY_OVERHEAD_CHARS * (len(entries) + 1) + len(document.tail)
        self.size += sum(len(each.entry.lead) + len(each.entry.text) for each in entries)
        if kind != "touched":
            self._affected.add(document.id)
            self._unsent.append(change)
        # Tantivy then works beside the workers. Making terms here waits, or it would count against a deadline.
        if terms is not None:
            self._send()

    def _send(self) -> None:
        """What Tantivy has been sent counts only once it commits."""
        for document, entries, kind, _, terms in self._unsent:
            if kind == "replaced":
                self._open_writer().remove(document.id)
            self._open_writer().add(document, entries, terms)
        self._unsent.clear()

    def commit(self) -> None:
        """Note what is about to change, commit Tantivy, then commit the catalog."""
        catalog = self._catalog
        if self._affected:
            with catalog.transaction():
                commits.mark_dirty(catalog, self._affected)
                catalog.set_meta("complete", 0)
            self._send()
            self._open_writer().commit()
        elif not self._changes:
            return
        with catalog.transaction():
            for document_id in self._away:
                vector_records.spare(catalog, document_id)
            for document_id in self._emptied:
                catalog.remove(document_id)
                forget_bookmark(catalog, document_id)
            for document_id in sorted(self._changes):
                for change in self._changes[document_id]:
                    self._store(change)
            if self._affected:
                commits.mark_clean(catalog)

    def _store(self, change: Change) -> None:
        if change.kind == "touched":
            self._catalog.touch(change.document)
        else:
            self._catalog.add(change.document, change.entries)
        if change.bookmark:
            save_bookmark(self._catalog, change.document.id, change.bookmark)
