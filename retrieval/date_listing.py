"""The answer to a question that is only a date, or only a filter: those entries, in order."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date
from itertools import chain

from indexer.store.catalog import Catalog, Filters, document_of
from retrieval.candidates import Evidence
from retrieval.ranking import Hit, in_order
from retrieval.timeexpr import Span

_MOST_ENTRIES = 2000
# These turn an entry's place in the listing into a relevance, which is all that later stages read.
_HALF_BEHIND_AT_PLACE = 50
_DAY_TIE_BREAK_SCALE = 1e5
_LATER_READING_PENALTY = 1.5
_SPELLED_DATE_PENALTY = 2


def list_entries(
    catalog: Catalog, filters: Filters, keyword_hits: list[Hit], evidence: Evidence, barred: Collection[int]
) -> list[Hit]:
    """In reading order, taking turns between days. Entries that spell the date out come after."""
    hits: dict[int, Hit] = {}
    readings = [_narrowed(filters, span) for span in evidence.question.spans] or [filters]
    for hit in chain(_of_those_days(catalog, readings, barred), _spelling_the_date(keyword_hits, evidence)):
        hits.setdefault(hit.id, hit)
    return in_order(hits.values())


def _narrowed(filters: Filters, span: Span) -> Filters:
    since = max(span.first, filters.since or span.first)
    until = min(span.last, filters.until or span.last)
    return filters._replace(since=since, until=until)


def _of_those_days(catalog: Catalog, readings: list[Filters], barred: Collection[int]) -> Iterator[Hit]:
    """`readings` are the things that the question may mean, likeliest first."""
    taken: Counter[date | None] = Counter()
    for number, reading in enumerate(readings):
        penalty = _LATER_READING_PENALTY if number else 0.0
        ids = [each for each in catalog.entry_ids(reading, _MOST_ENTRIES) if document_of(each) not in barred]
        entries = catalog.entries(ids)
        documents = catalog.documents_by_id(set(map(document_of, ids)))
        for entry_id in ids:
            entry = entries[entry_id].entry
            taken[entry.day] += 1
            behind_in_its_day = taken[entry.day] / (taken[entry.day] + _HALF_BEHIND_AT_PLACE)
            behind_newer_days = len(taken) / _DAY_TIE_BREAK_SCALE
            relevance = -penalty - behind_in_its_day - behind_newer_days
            yield Hit(entry_id, entry, documents[document_of(entry_id)], relevance, {"date": relevance})


def _spelling_the_date(keyword_hits: list[Hit], evidence: Evidence) -> Iterator[Hit]:
    """The hits that hold every word of the date."""
    wanted = [term for term in evidence.question.terms if term.isalnum() or term.isascii()]
    if not wanted or len(evidence.terms) < len(wanted):
        return
    every_term = 2 ** len(evidence.terms) - 1
    for hit in keyword_hits:
        if evidence.masks.get(hit.id) == every_term:
            relevance = evidence.keyword.get(hit.id, 0.0) - _SPELLED_DATE_PENALTY
            yield hit._replace(relevance=relevance, parts={"keyword": relevance})
