"""Bringing the catalog and the keyword index in line with the files."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, tzinfo
from functools import cache
from itertools import count
from typing import NamedTuple

from indexer.errors import DamagedIndexError, QmdError
from indexer.monitor import Monitor
from indexer.notes.entry import DEFAULT_ENTRY_TOKENS, shape_key, vector_key
from indexer.sources.collection import Collection, modified_ns
from indexer.store import lexical
from indexer.store.catalog import Catalog, Document, StoredEntry, first_entry_id, open_catalog
from indexer.store.paths import IndexPaths
from indexer.support.digests import sha256_hex
from indexer.support.locks import file_lock
from indexer.writers import repair
from indexer.writers.survey import Survey, survey

_BATCH_BYTES = 4_000_000
_ENTRY_OVERHEAD_BYTES = 100
_LEAST_CATCH_UP_SECONDS = 0.1
_LATEST_TIMESTAMP = 2**37  # a file may claim a time that `datetime` cannot hold
_HURRIED_BYTES = 1_000_000
"""An update with a deadline leaves larger files alone: it could not stop in the middle of one."""


class Recipe(NamedTuple):
    """All that shapes a note's entries, besides its text."""

    entry_tokens: int = DEFAULT_ENTRY_TOKENS
    layer_rules: Mapping[str, str] = {}
    zone: tzinfo | None = None

    def names(self) -> tuple[str, str]:
        """Its name for notes without zoned stamps, and for those with them."""
        plain = f"{self.entry_tokens} {json.dumps(dict(self.layer_rules))}"
        offsets = [datetime(2020, month, 1, tzinfo=UTC).astimezone(self.zone).strftime("%z") for month in (1, 7)]
        return plain, f"{plain} {offsets}"


class Tally:
    """What an update did to one collection."""

    def __init__(self, collection: Collection, error: str | None = None) -> None:
        self.collection = collection
        self.error = error
        self.new = self.updated = self.unchanged = self.removed = self.behind = 0
        self.problems: list[str] = []


class _Change(NamedTuple):
    document: Document
    entries: list[StoredEntry] | None
    """None if the text is as it was."""


def update(
    paths: IndexPaths,
    configured: Callable[[], Sequence[Collection]],
    recipe: Recipe,
    monitor: Monitor,
    *,
    only: Sequence[str] | None = None,
    rebuild: bool = False,
    stop_at: float | None = None,
    wait: bool = True,
) -> list[Tally] | None:
    """Index the collections, or `only` some, and drop any others that the index holds.

    With `stop_at` it does what it can by then, newest files first. None if another run holds the lock.
    """
    with file_lock(paths.update_lock, wait=wait, while_waiting=monitor.check) as held:
        if not held:
            return None
        collections = configured()  # only now, lest one that another process has just added be dropped
        scanned = [collection for collection in collections if only is None or collection.name in only]
        if repair.ensure_usable(paths, monitor, rebuild=rebuild) and stop_at is None:
            scanned = list(collections)
        try:
            return _update(paths, collections, scanned, recipe, monitor, stop_at)
        except DamagedIndexError as damage:
            monitor.notify(f"{damage}; rebuilding it")
            repair.ensure_usable(paths, monitor, rebuild=True)
            return _update(paths, collections, collections, recipe, monitor, stop_at)


def _update(
    paths: IndexPaths,
    configured: Sequence[Collection],
    scanned: Sequence[Collection],
    recipe: Recipe,
    monitor: Monitor,
    stop_at: float | None,
) -> list[Tally]:
    with open_catalog(paths.catalog, snapshot=False) as catalog:
        surveys = [survey(catalog, collection, recipe.names()) for collection in scanned]
        tallies = [Tally(found.collection, found.error) for found in surveys]
        dropped = catalog.collection_names() - {collection.name for collection in configured}
        removals = [state.id for name in dropped for state in catalog.file_states(name).values()]
        for found, tally in zip(surveys, tallies, strict=True):
            removals += [state.id for state in found.removed]
            tally.removed = sum(state.active for state in found.removed)
            tally.unchanged = found.unchanged
            tally.problems = found.problems
        changes = _changes(catalog, surveys, tallies, recipe, monitor, stop_at)
        with ExitStack() as stack:
            # One writer for all batches, so that it merges segments on another core while we parse.
            open_writer = cache(lambda: stack.enter_context(lexical.writing(paths.lexical)))
            for batch in _batches(changes):
                if batch or removals:
                    _commit(catalog, open_writer, batch, removals)
                removals = []
        for found, tally in zip(surveys, tallies, strict=True):
            catalog.set_meta(f"folders:{found.collection.name}", "" if tally.behind else found.fingerprint())
        if not any(tally.behind for tally in tallies):
            catalog.set_meta("complete", 1)
        return tallies


