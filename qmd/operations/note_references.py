"""Resolving what `memory_get` is given in place of a path: a `[[wikilink]]`, or a note's name or alias."""

import os
import re
from typing import TYPE_CHECKING

from indexer.errors import QmdError
from indexer.sources.globs import MARKDOWN_SUFFIXES
from indexer.store.catalog import Catalog, Document
from indexer.support.strings import some_of
from qmd.index import freshness
from qmd.index.opened import Index
from qmd.index.places import Place
from qmd.index.references import climbs, note_places
from qmd.operations.search_passages import shortest_path
from retrieval.reply.text_form import CITED_LINES

if TYPE_CHECKING:
    from indexer.notes.links import Link

_LONGEST_NAME = 1000
_PATH = r"(?is)^(?:/|~/|qmd://)|\.(?:md|markdown)(?:#|$)"
_BRACKETED = r"(?s)\s*[!！]?[\[［]{2}.*[\]］]{2}\s*"


def as_path(index: Index, reference: str) -> str:
    """The path that a reference stands for, with its heading or lines. What is a path already stays as it is."""
    name = re.sub(f"{CITED_LINES}$", "", reference)
    is_bracketed = re.fullmatch(_BRACKETED, name)
    if not is_bracketed and (re.search(_PATH, name) or len(name) > _LONGEST_NAME):
        return reference
    from indexer.notes.links import Link, as_wikilink  # the Markdown parser is slow to import

    note, _, heading = name.partition("#")
    places = [*note_places(index, name), *note_places(index, note)]
    link = as_wikilink(name)
    if _any_exists(places) or (places and not link):
        return reference
    if link:
        path, heading = _follow(index, link)
    else:
        found = _look_up(index, Link(name)) or _look_up(index, Link(note, heading))  # an alias may hold a `#`
        if not found:
            return reference
        path, heading = found
    lines = reference[len(name) :]
    if heading and not lines:
        return f"{path}#{heading}"
    return path + lines


def _any_exists(places: list[Place]) -> bool:
    return any(os.path.lexists(place.file) for place in places)


def _follow(index: Index, link: "Link") -> tuple[str, str]:
    """A link to no note gives the path at which that note would be written."""
    if not link.note:
        raise QmdError("the link names no note; give it as [[Note]] or [[Note#Heading]]")
    path = link.note
    if not path.lower().endswith(MARKDOWN_SUFFIXES) and not _any_exists(note_places(index, path)):
        path += ".md"
    found = _look_up(index, link, path if _any_exists(note_places(index, path)) else None)
    return found or (path, link.heading)


def _look_up(index: Index, link: "Link", real_path: str | None = None) -> tuple[str, str] | None:
    """The path and the heading. `real_path` is a note on disk that the link spells out, even a private or empty one."""
    if climbs(link.note):
        return None
    from qmd.index.link_targets import LinkTargets

    def work(catalog: Catalog) -> tuple[str, str] | None:
        notes = {shortest_path(index, each): each for each in LinkTargets(index, catalog).of(link)}
        path = next(iter(notes), None)
        if real_path and not any(each.path == real_path for each in notes.values()):
            path = real_path
        if path is None:
            return None
        if others := [each for each in notes if each != path]:
            index.warn(f"'{link.note}' is ambiguous; this is {path}, and others are: {first_few(others)}")
        if link.heading.startswith("^") and path in notes:
            return path, _lines_of_block(catalog, notes[path], link.heading)
        return path, link.heading

    freshness.catch_up(index, tuple(index.collections))
    return index.read(work)


def first_few(items: list[str], most: int = 10, separator: str = "; ") -> str:
    """A list for a warning, with a count of the rest."""
    return some_of(items[:most], len(items), separator)


def _lines_of_block(catalog: Catalog, document: Document, mark: str) -> str:
    """The lines of the block that ends in this `^id`, or has it on a line below."""
    before = None
    for stored in catalog.entries_of(document.id):
        entry = stored.entry
        if entry.text.split()[-1:] == [mark]:
            is_alone = entry.text.strip() == mark
            first = before if before and is_alone else entry
            return f"L{first.start_line}-L{entry.end_line}"
        before = entry
    raise QmdError(f"'{document.path}' has no block marked {mark}")
