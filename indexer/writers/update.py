"""Bringing the catalog and the keyword index in line with the files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from typing import NamedTuple

from indexer.errors import DamagedIndexError
from indexer.monitor import Monitor
from indexer.sources.collection import Collection
from indexer.store import commits, lexical, vector_records
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.transcripts import forget_bookmark, read_again, save_bookmark
from indexer.support.locks import file_lock
from indexer.writers import repair
from indexer.writers.changes import ChangeReader, Hurry, Tally
from indexer.writers.reading import Change, Recipe
from indexer.writers.survey import Survey, survey

_BATCH_BYTES = 4_000_000
_ENTRY_OVERHEAD_BYTES = 100


class _Removals(NamedTuple):
    documents: list[int]
    away: list[int]
    """The documents that went with their whole folder. They may well return, so their vectors are kept."""


def update(
    paths: IndexPaths,
    configured: Callable[[], Sequence[Collection]],
    recipe: Recipe,
    monitor: Monitor,
    *,
    only: Sequence[str] | None = None,
    rebuild: bool = False,
    hurry: Hurry | None = None,
    wait: bool = True,
    is_spared: Callable[[str], bool] = lambda _: False,
) -> list[Tally] | None:
    """Index the collections, or `only` some, and drop any others that the index holds and that are not spared.

    With `hurry`, do what fits in the time. Returns None if another run holds the lock.
    """
    with file_lock(paths.update_lock, wait=wait, while_waiting=monitor.check) as held:
        if not held:
            return None
        collections = configured()  # only now, lest one that another process has just added be dropped
        scanned = [collection for collection in collections if only is None or collection.name in only]
        is_new = not paths.catalog.exists() and not paths.vectors.exists()
        if repair.ensure_usable(paths, monitor, rebuild=rebuild) and hurry is None and not is_new:
            scanned = list(collections)
        names = {collection.name for collection in collections}

        def stays(name: str) -> bool:
            return name in names or is_spared(name)

        def run(chosen: Sequence[Collection]) -> list[Tally]:
            with open_catalog(paths.catalog, snapshot=False) as catalog:
                return _run(paths, ChangeReader(catalog, recipe, monitor, hurry), chosen, stays)

        try:
            return run(scanned)
        except DamagedIndexError as damage:
            monitor.notify(f"{damage}; rebuilding it")
            repair.ensure_usable(paths, monitor, rebuild=True)
            return run(collections)


def _run(
    paths: IndexPaths, reader: ChangeReader, collections: Sequence[Collection], stays: Callable[[str], bool]
) -> list[Tally]:
    catalog, recipe, monitor, hurry = reader
    if recipe.erased:
        read_again(catalog, recipe.erased)
    good_enough = recipe.names() if hurry else recipe.names().exact
    surveys = [survey(catalog, collection, good_enough, quickly=bool(hurry)) for collection in collections]
    for notice in () if hurry else filter(None, map(Survey.size_notice, surveys)):
        monitor.notify(notice)
    tallies = list(map(Tally, surveys))
    removals = _removals(catalog, stays, surveys)
    with ExitStack() as stack:
        # One writer for all batches, so that it merges segments on another core while we parse.
        open_writer = cache(lambda: stack.enter_context(lexical.writing(paths.lexical)))
        for batch in _batches(stack.enter_context(closing(reader.changes(surveys, tallies)))):
            if batch or removals.documents:
                _commit(catalog, open_writer, batch, removals)
            removals = _Removals([], [])
    for found, tally in zip(surveys, tallies, strict=True):
        catalog.set_meta(f"folders:{found.collection.name}", "" if tally.behind else found.fingerprint())
    if not any(tally.behind or tally.has_unread_files for tally in tallies):
        catalog.set_meta("complete", 1)
    return tallies


def _removals(catalog: Catalog, stays: Callable[[str], bool], surveys: list[Survey]) -> _Removals:
    dropped = [name for name in catalog.collection_names() if not stays(name)]
    removals = _Removals([state.id for name in dropped for state in catalog.file_states(name).values()], [])
    is_away = cache(_is_missing_or_empty)
    for found in surveys:
        for document in catalog.documents_by_id(state.id for state in found.removed).values():
            removals.documents.append(document.id)
            if is_away(os.path.join(found.collection.root, os.path.dirname(document.path))):
                removals.away.append(document.id)
    return removals


def _is_missing_or_empty(folder: str) -> bool:
    """A disk that is not mounted leaves an empty folder."""
    try:
        return not os.listdir(folder)
    except OSError:
        return True


def _batches(changes: Iterable[Change]) -> Iterator[list[Change]]:
    """Batches of a bounded size, so that memory does not grow with the corpus and a kill loses little."""
    batch: dict[int, list[Change]] = {}
    size = 0
    for change in changes:
        if change.kind == "replaced":  # as when a transcript is read again from its start
            batch[change.document.id] = []
        batch.setdefault(change.document.id, []).append(change)
        size += _ENTRY_OVERHEAD_BYTES * (len(change.entries) + 1) + len(change.document.tail)
        size += sum(len(entry.lead) + len(entry.text) for *_, entry in change.entries)
        if size > _BATCH_BYTES:
            yield _by_id(batch)
            batch = {}
            size = 0
    yield _by_id(batch)


def _by_id(batch: dict[int, list[Change]]) -> list[Change]:
    return [change for document_id in sorted(batch) for change in batch[document_id]]


def _commit(
    catalog: Catalog, open_writer: Callable[[], lexical.LexicalWriter], batch: list[Change], removals: _Removals
) -> None:
    """Note what is about to change, commit Tantivy, then commit the catalog. See `repair` for the other half."""
    written = [change for change in batch if change.kind != "touched"]
    emptied = [*removals.documents, *(change.document.id for change in batch if change.kind == "replaced")]
    affected = [*removals.documents, *(change.document.id for change in written)]
    if affected:
        with catalog.transaction():
            commits.mark_dirty(catalog, affected)
            catalog.set_meta("complete", 0)
        writer = open_writer()
        for document_id in emptied:
            writer.remove(document_id)
        for change in written:
            writer.add(change.document, change.entries, change.terms)
        writer.commit()
    with catalog.transaction():
        for document_id in removals.away:
            vector_records.spare(catalog, document_id)
        for document_id in emptied:
            catalog.remove(document_id)
            forget_bookmark(catalog, document_id)
        for document, entries, kind, bookmark, _ in batch:
            if kind == "touched":
                catalog.touch(document)
            else:
                catalog.add(document, entries)
            if bookmark:
                save_bookmark(catalog, document.id, bookmark)
        if affected:
            commits.mark_clean(catalog)