def _changes(
    catalog: Catalog,
    surveys: list[Survey],
    tallies: list[Tally],
    recipe: Recipe,
    monitor: Monitor,
    stop_at: float | None,
) -> Iterator[_Change]:
    work = [(path, found, tally) for found, tally in zip(surveys, tallies, strict=True) for path in found.changed]
    if stop_at is not None:
        work.sort(key=lambda item: -modified_ns(item[1].changed[item[0]]))
    new_ids = count(catalog.last_document_id() + 1)
    plain_recipe = recipe.names()[0]
    for done, (path, found, tally) in enumerate(work):
        monitor.check()
        monitor.progress(done, len(work))
        if stop_at is not None and done == 1:  # the first file paid for importing the parser
            stop_at = max(stop_at, time.monotonic() + _LEAST_CATCH_UP_SECONDS)
        if stop_at is not None:
            is_late = done > 0 and time.monotonic() > stop_at
            if is_late or found.size_of(path) > _HURRIED_BYTES:
                tally.behind += 1
                continue
        old = catalog.document_at(found.collection.name, path)
        document_id = old.id if old else next(new_ids)
        blank = Document(document_id, found.collection.name, path, signature=found.changed[path], recipe=plain_recipe)
        try:
            change = _read(found.collection, blank, old, recipe)
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                tally.problems.append(f"Skipped unreadable file {path}: {error.strerror}")
            continue
        _count(tally, old, change)
        yield change
    monitor.progress(len(work), len(work))


def _count(tally: Tally, old: Document | None, change: _Change) -> None:
    was_active = bool(old and old.active)
    document = change.document
    if document.problem:
        tally.problems.append(document.problem)
    if not document.active:
        tally.removed += was_active
    elif change.entries is None:
        tally.unchanged += 1
    elif was_active:
        tally.updated += 1
    else:
        tally.new += 1


def _read(collection: Collection, document: Document, old: Document | None, recipe: Recipe) -> _Change:
    # Imported here, so that an update with nothing to do stays quick.
    from indexer.notes.frontmatter import is_private
    from indexer.notes.layers import layer_of
    from indexer.notes.parse import parse_note
    from indexer.sources.decode import decode

    try:
        data, signature = collection.read(document.path)
        text, _, _, doubt = decode(data)
    except QmdError as error:
        return _Change(document._replace(problem=f"Skipped {document.path}: {error}"), [])
    document = document._replace(signature=signature, modified_at=_modified_at(signature))
    if not text.strip() or is_private(text):
        return _Change(document, [])
    digest = sha256_hex(text)
    if old and old.digest == digest and old.recipe in recipe.names() and not old.problem and not doubt:
        return _Change(document._replace(active=True), None)
    note = parse_note(text, document.path, recipe.zone, recipe.entry_tokens)
    problem = doubt or note.problem
    document = document._replace(
        title=note.title,
        active=True,
        digest=digest,
        recipe=recipe.names()[1] if note.zoned else document.recipe,
        layer=layer_of(collection, document.path, dated=note.dated, custom=recipe.layer_rules),
        size=len(text.encode()),
        line_count=text.count("\n") + 1,
        entry_count=len(note.entries),
        tail=note.tail,
        problem=problem and f"{document.path}: {problem}",
    )
    ids = count(first_entry_id(document.id))
    entries = [StoredEntry(next(ids), vector_key(entry), shape_key(entry), entry) for entry in note.entries]
    return _Change(document, entries)


def _modified_at(signature: str) -> str:
    seconds = max(modified_ns(signature), 0) / 1e9
    moment = datetime.fromtimestamp(min(seconds, _LATEST_TIMESTAMP), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _batches(changes: Iterable[_Change]) -> Iterator[list[_Change]]:
    """Bounded, so that memory does not grow with the corpus and a kill loses little."""
    batch: list[_Change] = []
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
    catalog: Catalog, open_writer: Callable[[], lexical.LexicalWriter], batch: list[_Change], removals: list[int]
) -> None:
    """Note what is about to change, commit Tantivy, then commit the catalog. See `repair` for the other half."""
    rewritten = [(document, entries) for document, entries in batch if entries is not None]
    affected = [*removals, *(document.id for document, _ in rewritten)]
    if affected:
        with catalog.transaction():
            catalog.mark_dirty(affected)
            catalog.set_meta("complete", 0)
        writer = open_writer()
        for document_id in affected:
            writer.remove(document_id)
        for document, entries in rewritten:
            writer.add(document, entries)
        writer.commit()
    with catalog.transaction():
        for document_id in affected:
            catalog.remove(document_id)
        for document, changed_entries in batch:
            if changed_entries is None:
                catalog.touch(document)
            else:
                catalog.add(document, changed_entries)
        if affected:
            catalog.mark_clean()
