"""`--path`: the notes that a folder, file or glob names."""

import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

from indexer.errors import QmdError
from indexer.notes.layers import LAYERS, RAW
from indexer.sources.globs import is_glob, matcher
from indexer.store.catalog import SCHEME, Catalog, Document, Filters
from qmd.index.opened import Index
from qmd.index.places import Place, places_on_disk
from qmd.index.references import LONGEST_PATH, readings, required_places

_MOST_CHARS_QUOTED = 200


def collections_named(index: Index, paths: Sequence[str]) -> list[str]:
    """The collections that the URIs among the paths name."""
    uris = [path for path in _listed(paths) if path.startswith(SCHEME)]
    return [place.collection.name for uri in uris for place in required_places(index, uri)]


def narrowed(index: Index, catalog: Catalog, filters: Filters, paths: Sequence[str]) -> Filters:
    """`catalog` is the state that the search will read, so that the ids hold and a new note is among them."""
    notes = {name: catalog.documents(name) for name in filters.collections}
    found = {path: _notes_at(index, notes, path) for path in _listed(paths)}
    missed = ", ".join(f"'{path[:_MOST_CHARS_QUOTED]}'" for path, documents in found.items() if not documents)
    ids = {document.id for documents in found.values() for document in documents}
    if not ids:
        searched = ", ".join(name for name in filters.collections if name in index.collections) or "none"
        raise QmdError(
            f"no indexed note matches the path {missed} (collections searched: {searched}); give a folder, file or "
            "glob such as memory or **/SKILL.md, or see what is indexed with `qmd status`"
        )
    if missed:
        index.warn(f"no indexed note matches the path {missed}; only the other paths were searched", "not_found")
    # Recall leaves the raw layer out unless it is asked for, and naming a folder of transcripts asks for it.
    names_raw_notes = any({document.layer for document in documents} == {RAW} for documents in found.values())
    if names_raw_notes and not filters.layers:
        filters = filters._replace(layers=LAYERS)
    return filters._replace(documents=tuple(sorted(ids)))


def _listed(paths: Sequence[str]) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    listed = [os.fspath(path).strip() for path in given]
    for path in listed:
        if not path:
            raise QmdError("a path to search is empty; give a folder, file or glob, or leave it out")
        if len(path) > LONGEST_PATH or "\0" in path:
            raise QmdError(f"a path to search may have {LONGEST_PATH:,} characters, and no NUL")
    return listed


def _notes_at(index: Index, notes: Mapping[str, list[Document]], path: str) -> list[Document]:
    """The notes of the first reading that has any. `Plan [v2].md` is tried as a name before it is tried as a glob."""
    ways = (_by_name, _by_glob) if is_glob(path) else (_by_name,)
    for places in readings(index, path, _on_disk):
        for way in ways:
            found: list[Document] = []
            for collection, within in places:
                matches = way(_composed(os.path.normpath(within)))
                found += [each for each in notes.get(collection.name, ()) if matches(_composed(each.path))]
            if found:
                return found
    return []


def _on_disk(index: Index, written: Path) -> list[Place]:
    """The path's place in the collections that hold it, and the whole of the collections that it holds."""
    places: list[Place] = []
    for file in dict.fromkeys([written, Path(os.path.realpath(written))]):
        places += places_on_disk(index, file)
        places += [Place(each, ".") for each in index.collections.values() if Path(each.root).is_relative_to(file)]
    return places


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _by_name(name: str) -> Callable[[str], bool]:
    return lambda path: name in (".", path) or path.startswith(f"{name}/")


def _by_glob(glob: str) -> Callable[[str], bool]:
    """A glob that matches a folder takes all that is in it."""
    matches = matcher(glob)
    return lambda path: any(map(matches, accumulate(path.split("/"), "{}/{}".format)))
