"""Before a prompt: the few lines that bear on it, or nothing."""

import time

from indexer.notes.layers import USUAL_LAYERS
from indexer.store.catalog import Catalog, Filters
from indexer.text.token_cost import count_tokens
from qmd.clients import typed
from qmd.clients.base import without_recalled
from qmd.hooks.frame import folder_of_paths, framed
from qmd.index import freshness
from qmd.index.given import Given, mark_of
from qmd.index.opened import Index
from qmd.index.scope.conversation_scope import with_conversations
from qmd.index.scope.filters import make_filters, restricted_to
from qmd.operations import search_passages
from qmd.operations.recalled import quote_of
from retrieval.candidates.pool import other_files
from retrieval.hits import Hit
from retrieval.rank.ranking import Ranking
from retrieval.reply import text_form, unasked
from retrieval.reply.packer import Packer, Passage
from retrieval.reply.packing import pack

BUDGET = 300
_BESIDE_AN_OLD_LEAD = 2.0
"""Where the best passage was given before, another is shown only if its relevance is within this of it."""
_SEARCH_SECONDS = 0.5


def recall_for(index: Index, prompt: str, given: Given) -> str:
    questions = unasked.questions_in(typed(without_recalled(prompt)))
    if not questions:
        return ""
    filters = make_filters(index)
    freshness.catch_up(index, filters.collections)

    def work(catalog: Catalog) -> str:
        scope = with_conversations(index, catalog, _memory_alone(index, catalog, filters), USUAL_LAYERS, "hook")
        for question in questions:
            ranking = _convincing_ranking(index, catalog, question, scope)
            if ranking:
                return _new_lines(index, catalog, ranking, given)
            if index.stop_at and time.monotonic() + _SEARCH_SECONDS > index.stop_at:
                break
        return ""

    return index.read(work)


def _memory_alone(index: Index, catalog: Catalog, filters: Filters) -> Filters:
    """Leave out a workspace's guides and READMEs, which would match most of what is said about its project."""
    documents = [document for name in filters.collections for document in catalog.documents(name)]
    others = other_files(documents, index.is_memory)
    if not others:
        return filters
    return restricted_to(filters, (each.id for each in documents if each.id not in others))


def _convincing_ranking(index: Index, catalog: Catalog, question: str, scope: Filters) -> Ranking | None:
    glance = search_passages.rank(index, catalog, question, scope, rerank=False, respell=False)
    if not unasked.is_on_topic(glance):
        return None
    ranking = search_passages.rank(index, catalog, question, scope, respell=False)
    return ranking if unasked.is_worth_saying(ranking) else None


def _new_lines(index: Index, catalog: Catalog, ranking: Ranking, given: Given) -> str:
    """The reply is chosen first and then thinned, so that asking again does not bring ever weaker hits."""
    folders = [folder_of_paths(index, {name}) for name in index.collections]
    budget = BUDGET - max(count_tokens(framed("\n", folder)) for folder in folders)
    chosen = pack(ranking, index.config.settings, budget, search_passages.path_finder(index), sparing=True)
    old_marks = given.marks()
    if chosen and mark_of(chosen[0].best.document, chosen[0].best.entry) in old_marks:
        lowest = chosen[0].best.relevance - _BESIDE_AN_OLD_LEAD
        chosen = [passage for passage in chosen if passage.best.relevance >= lowest]
    passages = [part for passage in chosen for part in _new_parts(catalog, passage, old_marks)]
    if not passages:
        return ""
    quotes = [quote_of(search_passages.present(index, catalog, passage, 1.0)) for passage in passages]
    folder = folder_of_paths(index, {passage.best.document.collection for passage in passages})
    given.add(mark_of(hit.document, hit.entry) for passage in passages for hit in _hits_in(catalog, passage))
    return framed(text_form.as_text(text_form.by_file(quotes)), folder)


def _new_parts(catalog: Catalog, passage: Passage, old_marks: set[str]) -> list[Passage]:
    hits = _hits_in(catalog, passage)
    new = [hit for hit in hits if mark_of(hit.document, hit.entry) not in old_marks]
    if len(new) == len(hits):
        return [passage]
    packer = Packer(passage.tokens, lambda _: passage.path, collapse=False)
    for hit in new:
        packer.add(hit)
    return packer.passages()


def _hits_in(catalog: Catalog, passage: Passage) -> list[Hit]:
    entries = catalog.entries(range(passage.first_id, passage.last_id + 1))
    return [passage.best._replace(id=each.id, entry=each.entry) for each in entries.values()]
