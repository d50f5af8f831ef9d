"""The columns that vector work needs of every entry, as arrays. A cache reads only the changed documents again."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from indexer.store.catalog import Catalog, first_entry_id
from indexer.store.commits import documents_changed_since
from indexer.store.keys import Keys, Mask

_MOST_CACHED = 8
_MOST_CACHED_ENTRIES = 1_500_000


class EntryColumns(NamedTuple):
    """The entries that can have a vector."""

    ids: Keys
    keys: Keys
    days: Keys
    """0 for none."""
    shapes: Keys
    tag_sets: Keys
    """A number for each set of tags; 0 for none."""

    def taken(self, rows: Keys | Mask | slice) -> "EntryColumns":
        return EntryColumns(*(column[rows] for column in self))

    def has_tags(self, tags: Collection[str]) -> Mask:
        with _lock:
            sets = [number for text, number in _tag_sets.items() if set(text.split()).issuperset(tags)]
        return np.isin(self.tag_sets, sets)


_cache: dict[str, EntryColumns] = {}
"""Keyed by generation, which no two different catalogs share."""
_tag_sets: dict[str, int] = defaultdict(count(1).__next__)
_lock = threading.Lock()


def entry_columns(catalog: Catalog) -> tuple[str, EntryColumns]:
    """The catalog's generation, and its entries by id."""
    with catalog.one_state(), _lock:
        generation = catalog.generation
        entries = _cache.pop(generation, None) or _from_an_earlier_state(catalog)
        if entries is None:
            entries = _read(catalog, catalog.entry_keys())
        while _cache and _is_too_much(entries):
            least_recently_used = next(iter(_cache))
            del _cache[least_recently_used]
        _cache[generation] = entries
        return generation, entries


def _is_too_much(entries: EntryColumns) -> bool:
    total = sum(len(each.ids) for each in (entries, *_cache.values()))
    return len(_cache) >= _MOST_CACHED or total > _MOST_CACHED_ENTRIES


def _from_an_earlier_state(catalog: Catalog) -> EntryColumns | None:
    for generation in reversed(_cache):
        changed = documents_changed_since(catalog, generation)
        if changed is not None:
            return _with_changes(catalog, _cache.pop(generation), changed)
    return None


def _with_changes(catalog: Catalog, old: EntryColumns, documents: Collection[int]) -> EntryColumns:
    parts = []
    kept_from = 0
    for document in sorted(documents):
        start, end = np.searchsorted(old.ids, [first_entry_id(document), first_entry_id(document + 1)])
        parts.append(old.taken(slice(kept_from, start)))
        parts.append(_read(catalog, catalog.entry_keys(document)))
        kept_from = end
    parts.append(old.taken(slice(kept_from, None)))
    return EntryColumns(*map(np.concatenate, zip(*parts, strict=True)))


def _read(catalog: Catalog, rows: Iterable[tuple[int, ...]]) -> EntryColumns:
    numbers = np.fromiter(chain.from_iterable(rows), np.int64)
    entries = EntryColumns(*numbers.reshape(-1, len(EntryColumns._fields)).T.copy())
    tagged = np.flatnonzero(entries.tag_sets)
    entries.tag_sets[tagged] = [_tag_sets[tags] for tags in catalog.tags_of(entries.ids[tagged].tolist())]
    return entries
