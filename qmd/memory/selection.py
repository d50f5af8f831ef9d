"""Choosing entries by their place rather than by a query, and packing them into a budget."""

from collections.abc import Callable, Iterable, Sequence

from indexer.store.catalog import Catalog, Document, Filters, document_of
from qmd.index.opened import Index
from qmd.index.scope.filters import restricted_to
from qmd.operations.recalled import RecalledPassage
from qmd.operations.search_passages import path_finder, present
from retrieval.hits import Hit, Unit, alone
from retrieval.reply.packer import Packer, Passage


def only(documents: Iterable[Document], filters: Filters | None = None) -> Filters:
    """Narrow the filters to these documents."""
    return restricted_to(filters or Filters(), (each.id for each in documents))


def hits_at(index: Index, catalog: Catalog, entry_ids: Sequence[int]) -> list[Hit]:
    """The visible entries with these ids, in the order given."""
    entries = catalog.entries(entry_ids)
    documents = catalog.documents_by_id(set(map(document_of, entries)))
    visible = {key: document for key, document in documents.items() if index.is_visible(document)}
    wanted = (each for each in entry_ids if document_of(each) in visible)
    return [Hit(each, entries[each].entry, visible[document_of(each)], 0.0, {}) for each in wanted]


def without_headings(hits: Iterable[Hit]) -> list[Hit]:
    """Leave out the entries that are only a heading, as in a note that was just started."""

    def is_a_heading(text: str) -> bool:
        return text.startswith("#") and text.lstrip("#")[:1] == " " and len(text) < 80

    return [hit for hit in hits if not is_a_heading(hit.entry.text)]


def pack(
    index: Index, hits: Iterable[Hit], budget: int, unit_of: Callable[[Hit], Unit] = alone
) -> tuple[list[Passage], int]:
    """Pack the hits in the order given, and count those that did not fit. The first brings its whole topic."""
    packer = Packer(budget, path_finder(index), collapse=False)
    left_out = 0
    for place, given in enumerate({hit.id: hit for hit in hits}.values()):
        hit = given._replace(relevance=-place)
        if packer.could_add(hit):
            unit = unit_of(hit)
            packer.add(hit, *([unit.needed] if place else unit))
        left_out += not packer.holds(hit)
    return packer.passages(), left_out


def packed(index: Index, catalog: Catalog, hits: Iterable[Hit], budget: int) -> tuple[list[RecalledPassage], int]:
    """The result of `pack`, masked and ready to show."""
    passages, left_out = pack(index, hits, budget)
    return [present(index, catalog, passage, 1.0) for passage in passages], left_out
