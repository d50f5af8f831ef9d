"""Making an index usable again after a kill, damage or an upgrade. The caller holds the update lock."""

from indexer.errors import DamagedIndexError
from indexer.monitor import Monitor
from indexer.store import commits, lexical, schema
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.paths import IndexPaths


def ensure_usable(paths: IndexPaths, monitor: Monitor, *, rebuild: bool = False) -> bool:
    """Returns whether every note must be read again. An index of a newer format is refused untouched."""
    try:
        was_older = _upgrade_if_older(paths, monitor)
        with open_catalog(paths.catalog, snapshot=False) as catalog:
            if not rebuild:
                _repair_lexical(paths, catalog, monitor)
                return was_older
    except schema.UnbuiltIndexError:
        pass
    except DamagedIndexError as damage:
        monitor.notify(f"{damage}; rebuilding it")
    schema.reset(paths.catalog, monitor.notify)
    with open_catalog(paths.catalog, snapshot=False) as catalog:
        rebuild_lexical(paths, catalog)
    return True


def _upgrade_if_older(paths: IndexPaths, monitor: Monitor) -> bool:
    try:
        with open_catalog(paths.catalog, snapshot=False):
            return False
    except schema.OlderFormatError as older:
        monitor.notify(f"{older}; its notes are being indexed again, and its vectors are kept")
    schema.upgrade(paths.catalog)
    return True


def check_lexical(paths: IndexPaths, catalog: Catalog) -> None:
    found = lexical.LexicalReader(paths.lexical, catalog).size
    expected = catalog.entry_count()
    if found != expected and not catalog.dirty():
        raise DamagedIndexError(
            f"the keyword index {paths.lexical} holds {found} entries where the catalog has {expected}"
        )


def _repair_lexical(paths: IndexPaths, catalog: Catalog, monitor: Monitor) -> None:
    try:
        check_lexical(paths, catalog)
        dirty = catalog.dirty()
        if dirty:
            _restore(paths, catalog, dirty)
            check_lexical(paths, catalog)
    except DamagedIndexError as damage:
        monitor.notify(f"{damage}; rebuilding it")
        rebuild_lexical(paths, catalog)


def _restore(paths: IndexPaths, catalog: Catalog, document_ids: list[int]) -> None:
    """Undo what a killed writer may have committed to Tantivy alone. The files then count as changed again."""
    with lexical.writing(paths.lexical) as writer:
        for document_id in document_ids:
            writer.remove(document_id)
        for document in catalog.documents_by_id(document_ids).values():
            writer.add(document, catalog.entries_of(document.id))
        writer.commit()
    with catalog.transaction():
        commits.mark_clean(catalog)


def rebuild_lexical(paths: IndexPaths, catalog: Catalog) -> None:
    """Build the keyword index from the catalog, which also holds a collection whose disk is not mounted."""
    with lexical.writing(paths.lexical, afresh=True) as writer:
        lexical.add_everything(writer, catalog)
    with catalog.transaction():
        commits.mark_clean(catalog)
