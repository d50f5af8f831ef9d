"""`search`, `vsearch` and `query`: the best files for a question, as the last update saw them."""

import math
from collections.abc import Iterator
from datetime import date
from types import SimpleNamespace
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.store.catalog import Catalog, Filters
from qmd.index import freshness
from qmd.index.filters import check_count
from qmd.index.opened import Index
from qmd.operations import snippets
from qmd.operations.explain import explanation
from retrieval.best_files import best_files, matching
from retrieval.question import Question
from retrieval.request import Mode, Ranking, Request

EVERYTHING = 100_000


class SearchHit(SimpleNamespace):
    """No dataclass, whose import would be a tenth of a keyword search."""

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
    body: str | None
    explain: dict[str, Any] | None

    @property
    def uri(self) -> str:
        return f"qmd://{self.collection}/{self.path}"


class SearchResults(list[SearchHit]):
    """The hits, best first."""

    warnings: list[str]
    below_min_score: int = 0


class Wishes(NamedTuple):
    limit: int = 5
    min_score: float = 0.0
    passages: bool = False
    full: bool = False
    explain: bool = False
    rerank: bool = True
    rerank_depth: int | None = None
    snippet_chars: int = 300


def search(index: Index, question: Question, mode: Mode, filters: Filters, wishes: Wishes) -> SearchResults:
    check_count("the number of results", wishes.limit)
    check_count("the candidate limit", wishes.rerank_depth)
    if math.isnan(wishes.min_score):
        raise QmdError("the minimum score must be a number")
    index.warn_if_empty()
    settings = index.config.settings
    if wishes.rerank_depth:
        settings = settings._replace(rerank_depth=wishes.rerank_depth, file_rerank_depth=wishes.rerank_depth)
    if wishes.passages:
        settings = settings._replace(candidates=max(settings.candidates, 4 * wishes.limit))
    if mode != "keyword":
        index.mention_foreign_models()
    request = Request(
        question, filters, mode, wishes.rerank, 0 if wishes.passages else wishes.limit, index.stop_at,
        lambda document: freshness.is_visible(index, document),
    )  # fmt: skip

    def work(catalog: Catalog) -> SearchResults:
        ranking = index.engine(settings).rank(catalog, request)
        results = SearchResults()
        for hit in _presented(index, catalog, ranking, wishes):
            if hit.score < wishes.min_score:
                results.below_min_score += 1
                break
            results.append(hit)
            if len(results) == wishes.limit:
                break
        for warning in ranking.warnings:
            index.warn(warning)
        freshness.warn_if_behind(index, catalog, set(filters.collections) & index.collections.keys(), thorough=False)
        results.warnings = index.warnings
        return results

    return index.read(work)


def _presented(index: Index, catalog: Catalog, ranking: Ranking, wishes: Wishes) -> Iterator[SearchHit]:
    hits = matching(ranking) if wishes.passages else best_files(ranking)
    masker = index.document_masker
    shown: set[tuple[int, int]] = set()
    for rank, hit in enumerate(hits, 1):
        document = hit.document
        snippet = snippets.snippet_for(hit, catalog, ranking.evidence.question, masker, wishes.snippet_chars)
        if (document.id, snippet.line) in shown:
            continue
        shown.update((document.id, line) for line in range(snippet.start_line, snippet.end_line + 1))
        score = ranking.score(hit.relevance - hits[0].relevance)
        yield SearchHit(
            docid=f"#{catalog.docid(document)}",
            collection=document.collection,
            path=document.path,
            title=masker.cover(document.title),
            context=masker.cover(index.config.context_of(document.collection, document.path) or "") or None,
            score=score,
            line=snippet.line,
            is_literal=snippet.is_literal,
            start_line=snippet.start_line,
            end_line=snippet.end_line,
            header=snippets.header(snippet, document.line_count),
            snippet=snippet.text,
            layer=document.layer,
            date=hit.entry.day,
            body=masker.cover(catalog.body(document)) if wishes.full else None,
            explain=explanation(hit, ranking, rank, score) if wishes.explain else None,
        )
