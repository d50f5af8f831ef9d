"""Which notes a link means. A note goes by the names that a search knows it by: its file's, and its aliases."""

import os
import posixpath
from functools import cache

from indexer.errors import DamagedIndexError
from indexer.notes.links import Link
from indexer.sources.folding import folded
from indexer.store.catalog import Catalog, Document
from indexer.store.lexical import LexicalReader
from indexer.text.analysis import name_key
from qmd.index import freshness
from qmd.index.opened import Index


def _spellings(path: str) -> tuple[str, str]:
    """With and without the extension."""
    return path, posixpath.splitext(path)[0]


def _paths_meant(link: Link, source: Document | None) -> list[str]:
    """The paths that the link spells out, likeliest first."""
    from_the_top = posixpath.normpath(link.note).lstrip("/")
    if source is None or link.note.startswith("/"):
        return [from_the_top]
    from_its_note = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), link.note))
    if link.is_a_path or link.note.startswith("."):
        return [from_its_note, from_the_top]
    return [from_the_top, from_its_note]


def _ends_with(document: Document, name: str) -> bool:
    """Whether the name is the end of the note's path."""
    wanted = [name_key(part) for part in name.strip("/").split("/")]
    for path in _spellings(f"{document.collection}/{document.path}"):
        if wanted == [name_key(part) for part in path.split("/")[-len(wanted) :]]:
            return True
    return False


class LinkTargets:
    """For one state of the catalog. A private note is nobody's target."""

    def __init__(self, index: Index, catalog: Catalog) -> None:
        self._index = index
        self._catalog = catalog
        self._reader = LexicalReader(index.paths.lexical, catalog)
        if not self._reader.size and catalog.has_entries() and not catalog.dirty():
            raise DamagedIndexError(f"the keyword index {index.paths.lexical} is empty")
        self._called = cache(self._look_up)

    def _look_up(self, name: str) -> list[Document]:
        documents = self._catalog.documents_by_id(self._reader.documents_named(name)).values()
        return [each for each in documents if each.active and freshness.is_visible(self._index, each)]

    def of(self, link: Link, source: Document | None = None) -> list[Document]:
        """Likeliest first: the note at that very path, then by file name, then by alias, the nearest the top first."""
        file_name = link.note.rstrip("/").rpartition("/")[2]
        paths = [folded(path) for path in _paths_meant(link, source)]
        by_rank = {}
        for document in [*self._called(file_name), *self._called(link.note)]:
            own_paths = _spellings(folded(document.path))
            place = next((place for place, path in enumerate(paths) if path in own_paths), len(paths))
            is_by_file = place < len(paths) or _ends_with(document, link.note)
            is_by_alias = not link.is_a_path and document in self._called(link.note)
            if not is_by_file and not is_by_alias:
                continue
            is_elsewhere = source is not None and source.collection != document.collection
            is_respelled = file_name not in _spellings(posixpath.basename(document.path))
            depth = document.path.count("/")
            rank = (is_elsewhere, place, not is_by_file, is_respelled, depth, document.path, document.collection)
            by_rank[rank] = document
        return self._each_file_once([by_rank[rank] for rank in sorted(by_rank)])

    def _each_file_once(self, documents: list[Document]) -> list[Document]:
        """Collections may overlap."""
        by_file: dict[str, Document] = {}
        for document in documents:
            root = self._index.collections[document.collection].root
            by_file.setdefault(os.path.join(root, document.path), document)
        return list(by_file.values())
