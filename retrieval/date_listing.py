"""The answer to a question that is only a date, or only a filter: those entries, in order."""

from collections import Counter
from collections.abc import Collection
from datetime import date

from indexer.store.catalog import Catalog, Filters, document_of
from retrieval.candidates import Evidence
from retrieval.ranking import Hit, in_order

_MOST_ENTRIES = 2000
_LATER_READING = 1.5


def list_entries(
    catalog: Catalog, filters: Filters, keyword_hits: list[Hit], evidence: Evidence, barred: Collection[int]
) -> list[Hit]:
    """In reading order, taking turns between days. Entries that spell the date out come after."""
    hits: dict[int, Hit] = {}
    taken: Counter[date | None] = Counter()
    readings = [
        filters._replace(
            since=max(span.first, filters.since or span.first), until=min(span.last, filters.until or span.last)
        )
        for span in evidence.question.spans
    ]
    for reading, within in enumerate(readings or [filters]):
        ids = [each for each in catalog.entry_ids(within, _MOST_ENTRIES) if document_of(each) not in barred]
        entries, documents = catalog.entries(ids), catalog.documents_by_id(set(map(document_of, ids)))
        for entry_id in ids:
            entry = entries[entry_id].entry
            taken[entry.day] += 1
            place = -min(reading, 1) * _LATER_READING - taken[entry.day] / (taken[entry.day] + 50) - len(taken) / 1e5
            hits.setdefault(entry_id, Hit(entry_id, entry, documents[document_of(entry_id)], place, {"date": place}))
    wanted = [term for term in evidence.question.terms if term.isalnum() or term.isascii()]
    if len(evidence.terms) >= len(wanted) > 0:
        for hit in keyword_hits:
            if evidence.masks.get(hit.id) == 2 ** len(evidence.terms) - 1:
                place = evidence.keyword.get(hit.id, 0.0) - 2
                hits.setdefault(hit.id, hit._replace(relevance=place, parts={"keyword": place}))
    return in_order(hits.values())
