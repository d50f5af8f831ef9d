"""Which conversations may answer: the project's own, each once, and not the one under way."""

from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from indexer.notes.layers import LAYERS, RAW
from indexer.store.catalog import Catalog, Filters
from qmd.config.project import project_of
from qmd.index.opened import Index
from qmd.index.scope.filters import restricted_to, within_notes
from qmd.search_options import FilterOptions

if TYPE_CHECKING:
    from indexer.store.transcripts import Indexed

Asker = Literal["hook", "search", "search of named collections"]


class Scope(NamedTuple):
    conversations: "list[Indexed]"
    """The newest first."""
    omits_other_projects: bool


def scope_of(index: Index, catalog: Catalog, collections: tuple[str, ...], asker: Asker = "search") -> Scope:
    found = index.found
    names = [name for name in collections if name in index.collections and index.collections[name].transcripts]
    if not names or not found.shows_conversations:
        return Scope([], False)
    from indexer.store.transcripts import conversations_in  # most searches have none
    from qmd.conversations import under_way

    listed = conversations_in(catalog, names)
    project_at = cache(lambda folder: project_of(folder, index.environment) if folder else None)
    chosen = _of_one_project(listed, are_named=asker == "search of named collections")
    current = under_way.names(found.project, index.environment)
    erased = set(found.choices.erased)
    taken: dict[str, Indexed] = {}
    omits_others = False
    for each in sorted(listed, key=lambda each: each.collection != found.kept):  # a copy outlives its source
        is_own = each.collection == found.kept and not index.all_projects
        project = found.project if is_own else project_at(each.folder)
        if (
            each.key in erased
            or under_way.is_among(each.name, current)
            or (project and found.choices.excludes(project))
        ):
            continue
        is_asked_for = asker != "hook" and (index.all_projects or each.collection in chosen or project is None)
        if project != found.project and not is_asked_for:
            omits_others = True
        elif each.collection == found.kept and each.key in taken:  # a transcript that began again
            taken[each.path] = each
        else:
            taken.setdefault(each.key, each)
    documents = {each.document for each in taken.values()}
    return Scope([each for each in listed if each.document in documents], omits_others)


def _of_one_project(conversations: "list[Indexed]", *, are_named: bool) -> set[str]:
    """The collections that hold one project's conversations. Naming one, or adding that very folder, asks for it."""
    folders: dict[str, set[str | None]] = {}
    for each in conversations:
        folders.setdefault(each.collection, set()).add(each.folder if are_named or "/" not in each.path else None)
    return {name for name, own in folders.items() if len(own) == 1 and None not in own}


def with_conversations(
    index: Index, catalog: Catalog, filters: Filters, usual: tuple[str, ...] = LAYERS, asker: Asker = "search"
) -> Filters:
    """Where no layer is named, the notes are those of the `usual` layers, and conversations join them."""
    return _joined(index, catalog, filters, usual, asker)[0]


def scoped(
    index: Index, catalog: Catalog, filters: Filters, options: FilterOptions, usual: tuple[str, ...]
) -> tuple[Filters, bool]:
    """A search's final filters, and whether they leave out the conversations of other projects."""
    asker: Asker = "search of named collections" if options.get("collections") else "search"
    return _joined(index, catalog, within_notes(index, catalog, filters, options), usual, asker)


def _joined(
    index: Index, catalog: Catalog, filters: Filters, usual: tuple[str, ...], asker: Asker
) -> tuple[Filters, bool]:
    of_notes = tuple(name for name in filters.collections if name in index.note_collections)
    if of_notes == filters.collections or (filters.layers and RAW not in filters.layers):
        return filters, False
    scope = scope_of(index, catalog, filters.collections, asker)
    ids = {each.document for each in scope.conversations}
    if filters.documents:
        ids.intersection_update(filters.documents)
    if of_notes:
        ids.update(catalog.document_ids(filters._replace(collections=of_notes, layers=filters.layers or usual)))
    return restricted_to(filters._replace(layers=filters.layers or LAYERS), ids), scope.omits_other_projects
