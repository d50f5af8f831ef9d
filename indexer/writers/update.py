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
from indexer.sources.collection import UNFINISHED, Collection, modified_ns, size_in
from indexer.store import commits, lexical, vector_records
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
    """The largest file that is read whole, since an update cannot stop in the middle of one."""


class Tally:
    """What an update did to one collection."""

    def __init__(self, found: Survey) -> None:
        self.collection = found.collection
        self.error = found.error
        self.new = self.updated = self.behind = 0
        self.unchanged = found.unchanged
        self.removed = sum(state.active for state in found.removed)
        self.problems = found.problems
        self.has_unread_files = bool(found.error or found.refused)

    def count(self, old: Document | None, change: Change) -> None:
        was_active = bool(old and old.active)
        document = change.document
        if document.problem:
            self.problems.append(file_warning(document.problem, is_indexed=document.active))
        if not document.active:
            self.removed += was_active
        elif change.kind == "touched" and old and old.digest == document.digest:
            self.unchanged += 1
        elif was_active:
            self.updated += 1
        else:
            self.new += 1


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

    With `hurry`, do what fits in the time, newest files first. Returns None if another run holds the lock.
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
                return _Update(catalog, recipe, monitor, hurry).run(paths, chosen, stays)

        try:
            return run(scanned)
        except DamagedIndexError as damage:
            monitor.notify(f"{damage}; rebuilding it")
            repair.ensure_usable(paths, monitor, rebuild=True)
            return run(collections)


class _Update(NamedTuple):
    catalog: Catalog
    recipe: Recipe
    monitor: Monitor
    hurry: Hurry | None

    def run(self, paths: IndexPaths, collections: Sequence[Collection], stays: Callable[[str], bool]) -> list[Tally]:
        catalog = self.catalog
        if self.recipe.erased:
            read_again(catalog, self.recipe.erased)
        good_enough = self.recipe.names() if self.hurry else self.recipe.names().exact
        surveys = [survey(catalog, collection, good_enough) for collection in collections]
        tallies = list(map(Tally, surveys))
        removals = _removals(catalog, stays, surveys)
        with ExitStack() as stack:
            # One writer for all batches, so that it merges segments on another core while we parse.
            open_writer = cache(lambda: stack.enter_context(lexical.writing(paths.lexical)))
            for batch in _batches(chain(self._listings(surveys), self._changes(surveys, tallies))):
                if batch or removals.documents:
                    _commit(catalog, open_writer, batch, removals)
                removals = _Removals([], [])
        for found, tally in zip(surveys, tallies, strict=True):
            catalog.set_meta(f"folders:{found.collection.name}", "" if tally.behind else found.fingerprint())
        if not any(tally.behind or tally.has_unread_files for tally in tallies):
            catalog.set_meta("complete", 1)
        return tallies

    def _listings(self, surveys: list[Survey]) -> Iterator[Change]:
        """A note that lists others is read again when any note has changed."""
        if not any(found.changed or found.removed for found in surveys):
            return
        names = self.recipe.names()
        for found in surveys:
            removed = {state.id for state in found.removed}
            for old in self.catalog.documents_with_recipe(found.collection.name, names.listing):
                if old.path in found.changed or old.id in removed:
                    continue
                blank = Document(old.id, old.collection, old.path, signature=old.signature, recipe=names.plain)
                with suppress(OSError):  # its old copy is withheld if it names a private note
                    yield read_whole(found.collection, blank, old, self.recipe)

    def _changes(self, surveys: list[Survey], tallies: list[Tally]) -> Iterator[Change]:
        files = [
            (tally, *file) for found, tally in zip(surveys, tallies, strict=True) for file in found.changed.items()
        ]
        if self.hurry:  # notes come first, since one transcript can take all of the time
            files.sort(key=lambda file: (file[0].collection.transcripts, -modified_ns(file[2])))
        new_ids = count(self.catalog.last_document_id() + 1)
        plain_recipe = self.recipe.names().plain
        stop_at = None
        for done, (tally, path, signature) in enumerate(files):
            self.monitor.check()
            self.monitor.progress(done, len(files))
            if done == 1:  # the first file is always read, and has paid for importing the parser
                stop_at = self._stop_at()
            if stop_at is not None and time.monotonic() > stop_at:
                tally.behind += 1
                continue
            old = self.catalog.document_at(tally.collection.name, path)
            document_id = old.id if old else next(new_ids)
            blank = Document(document_id, tally.collection.name, path, signature=signature, recipe=plain_recipe)
            change = None
            try:
                for change in self._read(tally.collection, blank, old):
                    yield change
            except OSError as error:
                tally.has_unread_files = True
                if not isinstance(error, FileNotFoundError):
                    tally.problems.append(Coded(f"Skipped unreadable file {path}: {error.strerror}", "skipped"))
                continue
            if change is None or change.document.signature.endswith(UNFINISHED):
                tally.behind += 1
            else:
                tally.count(old, change)
        self.monitor.progress(len(files), len(files))

    def _stop_at(self) -> float | None:
        """The deadline of work that starts now, which gets a little time even if it is late."""
        return max(self.hurry.stop_at, time.monotonic() + _LEAST_CATCH_UP_SECONDS) if self.hurry else None

    def _read(self, collection: Collection, blank: Document, old: Document | None) -> Iterable[Change]:
        """One file's changes. There are none if there is no time for it."""
        catalog, recipe, monitor, hurry = self
        if collection.transcripts:
            from indexer.writers.transcripts import read_transcript  # which loads the parser

            return read_transcript(catalog, collection, blank, old, recipe, monitor, self._stop_at())
        size = size_in(blank.signature)
        if hurry and old and size > _QUICKLY_CUT_BYTES:
            appended = read_appended(catalog, collection, old, recipe, hurry.most_bytes)
            if appended:
                return [appended]
        if hurry and size > hurry.most_bytes:
            return []
        change = read_whole(collection, blank, old, recipe)
        return [as_extension(catalog, change, old, recipe) if old else change]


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
            commits.mark_dirty(catalog, affected)
            catalog.set_meta("complete", 0)
        writer = open_writer()
        for document_id in emptied:
            writer.remove(document_id)
        for change in written:
            writer.add(change.document, change.entries)
        writer.commit()
    with catalog.transaction():
        for document_id in removals.away:
            vector_records.spare(catalog, document_id)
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
            commits.mark_clean(catalog)
