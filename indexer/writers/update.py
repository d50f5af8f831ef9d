"""Bringing the catalog and the keyword index in line with the files."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from itertools import chain, count
from typing import NamedTuple

from indexer.errors import DamagedIndexError
from indexer.monitor import Coded, Monitor
from indexer.sources.collection import UNFINISHED, Collection, modified_ns
from indexer.store import lexical
from indexer.store.catalog import Catalog, Document, open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.transcripts import forget_bookmark, read_again, save_bookmark
from indexer.support.locks import file_lock
from indexer.writers import repair
from indexer.writers.reading import Change, Recipe, as_extension, read_appended, read_whole
from indexer.writers.survey import Survey, file_warning, survey

_BATCH_BYTES = 4_000_000
_ENTRY_OVERHEAD_BYTES = 100
_LEAST_CATCH_UP_SECONDS = 0.1
_QUICKLY_CUT_BYTES = 1_000_000


class Hurry(NamedTuple):
    stop_at: float
    most_bytes: int
    """Of a larger file, only what was appended is indexed: an update cannot stop in the middle of one."""


class Tally:
    """What an update did to one collection."""

    def __init__(self, collection: Collection, error: str | None = None) -> None:
        self.collection = collection
        self.error = error
        self.new = self.updated = self.unchanged = self.removed = self.behind = 0
        self.problems: list[str] = []
        self.has_unread_files = False


class _Removals(NamedTuple):
    documents: list[int]
    away: list[int]
    """Those among them that went with their whole folder. They may well return, so their vectors are kept."""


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

    In a hurry it does what it can in the time, newest files first. None if another run holds the lock.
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

        try:
            return _update(paths, stays, scanned, recipe, monitor, hurry)
        except DamagedIndexError as damage:
            monitor.notify(f"{damage}; rebuilding it")
            repair.ensure_usable(paths, monitor, rebuild=True)
            return _update(paths, stays, collections, recipe, monitor, hurry)


def _update(
    paths: IndexPaths,
    stays: Callable[[str], bool],
    scanned: Sequence[Collection],
    recipe: Recipe,
    monitor: Monitor,
    hurry: Hurry | None,
) -> list[Tally]:
    with open_catalog(paths.catalog, snapshot=False) as catalog:
        if recipe.erased:
            read_again(catalog, recipe.erased)
        good_enough = recipe.names() if hurry else recipe.names().exact
        surveys = [survey(catalog, collection, good_enough) for collection in scanned]
        tallies = [_tally_of(found) for found in surveys]
        removals = _removals(catalog, stays, surveys)
        changes = chain(
            _listings(catalog, surveys, recipe), _changes(catalog, surveys, tallies, recipe, monitor, hurry)
        )
        with ExitStack() as stack:
            # One writer for all batches, so that it merges segments on another core while we parse.
            open_writer = cache(lambda: stack.enter_context(lexical.writing(paths.lexical)))
            for batch in _batches(changes):
                if batch or removals.documents:
                    _commit(catalog, open_writer, batch, removals)
                removals = _Removals([], [])
        for found, tally in zip(surveys, tallies, strict=True):
            catalog.set_meta(f"folders:{found.collection.name}", "" if tally.behind else found.fingerprint())
        if not any(tally.behind or tally.has_unread_files for tally in tallies):
            catalog.set_meta("complete", 1)
        return tallies


def _tally_of(found: Survey) -> Tally:
    tally = Tally(found.collection, found.error)
    tally.removed = sum(state.active for state in found.removed)
    tally.unchanged = found.unchanged
    tally.problems = found.problems
    tally.has_unread_files = bool(found.error or found.refused)
    return tally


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


def _listings(catalog: Catalog, surveys: list[Survey], recipe: Recipe) -> Iterator[Change]:
    """A note that lists others is read again when any has changed."""
    if not any(found.changed or found.removed for found in surveys):
        return
    for found in surveys:
        removed = {state.id for state in found.removed}
        for old in catalog.documents_with_recipe(found.collection.name, recipe.names().listing):
            if old.path in found.changed or old.id in removed:
                continue
            blank = Document(old.id, old.collection, old.path, signature=old.signature, recipe=recipe.names().plain)
            with suppress(OSError):  # its old copy is withheld if it names a private note
                yield read_whole(found.collection, blank, old, recipe)


def _changes(
    catalog: Catalog,
    surveys: list[Survey],
    tallies: list[Tally],
    recipe: Recipe,
    monitor: Monitor,
    hurry: Hurry | None,
) -> Iterator[Change]:
    work = [(path, found, tally) for found, tally in zip(surveys, tallies, strict=True) for path in found.changed]
    if hurry:  # notes come first, since one transcript can take all of the time
        work.sort(key=lambda item: (item[1].collection.transcripts, -modified_ns(item[1].changed[item[0]])))
    new_ids = count(catalog.last_document_id() + 1)
    plain_recipe = recipe.names().plain
    for done, (path, found, tally) in enumerate(work):
        monitor.check()
        monitor.progress(done, len(work))
        if hurry and done == 1:  # the first file paid for importing the parser
            hurry = hurry._replace(stop_at=max(hurry.stop_at, time.monotonic() + _LEAST_CATCH_UP_SECONDS))
        if hurry and done and time.monotonic() > hurry.stop_at:
            tally.behind += 1
            continue
        old = catalog.document_at(found.collection.name, path)
        document_id = old.id if old else next(new_ids)
        blank = Document(document_id, found.collection.name, path, signature=found.changed[path], recipe=plain_recipe)
        change = None
        try:
            for change in _read(catalog, found, blank, old, recipe, monitor, hurry):
                yield change
        except OSError as error:
            tally.has_unread_files = True
            if not isinstance(error, FileNotFoundError):
                tally.problems.append(Coded(f"Skipped unreadable file {path}: {error.strerror}", "skipped"))
            continue
        if change is None or change.document.signature.endswith(UNFINISHED):
            tally.behind += 1
        else:
            _count(tally, old, change)
    monitor.progress(len(work), len(work))


def _read(
    catalog: Catalog,
    found: Survey,
    blank: Document,
    old: Document | None,
    recipe: Recipe,
    monitor: Monitor,
    hurry: Hurry | None,
) -> Iterable[Change]:
    if not found.collection.transcripts:
        change = _read_note(catalog, found, blank, old, recipe, hurry)
        return [change] if change else []
    from indexer.writers.transcripts import read_transcript  # which loads the parser

    stop_at = max(hurry.stop_at, time.monotonic() + _LEAST_CATCH_UP_SECONDS) if hurry else None
    return read_transcript(catalog, found.collection, blank, old, recipe, monitor, stop_at)


def _read_note(
    catalog: Catalog, found: Survey, blank: Document, old: Document | None, recipe: Recipe, hurry: Hurry | None
) -> Change | None:
    """None if there is no time for it."""
    size = found.size_of(blank.path)
    if hurry and old and size > _QUICKLY_CUT_BYTES:
        appended = read_appended(catalog, found.collection, old, recipe, hurry.most_bytes)
        if appended:
            return appended
    if hurry and size > hurry.most_bytes:
        return None
    change = read_whole(found.collection, blank, old, recipe)
    if old:
        return as_extension(catalog, change, old, recipe)
    return change


def _count(tally: Tally, old: Document | None, change: Change) -> None:
    was_active = bool(old and old.active)
    document = change.document
    if document.problem:
        tally.problems.append(file_warning(document.problem, is_indexed=document.active))
    if not document.active:
        tally.removed += was_active
    elif change.kind == "touched" and old and old.digest == document.digest:
        tally.unchanged += 1
    elif was_active:
        tally.updated += 1
    else:
        tally.new += 1


def _batches(changes: Iterable[Change]) -> Iterator[list[Change]]:
    """Bounded, so that memory does not grow with the corpus and a kill loses little."""
    batch: list[Change] = []
    size = 0
    for change in changes:
        batch.append(change)
        size += change.document.size + _ENTRY_OVERHEAD_BYTES * (change.document.entry_count + 1)
        if size > _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    yield batch


def _commit(
    catalog: Catalog, open_writer: Callable[[], lexical.LexicalWriter], batch: list[Change], removals: _Removals
) -> None:
    """Note what is about to change, commit Tantivy, then commit the catalog. See `repair` for the other half."""
    written = [change for change in batch if change.kind != "touched"]
    emptied = [*removals.documents, *(change.document.id for change in batch if change.kind == "replaced")]
    affected = [*removals.documents, *(change.document.id for change in written)]
    if affected:
        with catalog.transaction():
            catalog.mark_dirty(affected)
            catalog.set_meta("complete", 0)
        writer = open_writer()
        for document_id in emptied:
            writer.remove(document_id)
        for change in written:
            writer.add(change.document, change.entries)
        writer.commit()
    with catalog.transaction():
        for document_id in removals.away:
            catalog.spare_vectors_of(document_id)
        for document_id in emptied:
            catalog.remove(document_id)
            forget_bookmark(catalog, document_id)
        for document, entries, kind, bookmark in batch:
            if kind == "touched":
                catalog.touch(document)
            else:
                catalog.add(document, entries)
            if bookmark:
                save_bookmark(catalog, document.id, bookmark)
        if affected:
            catalog.mark_clean()
