"""Masking a stored entry before a model reads it. A model on a server gets no secrets."""

from collections.abc import Callable

from indexer.notes.entry import Entry
from indexer.store.catalog import Catalog

EntryMasker = Callable[[Catalog, int, Entry], Entry]
"""A masker takes the entry's id too, since the lines around it may be what marks a secret."""


def as_written(catalog: Catalog, entry_id: int, entry: Entry) -> Entry:
    return entry
