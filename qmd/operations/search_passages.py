"""`memory_search`: the passages that answer a question, within a budget."""

import os
from collections.abc import Sequence
from functools import cache, partial
from typing import get_args

from indexer.errors import QmdError
from indexer.notes.layers import USUAL_LAYERS
from indexer.store.catalog import Catalog, Document, Filters
from indexer.store.transcripts import bookmark_of
from qmd.index import freshness
from qmd.index.masked_notes import MaskedNote
from qmd.index.opened import Index
from qmd.index.scope.conversation_scope import scoped
from qmd.index.scope.filters import check_count, make_filters
from qmd.operations.explain import signal_parts
from qmd.operations.recalled import Recall, RecalledPassage
from qmd.operations.undated import warn_of_undated_matches
from qmd.search_options import PassageOptions, SortOrder, with_defaults
from retrieval.hits import Hit
from retrieval.query.question import read_question, with_wordings
from retrieval.query.request import Mode, Request
from retrieval.rank.confidence import is_doubtful
from retrieval.rank.ranking import Ranking
from retrieval.reply.compose import reply_to
from retrieval.reply.packer import Passage, PathOf
from retrieval.reply.text_form import NO_ANSWER, NO_DATED_ANSWER

_SORT_ORDERS = get_args(SortOrder)
_OTHER_PROJECTS = "the conversations of other projects were not searched; add `--all-projects`, or allProjects: true"


def shortest_path(index: Index, document: Document) -> str:
    """The path to cite: relative to the collection, unless another collection has a different file there.

    The config's collections keep the short path before those that qmd found. A copy cites its transcript.
    """
    own = os.path.join(index.collections[document.collection].root, document.path)
    if document.collection == index.found.kept:
        bookmark = index.read(lambda catalog: bookmark_of(catalog, document.id))
        return index.environment.abbreviated((bookmark and bookmark.conversation.source) or own)
    is_found = document.collection in index.found.collections
    for name, collection in index.collections.items():
        if name in index.found.collections and (not is_found or name == document.collection):
            break
        other = os.path.join(collection.root, document.path)
        if other != own and os.path.lexists(other) and collection.admits(document.path):
            return index.environment.abbreviated(own) if is_found else document.uri
    return document.path


def path_finder(index: Index) -> PathOf:
    """`shortest_path` with a cache, so that the disk is checked once for each note."""
    return cache(partial(shortest_path, index))


def prepare(index: Index) -> None:
    index.adopt_workspace()
    index.adopt_conversations()
    if not index.collections:
        raise QmdError(
            "there is no memory here; run this in a folder with MEMORY.md or memory/, or use `qmd collection add`."
            " `qmd setup --apply` makes a memory of your agents' conversations"
        )


def _request(index: Index, text: str, filters: Filters, also: Sequence[str]) -> Request:
    return Request(
        question=with_wordings(read_question(text, index.environment.now().date()), also),
        filters=filters._replace(layers=filters.layers or USUAL_LAYERS),
        stop_at=index.stop_at,
        is_visible=index.is_visible,
        is_secret=index.is_secret,
        for_passages=True,
    )


def rank(
    index: Index,
    catalog: Catalog,
    text: str,
    filters: Filters,
    *,
    also: Sequence[str] = (),
    mode: Mode = "hybrid",
    rerank: bool = True,
    respell: bool = True,
) -> Ranking:
    request = _request(index, text, filters, also)._replace(mode=mode, rerank=rerank, respell=respell)
    if mode != "keyword" and not request.question.is_only_a_date:
        freshness.catch_up_vectors(index)
    ranking = index.engine().rank(catalog, request)
    freshness.pass_on_warnings(index, ranking.warnings, filters.collections)
    return ranking


def _wordings(also: object) -> Sequence[str]:
    """Checks `also`, since a call from Python passes through no parser. One string is one wording."""
    wordings = [also] if isinstance(also, str) else also
    if wordings is None:
        return ()
    if not isinstance(wordings, Sequence) or not all(isinstance(each, str) for each in wordings):
        raise QmdError("`also` must be a list of strings")
    return wordings


