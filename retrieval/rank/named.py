"""Puts the notes that a question names ahead of all other hits."""

from itertools import islice

from indexer.store.catalog import Catalog, Document
from retrieval.candidates.keywords import KeywordSearch
from retrieval.hits import NARROW_LEAD, Hit, in_order
from retrieval.query.request import Request
from retrieval.query.small_talk import is_wrapping
from retrieval.rank.ranking import Ranking
from retrieval.rank.weights import TUNED

_MOST_NOTES = 20
_ENTRIES_OF_A_NOTE = 12
_CONFIDENCE = 0.9


def put_first(
    ranking: Ranking, notes: list[Document], catalog: Catalog, request: Request, keywords: KeywordSearch
) -> Ranking:
    """Each note's best entry leads narrowly, with a few more of its entries close behind."""

    def hits_of(note: Document) -> list[Hit]:
        """A note may not be among the hits: others mention it more, or its text never spells its name."""
        own = {hit.id: hit for hit in ranking.hits if hit.document.id == note.id}
        for each in keywords.of_a_note(catalog, note.id, _ENTRIES_OF_A_NOTE):
            if not (request.for_passages and is_wrapping(each.entry.text)):
                own.setdefault(each.id, Hit(each.id, each.entry, note, 0.0, {}))
        return list(own.values())[:_ENTRIES_OF_A_NOTE] if own and request.is_visible(note) else []

    if ranking.is_a_listing and request.for_passages:  # it has chosen among a day's entries already
        listed = {hit.document.id for hit in ranking.hits}
        notes = [note for note in notes if note.id not in listed]
    of_each_note = list(islice(filter(None, map(hits_of, notes)), _MOST_NOTES))
    if not of_each_note:
        return ranking
    hits = {hit.id: hit for hit in ranking.hits}
    lead = max((hit.relevance for hit in ranking.hits), default=0.0)
    for own in reversed(of_each_note):
        lead += NARROW_LEAD
        for place, hit in enumerate(own):
            hits[hit.id] = hit.plus("name", max(lead - TUNED.named_note_step * place - hit.relevance, 0.0))
    confidence = max(ranking.confidence, _CONFIDENCE)
    return ranking._replace(hits=in_order(hits.values()), confidence=confidence)
