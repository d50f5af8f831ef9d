"""Bringing the catalog and the keyword index in line with the files."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cache

from indexer.errors import DamagedIndexError
from indexer.monitor import Monitor
from indexer.sources.collection import Collection
from indexer.store import lexical
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.transcripts import read_again
from indexer.support.locks import file_lock
from indexer.writers import batch, repair
from indexer.writers.changes import ChangeReader, Hurry, Tally
from indexer.writers.reading import Recipe
from indexer.writers.survey import Survey, survey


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
        batch.write(catalog, open_writer, removals, stack.enter_context(closing(reader.changes(surveys, tallies))))
    for found, tally in zip(surveys, tallies, strict=True):
        catalog.set_meta(f"folders:{found.collection.name}", "" if tally.behind else found.fingerprint())
    if not any(tally.behind or tally.has_unread_files for tally in tallies):
        catalog.set_meta("complete", 1)
    return tallies


def _removals(catalog: Catalog, stays: Callable[[str], bool], surveys: list[Survey]) -> batch.Removals:
    dropped = [name for name in catalog.collection_names() if not stays(name)]
    removals = batch.Removals([state.id for name in dropped for state in catalog.file_states(name).values()], [])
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