def memory_search(index: Index, text: str, given: PassageOptions) -> Recall:
    options = with_defaults(PassageOptions, given)
    also = _wordings(options["also"])
    prepare(index)
    if options["all_projects"]:
        index.include_all_projects(options["collections"])
    filters = make_filters(index, options)
    check_count("the budget", options["budget"])
    check_count("the number of results", options["limit"])
    if options["sort"] not in _SORT_ORDERS:
        raise QmdError(f"cannot sort by '{options['sort']}'; choose from {', '.join(_SORT_ORDERS)}")
    settings = index.config.settings
    budget = options["budget"] or sum(settings.shares)
    freshness.catch_up(index, filters.collections)

    def work(catalog: Catalog) -> Recall:
        scope, omits_other_projects = scoped(index, catalog, filters, options, USUAL_LAYERS)
        ranking = rank(index, catalog, text, scope, also=also, rerank=options["rerank"])
        ranking = ranking._replace(hits=[hit for hit in ranking.hits if score_of(ranking, hit) >= options["min_score"]])
        if omits_other_projects and is_doubtful(ranking.confidence):
            index.warn(_OTHER_PROJECTS)
        omits_undated = False
        if scope.day_range():
            omits_undated = warn_of_undated_matches(index, catalog, index.engine(), _request(index, text, scope, also))
        reply = reply_to(ranking, settings, budget, path_finder(index), index.warnings, options["limit"])
        for warning in reply.warnings:
            index.warn(warning)
        results = [
            present(index, catalog, passage, score_of(ranking, passage), explain=options["explain"])
            for passage in _sorted(index, reply.passages, options["sort"])[: options["limit"]]
        ]
        return Recall(
            results=results,
            warnings=index.warnings,
            confidence=reply.verdict.level,
            unknown_terms=reply.verdict.unknown_terms,
            _last_line=reply.verdict.line,
            _if_empty=NO_DATED_ANSWER if omits_undated else NO_ANSWER,
            _is_best_first=options["sort"] == "relevance",
        )

    return index.read(work)


def score_of(ranking: Ranking, hit: Hit | Passage) -> float:
    return ranking.score(ranking.hits[0].relevance - hit.relevance)


def _sorted(index: Index, passages: list[Passage], order: str) -> list[Passage]:
    if order == "time":
        return sorted(passages, key=lambda each: each.best.entry.moment, reverse=True)
    if order == "heat":
        from qmd.index.heat import heat_of

        heat = heat_of(index, [passage.best.document for passage in passages])
        return sorted(passages, key=lambda passage: -heat[passage.best.document.id].value)
    return passages


def present(
    index: Index, catalog: Catalog, passage: Passage, score: float, *, explain: bool = False
) -> RecalledPassage:
    best = passage.best
    note = MaskedNote(index.masker, catalog, best.document)
    snippet = passage.marked(note.shown_parts(passage.text, passage.omissions, passage.first_id, passage.offset))
    headings = tuple(note.above(heading, passage.first_id) for heading in passage.headings)
    header = note.above(passage.header, passage.first_id)
    retired = note.retired(best.entry)
    as_written = (passage.marked(passage.text), passage.headings, passage.header, best.entry.retired)
    return RecalledPassage(
        path=passage.path,
        start_line=passage.start_line,
        end_line=passage.end_line,
        score=score,
        snippet=snippet,
        layer=best.document.layer,
        date=best.entry.day,
        tokens=passage.tokens,
        header=header or None,
        masked=(snippet, headings, header, retired) != as_written,
        explain=signal_parts(best) if explain else None,
        headings=tuple(filter(None, headings)),
        more=passage.more,
        repeats=best.repeats,
        retired=retired or None,
        _times=passage.times,
        _is_spoken=best.document.is_a_transcript,
    )
