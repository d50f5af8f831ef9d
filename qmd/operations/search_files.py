"""`search`, `vsearch` and `query`: the best files for a question, as the last update saw them."""

import math
from collections.abc import Iterator
from datetime import date
from types import SimpleNamespace
from typing import Any

from indexer.errors import QmdError
from indexer.notes.layers import LAYERS
from indexer.store.catalog import Catalog, uri_of
from qmd.index import freshness
from qmd.index.masked_notes import MaskedNote
from qmd.index.opened import Index
from qmd.index.scope.conversation_scope import scoped
from qmd.index.scope.filters import check_count, make_filters
from qmd.operations import snippets
from qmd.operations.explain import explanation
from qmd.search_options import QueryOptions, with_defaults
from retrieval.query.question import Question
from retrieval.query.request import Mode, Request, read_for
from retrieval.rank.ranking import Ranking
from retrieval.reply.files import best_files, matching
from retrieval.settings import Settings

EVERYTHING = 100_000
SNIPPET_CHARS = 300
_CANDIDATES_FOR_A_PASSAGE = 4
_VECTOR_SCORE_FLOOR = 0.3
"""Every entry has some similarity to any question, so without a floor a vector search never comes back empty."""
_LEAST_SHOWN_SCORE = 0.01


class SearchHit(SimpleNamespace):
    """One hit. It is not a dataclass, since importing `dataclasses` would be a tenth of a keyword search."""

    docid: str
    collection: str
    path: str
    title: str
    context: str | None
    score: float
    line: int
    is_literal: bool
    start_line: int
    end_line: int
    header: str
    snippet: str
    layer: str
    date: date | None
    retired: str | None
    body: str | None
    explain: dict[str, Any] | None

    @property
    def uri(self) -> str:
        return uri_of(self.collection, self.path)


class SearchResults(list[SearchHit]):
    """The hits, best first."""

    warnings: list[str]
    below_min_score: int = 0


def rounded_score(hit: SearchHit) -> float:
    """The score in JSON, which is never 0."""
    return max(round(hit.score, 2), _LEAST_SHOWN_SCORE)


def read(index: Index, text: str, mode: Mode, options: QueryOptions) -> Question:
    return read_for(mode, text, index.environment.now().date(), options.get("intent"))


def search(
    index: Index, question: Question, mode: Mode, given: QueryOptions, snippet_chars: int = SNIPPET_CHARS
) -> SearchResults:
    options = with_defaults(QueryOptions, given)
    if mode == "vector" and "min_score" not in given:
        options["min_score"] = _VECTOR_SCORE_FLOOR
    if options["all_projects"]:
        index.include_all_projects(options["collections"])
        freshness.catch_up(index, index.scope())
    filters = make_filters(index, options)
    check_count("the number of results", options["limit"])
    check_count("the candidate limit", options["rerank_depth"])
    if math.isnan(options["min_score"]):
        raise QmdError("the minimum score must be a number")
    index.warn_if_empty()
    if mode != "keyword":
        index.mention_foreign_models()
    engine = index.engine(_settings_for(index.config.settings, options))
    request = Request(
        question=question,
        filters=filters,
        mode=mode,
        rerank=options["rerank"],
        files=0 if options["passages"] else options["limit"],
        stop_at=index.stop_at,
        is_visible=index.is_visible,
        is_secret=index.is_secret,
    )

    def work(catalog: Catalog) -> SearchResults:
        freshness.warn_if_behind(index, catalog, filters.collections, thorough=False)
        scope, _ = scoped(index, catalog, filters, options, LAYERS)
        narrowed = request._replace(filters=scope)
        ranking = engine.rank(catalog, narrowed)
        if filters.day_range():
            from qmd.operations.undated import warn_of_undated_matches  # it loads the packer

            warn_of_undated_matches(index, catalog, engine, narrowed)
        results = SearchResults()
        for hit in _presented(index, catalog, ranking, options, snippet_chars):
            if hit.score < options["min_score"]:
                results.below_min_score += 1
                break
            results.append(hit)
            if len(results) == options["limit"]:
                break
        freshness.pass_on_warnings(index, ranking.warnings, filters.collections)
        results.warnings = index.warnings
        return results

    return index.read(work)


def _settings_for(settings: Settings, options: QueryOptions) -> Settings:
    depth = options["rerank_depth"]
    if depth:
        settings = settings._replace(rerank_depth=depth, file_rerank_depth=depth)
    if options["passages"]:
        settings = settings._replace(candidates=max(settings.candidates, _CANDIDATES_FOR_A_PASSAGE * options["limit"]))
    return settings


def _presented(
    index: Index, catalog: Catalog, ranking: Ranking, options: QueryOptions, snippet_chars: int
) -> Iterator[SearchHit]:
    hits = matching(ranking) if options["passages"] else best_files(ranking)
    shown: set[tuple[int, int]] = set()
    for rank, hit in enumerate(hits, 1):
        document = hit.document
        note = MaskedNote(index.masker, catalog, document)
        is_a_transcript = index.collections[document.collection].transcripts
        snippet_for = snippets.snippet_of_a_turn if is_a_transcript else snippets.snippet_for
        snippet = snippet_for(hit, note, ranking.evidence.question, snippet_chars)
        if (document.id, snippet.line) in shown:
            continue
        shown.update((document.id, line) for line in range(snippet.start_line, snippet.end_line + 1))
        score = ranking.score(hit.relevance - hits[0].relevance)
        retired = note.retired(hit.entry)
        yield SearchHit(
            docid=f"#{catalog.docid(document)}",
            collection=document.collection,
            path=document.path,
            title=note.title(),
            context=index.context_of(document),
            score=score,
            line=snippet.line,
            is_literal=snippet.is_literal,
            start_line=snippet.start_line,
            end_line=snippet.end_line,
            header=snippets.header(snippet, document.line_count, retired),
            snippet=snippet.text,
            layer=document.layer,
            date=hit.entry.day,
            retired=retired or None,
            body=_body(note, is_a_transcript=is_a_transcript) if options["full"] else None,
            explain=explanation(hit, ranking, rank, score) if options["explain"] else None,
        )


def _body(note: MaskedNote, *, is_a_transcript: bool) -> str:
    if not is_a_transcript:
        return note.masker.mask(note.catalog.body(note.document))
    from qmd.operations.conversation import Conversation

    return Conversation(note).whole()
