"""Entries chosen by their place rather than by a question, as passages within a budget."""

from collections.abc import Callable, Iterable, Sequence

from indexer.store.catalog import Catalog, document_of
from qmd.index import freshness
from qmd.index.opened import Index
from qmd.operations.recalled import RecalledPassage
from qmd.operations.search_passages import path_finder, present
from retrieval.hits import Hit
from retrieval.reply.packer import Packer
from retrieval.reply.units import Unit, alone


def hits_at(index: Index, catalog: Catalog, entry_ids: Sequence[int]) -> list[Hit]:
    """In the order given."""
    entries = catalog.entries(entry_ids)
    documents = catalog.documents_by_id(set(map(document_of, entries)))
    visible = {key: document for key, document in documents.items() if freshness.is_visible(index, document)}
    wanted = (each for each in entry_ids if document_of(each) in visible)
    return [Hit(each, entries[each].entry, visible[document_of(each)], 0.0, {}) for each in wanted]


def is_bare_heading(hit: Hit) -> bool:
    return hit.entry.text.startswith("#") and hit.entry.text.lstrip("#")[:1] == " " and len(hit.entry.text) < 80


def packed(
    index: Index, catalog: Catalog, hits: Iterable[Hit], budget: int, unit_of: Callable[[Hit], Unit] = alone
) -> tuple[list[RecalledPassage], int]:
    """The hits that fit, the earlier ones first, and how many did not. The first brings its whole topic."""
    packer = Packer(budget, path_finder(index), collapse=False)
    left_out = 0
    for place, given in enumerate({hit.id: hit for hit in hits}.values()):
        hit = given._replace(relevance=-place)
        if packer.could_add(hit):
            unit = unit_of(hit)
            packer.add(hit, *([unit.needed] if place else unit))
        left_out += not packer.holds(hit)
    return [present(index, catalog, passage, 1.0) for passage in packer.passages()], left_out
