"""A question that is a note's name, path or alias is answered by that note."""

from collections.abc import Collection, Iterator
from itertools import islice

from indexer.store.catalog import Catalog, Document
from indexer.text.analysis import name_key
from retrieval.candidates.keywords import KeywordSearch
from retrieval.hits import NARROW_LEAD, Hit, in_order
from retrieval.query.question import Name
from retrieval.query.small_talk import is_wrapping
from retrieval.rank.weights import TUNED
from retrieval.request import Ranking, Request

_MOST_NOTES = 20
_ENTRIES_OF_A_NOTE = 12
_CONFIDENCE = 0.9


def notes_called(name: Name, documents: Collection[Document]) -> list[Document]:
    """Of the notes with the right file name or alias, those in the right folder. The fullest match is first."""
    fitting = []
    for document in documents:
        *folders, file_name = document.path.split("/")
        own = [*document.collection.split("/"), *folders]
        pairs = zip(reversed(name.folders), reversed(own), strict=False)
        agree = [name_key(asked) == name_key(folder) for asked, folder in pairs]
        shared = [*agree, False].index(False)
        has_the_extension = name_key(name.file) == name_key(file_name)
        is_a_path_on_disk = has_the_extension and shared >= len(folders)
        if shared == len(name.folders) or is_a_path_on_disk:
            is_an_alias = not has_the_extension and name_key(name.file) != name_key(file_name.rpartition(".")[0])
            fitting.append(((is_an_alias, -shared, len(folders), name.file != file_name, document.path), document))
    return [document for _, document in sorted(fitting)]


def put_first(
    ranking: Ranking, notes: list[Document], catalog: Catalog, request: Request, keywords: KeywordSearch
) -> Ranking:
    """Each of the notes just ahead of all other hits, with a few more of its entries close behind."""
    if ranking.is_a_listing and request.for_passages:  # it has chosen among a day's entries already
        listed = {hit.document.id for hit in ranking.hits}
        notes = [note for note in notes if note.id not in listed]
    of_each_note = list(islice(_hits_by_note(ranking, notes, catalog, request, keywords), _MOST_NOTES))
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


def _hits_by_note(
    ranking: Ranking, notes: list[Document], catalog: Catalog, request: Request, keywords: KeywordSearch
) -> Iterator[list[Hit]]:
    """A note may have none among the hits: others mention it more, or its text never spells its name."""
    for note in notes:
        own = {hit.id: hit for hit in ranking.hits if hit.document.id == note.id}
        for each in keywords.of_a_note(catalog, note.id, _ENTRIES_OF_A_NOTE):
            if not (request.for_passages and is_wrapping(each.entry.text)):
                own.setdefault(each.id, Hit(each.id, each.entry, note, 0.0, {}))
        if own and request.is_visible(note):
            yield list(own.values())[:_ENTRIES_OF_A_NOTE]
