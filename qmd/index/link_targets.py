"""Which notes a link means. A note goes by the names that a search knows it by: its file's, and its aliases."""

import posixpath
from functools import cache
from pathlib import Path

from indexer.notes.links import Link
from indexer.sources.folding import folded
from indexer.store.catalog import Catalog, Document
from indexer.store.lexical import LexicalReader
from indexer.text.analysis import name_key
from qmd.index.opened import Index


def _spellings(path: str) -> tuple[str, str]:
    """The path with and without its extension."""
    return path, posixpath.splitext(path)[0]


def _ends_with(path: str, name: str) -> bool:
    wanted = [name_key(part) for part in name.strip("/").split("/")]
    return any(wanted == [name_key(part) for part in each.split("/")[-len(wanted) :]] for each in _spellings(path))


class LinkTargets:
    """Resolves links against one state of the catalog. A private note is never a target."""

    def __init__(self, index: Index, catalog: Catalog) -> None:
        self._index = index
        self._catalog = catalog
        self._reader = LexicalReader(index.paths.lexical, catalog)
        self._roots = {name: Path(each.root).resolve().as_posix() for name, each in index.collections.items()}
        self._called = cache(self._look_up)

    def _look_up(self, name: str) -> list[Document]:
        documents = self._catalog.documents_by_id(self._reader.documents_named(name)).values()
        return [each for each in documents if each.active and self._index.is_visible(each)]

    def file_of(self, document: Document) -> str:
        """The absolute path, which is the same for a note that lies in two collections."""
        return posixpath.join(self._roots[document.collection], document.path)

    def of(self, link: Link, source: Document | None = None) -> list[Document]:
        """The link's targets, likeliest first: by exact path, by file name, then by alias; the shallowest leads."""
        file_name = link.note.rstrip("/").rpartition("/")[2]
        paths = self._paths_meant(link, source)
        by_rank = {}
        for document in dict.fromkeys([*self._called(file_name), *self._called(link.note)]):
            file = self.file_of(document)
            own_paths = (*_spellings(folded(document.path)), *_spellings(folded(file)))
            place = next((place for place, path in enumerate(paths) if path in own_paths), len(paths))
            long_names = (file, f"{document.collection}/{document.path}")
            is_by_file = place < len(paths) or any(_ends_with(each, link.note) for each in long_names)
            is_by_alias = not link.is_a_path and document in self._called(link.note)
            if not is_by_file and not is_by_alias:
                continue
            is_elsewhere = source is not None and source.collection != document.collection
            is_respelled = file_name not in _spellings(posixpath.basename(document.path))
            depth = document.path.count("/")
            rank = (place, not is_by_file, is_elsewhere, is_respelled, depth, document.path, document.collection)
            by_rank[rank] = document
        by_file: dict[str, Document] = {}
        for rank in sorted(by_rank):
            by_file.setdefault(self.file_of(by_rank[rank]), by_rank[rank])
        return list(by_file.values())

    def _paths_meant(self, link: Link, source: Document | None) -> list[str]:
        """The paths that the link may spell, likeliest first: from the top of a collection, and from its own note."""
        from_the_top = folded(posixpath.normpath(link.note).lstrip("/"))
        if source is None or link.note.startswith("/"):
            return [from_the_top]
        folder = posixpath.dirname(self.file_of(source))
        from_its_note = folded(posixpath.normpath(posixpath.join(folder, link.note)))
        if link.is_a_path or link.note.startswith("."):
            return [from_its_note, from_the_top]
        return [from_the_top, from_its_note]
