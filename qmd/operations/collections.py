"""Adding, renaming, removing and describing collections: the config is changed, and the index follows it."""

from collections.abc import Callable
from pathlib import Path

from indexer.errors import QmdError
from indexer.writers.update import Tally
from qmd.config import editing
from qmd.index.opened import Index
from qmd.index.places import places_on_disk
from qmd.index.uris import required_places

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
    known = set(index.collections)
    if transcripts and folder.is_dir():  # they belong in the index that this workspace is going to use
        index.adopt_workspace()
    adopted = index.collections.keys() - known
    editing.add_collection(index.location, index.environment, folder, name, mask, transcripts=transcripts)
    index.reload()  # a project that had no collection had an index of its own
    report(f"Creating collection '{name}'...")
    tallies = index.update([name, *adopted]) or []
    return [tally for tally in tallies if tally.collection.name == name]


def remove(index: Index, name: str) -> None:
    editing.remove_collection(index.location, index.environment, name)
    index.update([])


def rename(index: Index, old: str, new: str) -> None:
    editing.rename_collection(index.location, index.environment, old, new)
    index.update([new])


def search_by_default(index: Index, name: str, *, is_included: bool) -> None:
    value = None if is_included else False
    editing.set_collection_field(index.location, index.environment, name, "includeByDefault", value)


def set_hook(index: Index, name: str, command: str) -> None:
    """An empty command clears it."""
    editing.set_collection_field(index.location, index.environment, name, "update", command or None)


def add_context(index: Index, where: str, text: str) -> str:
    """Returns the place as a URI, or `EVERYWHERE`."""
    if where == EVERYWHERE:
        editing.set_global_context(index.location, index.environment, text)
        return EVERYWHERE
    name, folder = _context_place(index, where)
    editing.add_context(index.location, index.environment, name, folder, text)
    return f"qmd://{name}/{folder}"


def remove_context(index: Index, where: str) -> str:
    """Returns the place as a URI, or `EVERYWHERE`."""
    if where == EVERYWHERE:
        editing.set_global_context(index.location, index.environment, None)
        return EVERYWHERE
    name, folder = _context_place(index, where)
    editing.remove_context(index.location, index.environment, name, folder)
    return f"qmd://{name}/{folder}"


def _context_place(index: Index, where: str) -> tuple[str, str]:
    """The collection, and the folder in it, that a URI or a path on disk names."""
    if where.startswith(("qmd:", "//")):
        collection, folder = required_places(index, where)[0]
        return collection.name, folder
    for place in places_on_disk(index, index.environment.path(where)):
        return place.collection.name, "" if place.path == "." else place.path
    raise QmdError(f"Path is not in any indexed collection: {where}; `qmd status` lists them")
