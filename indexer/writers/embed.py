"""Bringing the vectors in line with the catalog's entries."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from indexer.errors import DamagedIndexError
from indexer.models.interface import Embedder
from indexer.models.model import Model
from indexer.models.spec import SERVER_BATCH, ModelSpec
from indexer.monitor import Monitor
from indexer.notes.layers import RAW
from indexer.store import vector_records
from indexer.store.catalog import ORDINAL_BITS, Catalog, Document, Filters, open_catalog
from indexer.store.entry_columns import EntryColumns, entry_columns
from indexer.store.keys import Keys, Mask, is_among, joined
from indexer.store.masking import EntryMasker, as_written
from indexer.store.paths import IndexPaths
from indexer.store.snapshots import snapshot
from indexer.store.vectors import VectorTable
from indexer.support.locks import file_lock
from indexer.writers.embedding_steps import Steps

IsMemory = Callable[[Document], bool]

_STEP_ENTRIES = SERVER_BATCH - 1
"""With the sample text, a step is one request to a model server."""
_HURRIED_STEP_ENTRIES = 4


class EmbedCounts(NamedTuple):
    embedded: int
    pending: int
    skipped: int


def is_up_to_date(catalog: Catalog, space: str) -> bool:
    """True if no entry has changed since a run embedded all of them."""
    return bool(catalog.meta("embedded") == f"{space} {catalog.generation}")


def embed(
    paths: IndexPaths,
    embedder: Model[Embedder],
    monitor: Monitor,
    *,
    collections: tuple[str, ...] = (),
    force: bool = False,
    stop_at: float | None = None,
    mask: EntryMasker = as_written,
    is_memory: IsMemory = bool,
) -> EmbedCounts:
    """Embed what lacks a vector, the memory first and the newest first, saving as it goes.

    Only a run without `stop_at` tries the skipped texts again, so that they cannot use up the time of every run.
    """
    with (
        file_lock(paths.embed_lock, while_waiting=monitor.check),
        open_catalog(paths.catalog, snapshot=False) as catalog,
    ):
        space = _enter_space(catalog, embedder.spec, monitor)
        table = VectorTable(paths.vectors, space)
        with catalog.one_state():
            was_complete = catalog.meta("complete")
            generation, every_entry = entry_columns(catalog)
        scope = _in_collections(catalog, every_entry, collections)
        if force:
            embedder.load().result()  # nothing is thrown away for a model that cannot run
        if force and not collections:
            table.drop()
        stored = stored_keys(catalog, table, monitor)
        if force:
            stored = delete_vectors(catalog, table, stored, is_among(stored, scope.keys))
        if force or stop_at is None:
            skipped = np.fromiter(vector_records.skipped_keys(catalog, space), np.int64)
            of_others = is_among(skipped, every_entry.keys) & ~is_among(skipped, scope.keys)
            vector_records.record_skipped_keys(catalog, space, skipped[of_others].tolist())
        missing = scope.taken(~is_among(scope.keys, stored))
        pending = _in_order(catalog, _unskipped(catalog, space, missing), is_memory)
        is_long = len(pending.ids) > _STEP_ENTRIES
        steps = Steps(catalog, embedder, monitor, mask, _STEP_ENTRIES, stop_at, pauses_for_searches=is_long)
        done = 0
        for keys, vectors in steps.batches(pending):
            table.add(keys, vectors)
            vector_records.record(catalog, space, keys.tolist())
            done += len(keys)
            if done < len(pending.ids):
                table.upkeep()
        # Half-way through an update or a rebuild, an entry that seems gone may be about to return.
        if was_complete and catalog.generation == generation:
            wanted = joined([every_entry.keys, np.fromiter(vector_records.spared_keys(catalog), np.int64)])
            delete_vectors(catalog, table, stored, ~is_among(stored, wanted))
            vector_records.forget_spared_keys_in_use(catalog)
        table.upkeep()
        catalog.set_meta("sound vectors", table.version().hex())
        wanted_count = len(_unskipped(catalog, space, pending).ids)
        if done == wanted_count and not collections:
            catalog.set_meta("embedded", f"{space} {generation}")
        return EmbedCounts(done, wanted_count - done, len(pending.ids) - wanted_count)


def top_up(
    paths: IndexPaths,
    embedder: Model[Embedder],
    monitor: Monitor,
    seconds: float,
    mask: EntryMasker = as_written,
    is_memory: IsMemory = bool,
) -> None:
    """Embed what a search has time for, unless another run holds the lock. Nothing is deleted or repaired."""
    space = embedder.spec.id
    with file_lock(paths.embed_lock, wait=False) as held, open_catalog(paths.catalog, snapshot=False) as catalog:
        if not held:
            return
        stored = snapshot(paths.vectors, space)
        if not stored.has_a_table:
            return
        generation, entries, rows = stored.locate(catalog)
        pending = _in_order(catalog, _unskipped(catalog, space, entries.taken(np.flatnonzero(rows < 0))), is_memory)
        if len(pending.ids):
            embedder.load().result()
        steps = Steps(catalog, embedder, monitor, mask, _HURRIED_STEP_ENTRIES, time.monotonic() + seconds)
        done = 0
        for keys, vectors in steps.batches(pending):
            stored.check_dimensions(vectors.shape[1])
            VectorTable(paths.vectors, space).add_fresh(keys, vectors)
            vector_records.record(catalog, space, keys.tolist())
            done += len(keys)
        if done == len(_unskipped(catalog, space, pending).ids):
            catalog.set_meta("embedded", f"{space} {generation}")


def _enter_space(catalog: Catalog, spec: ModelSpec, monitor: Monitor) -> str:
    space = spec.id
    previous = catalog.meta("space")
    if previous not in (None, space):
        monitor.notify(
            f"the embedding model is now {spec.source}; the vectors of {previous} are kept apart until `qmd cleanup`"
        )
    catalog.set_meta("space", space)
    return space


def _in_collections(catalog: Catalog, entries: EntryColumns, collections: tuple[str, ...]) -> EntryColumns:
    if not collections:
        return entries
    return entries.taken(np.isin(entries.ids >> ORDINAL_BITS, catalog.document_ids(Filters(collections))))


def _unskipped(catalog: Catalog, space: str, entries: EntryColumns) -> EntryColumns:
    return entries.taken(~np.isin(entries.keys, list(vector_records.skipped_keys(catalog, space))))


def _in_order(catalog: Catalog, missing: EntryColumns, is_memory: IsMemory) -> EntryColumns:
    """One entry for each missing vector: the memory first, then the newest day, and within a day the last written.

    What is undated in the memory holds for good, so it follows the newest day. Transcripts wait with the other files.
    """
    document_ids = missing.ids >> ORDINAL_BITS
    documents = catalog.documents_by_id(np.unique(document_ids).tolist()).values()
    memory = [document.id for document in documents if document.layer != RAW and is_memory(document)]
    in_memory = np.isin(document_ids, memory)
    is_undated = missing.days == 0
    newest_day = missing.days[in_memory].max(initial=0)
    days = np.where(in_memory & is_undated, newest_day, missing.days)
    ordered = missing.taken(np.lexsort((-missing.ids, is_undated, -days, ~in_memory)))
    _, first_of_each_key = np.unique(ordered.keys, return_index=True)
    return ordered.taken(np.sort(first_of_each_key))


def stored_keys(catalog: Catalog, table: VectorTable, monitor: Monitor, *, check: bool = False) -> Keys:
    """The keys that LanceDB holds, once the fresh vectors are in it.

    The vectors are read and checked only with `check`, or if the table's files are not as the last `embed` left them.
    The catalog's record of the keys, which a kill can leave behind, is corrected.
    """
    stored = None
    if not check and catalog.meta("sound vectors") == table.version().hex():
        with suppress(DamagedIndexError):
            stored = table.keys_unchecked()
    if stored is None or len(stored) != vector_records.recorded_count(catalog, table.space):
        stored = _checked_keys(table, monitor)
        recorded = np.fromiter(vector_records.recorded_keys(catalog, table.space), np.int64)
        added = stored[~is_among(stored, recorded)]
        removed = recorded[~is_among(recorded, stored)]
        if len(added) or len(removed):
            vector_records.record(catalog, table.space, added.tolist(), removed.tolist())
    table.flush_fresh()
    return stored


def _checked_keys(table: VectorTable, monitor: Monitor) -> Keys:
    try:
        try:
            stored = table.keys(with_index=False)
        except DamagedIndexError:  # real damage fails twice
            stored = table.keys(with_index=False)
    except DamagedIndexError as damage:
        monitor.notify(f"{damage}; embedding afresh")
        table.drop()
        return joined([])
    if table.drop_index_if_damaged():
        monitor.notify("the index of the vectors is damaged; building it again")
    return stored


def delete_vectors(catalog: Catalog, table: VectorTable, stored: Keys, unwanted: Mask) -> Keys:
    """Returns the keys that remain."""
    if unwanted.any():
        vector_records.record(catalog, table.space, removed=stored[unwanted].tolist())
        table.delete(stored[unwanted])
    return stored[~unwanted]
