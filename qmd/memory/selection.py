"""Entries chosen by their place rather than by a question, as passages within a budget."""

from collections.abc import Iterable, Sequence

from indexer.store.catalog import Catalog, document_of
from qmd.index import freshness
from qmd.index.opened import Index
from qmd.operations.search_passages import RecalledPassage, present
from retrieval.passages import Packer
from retrieval.ranking import Hit


def hits_at(index: Index, catalog: Catalog, entry_ids: Sequence[int]) -> list[Hit]:
    """In the order given."""
    entries = catalog.entries(entry_ids)
    documents = catalog.documents_by_id(set(map(document_of, entries)))
    visible = {key: document for key, document in documents.items() if freshness.is_visible(index, document)}
    wanted = (each for each in entry_ids if document_of(each) in visible)
    return [Hit(each, entries[each].entry, visible[document_of(each)], 0.0, {}) for each in wanted]


def is_bare_heading(hit: Hit) -> bool:
    return hit.entry.text.startswith("#") and hit.entry.text.lstrip("#")[:1] == " " and len(hit.entry.text) < 80


def packed(index: Index, catalog: Catalog, hits: Iterable[Hit], budget: int) -> tuple[list[RecalledPassage], int]:
    """The hits that fit, the earlier ones first, and how many did not."""
    packer = Packer(budget, collapse=False)
    left_out = 0
    for place, hit in enumerate({hit.id: hit for hit in hits}.values()):
        left_out += packer.add(hit._replace(relevance=-place)) is None
    return [present(index, catalog, passage, 1.0) for passage in packer.passages()], left_out
