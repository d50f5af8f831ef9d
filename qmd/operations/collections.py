"""Adding, renaming, removing and describing collections: the config is changed, and the index follows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.errors import QmdError
from indexer.sources.globs import matcher
from indexer.store.catalog import uri_of
from indexer.writers.changes import Tally
from qmd.config.editing import edited_config, path_for_config
from qmd.config.loading import UnknownCollectionError, check_name, load_config, mask_for
from qmd.index.opened import Index
from qmd.index.places import places_on_disk
from qmd.index.references import required_places

EVERYWHERE = "/"
"""The place of the context that describes all collections."""


def default_name(folder: Path, *, transcripts: bool = False) -> str:
    if transcripts:  # Claude Code's folders start with a dash, which makes an awkward name
        return folder.name.lstrip("-") or "root"
    return folder.name or "root"


def add(
    index: Index, folder: Path, name: str, mask: str, report: Callable[[str], None], *, transcripts: bool = False
) -> list[Tally]:
    """Returns what indexing the new collection did."""
    check_name(name)
    mask = mask_for(mask, transcripts=transcripts)
    matcher(mask)  # refuses a bad pattern
    if not folder.is_dir():
        problem = "is not a directory" if folder.exists() else "does not exist"
        raise QmdError(
            f"Collection path {problem}: {folder}; name a folder of {'transcripts' if transcripts else 'notes'}"
        )
    known = set(index.collections)
    if transcripts:  # they belong in the index that this workspace is going to use
        index.adopt_workspace()
    adopted = index.collections.keys() - known
    with edited_config(index.location, index.environment) as data:
        if name in data["collections"]:
            raise QmdError(f"Collection '{name}' already exists. Use a different name with --name <name>")
        for other in load_config(index.location, index.environment).collections.values():
            if (other.collection.root, other.collection.mask) == (str(folder), mask):
                raise QmdError(f"A collection already exists for this path and pattern ('{other.collection.name}')")
        data["collections"][name] = {"path": path_for_config(folder, index.location), "pattern": mask}
        if transcripts:
            data["collections"][name]["transcripts"] = True
    index.reload_config()  # a project that had no collection had an index of its own
    report(f"Creating collection '{name}'...")
    tallies = index.update([name, *adopted]) or []
    return [tally for tally in tallies if tally.collection.name == name]


@contextmanager
def _edited_collections(index: Index, name: str) -> Iterator[Any]:
    """Yields the config's collections, among which is that name."""
    with edited_config(index.location, index.environment) as data:
        if name not in data["collections"]:
            raise UnknownCollectionError(name)
        yield data["collections"]


def remove(index: Index, name: str) -> None:
    with _edited_collections(index, name) as collections:
        del collections[name]
    index.update([])


def rename(index: Index, old: str, new: str) -> None:
    check_name(new)
    with _edited_collections(index, old) as collections:
        if new in collections:
            raise QmdError(f"Collection name already exists: {new}; choose another")
        collections[new] = collections.pop(old)
    index.update([new])


def _set_field(index: Index, name: str, field: str, value: object) -> None:
    """None removes the field, which restores its default."""
    with _edited_collections(index, name) as collections:
        if value is None:
            collections[name].pop(field, None)
        else:
            collections[name][field] = value


def search_by_default(index: Index, name: str, *, is_included: bool) -> None:
    _set_field(index, name, "includeByDefault", None if is_included else False)


def set_hook(index: Index, name: str, command: str) -> None:
    """An empty command clears the hook."""
    _set_field(index, name, "update", command or None)


def add_context(index: Index, where: str, text: str) -> str:
    """Returns the place as a URI, or `EVERYWHERE`."""
    if where == EVERYWHERE:
        with edited_config(index.location, index.environment) as data:
            data["global_context"] = text
        return EVERYWHERE
    name, folder = _context_place(index, where)
    with _edited_collections(index, name) as collections:
        contexts = collections[name]["context"] = collections[name].get("context") or {}
        keys = _keys_for(folder, contexts) or [folder]
        contexts[keys[0]] = text
    return uri_of(name, folder)


def remove_context(index: Index, where: str) -> str:
    """Returns the place as a URI, or `EVERYWHERE`."""
    if where == EVERYWHERE:
        with edited_config(index.location, index.environment) as data:
            data.pop("global_context", None)
        return EVERYWHERE
    name, folder = _context_place(index, where)
    with _edited_collections(index, name) as collections:
        contexts = collections[name].get("context") or {}
        keys = _keys_for(folder, contexts)
        if not keys:
            raise QmdError(f"No context found for: qmd://{name}/{folder}; `qmd context list` shows them")
        for key in keys:
            del contexts[key]
    return uri_of(name, folder)


def _keys_for(folder: str, contexts: Any) -> list[Any]:
    """A key may spell its folder with or without slashes at the ends."""
    return [key for key in contexts if str(key).strip("/") == folder.strip("/")]


def _context_place(index: Index, where: str) -> tuple[str, str]:
    """The collection, and the folder in it, that a URI or a path on disk names."""
    if where.startswith(("qmd:", "//")):
        collection, folder = required_places(index, where)[0]
        return collection.name, folder
    for place in places_on_disk(index, index.environment.path(where)):
        return place.collection.name, "" if place.path == "." else place.path
    raise QmdError(f"Path is not in any indexed collection: {where}; `qmd status` lists them")
