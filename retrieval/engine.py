"""The pipeline: question, candidates, signals, rerank, order."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from indexer.catalog import Catalog, Document, Filters, document_of
from indexer.errors import DamagedIndexError, QmdError
from indexer.lexical import LexicalReader, tantivy_errors
from indexer.models.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Models
from indexer.paths import IndexPaths
from retrieval import ranking
from retrieval.candidates import Evidence, gather
from retrieval.confidence import confidence
from retrieval.days import list_entries
from retrieval.keywords import KeywordSearch
from retrieval.question import Question, read_question
from retrieval.ranking import Hit
from retrieval.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Future

    from retrieval.dense import VectorSearch

Mode = Literal["keyword", "vector", "hybrid"]
Loaded = TypeVar("Loaded")

EXPIRED = -math.inf
"""A `stop_at` under which models are not even asked to load."""
_TOO_LATE = "the deadline came before the models were ready"
_SCORE_SPREAD = 5.0
_RERANK_SECONDS = 0.3
_RERANKED_OF_A_FILE = 5
_DEEPEST = 200_000


class Request(NamedTuple):
    question: Question
    filters: Filters = Filters()
    mode: Mode = "hybrid"
    rerank: bool = True
    files: int = 0
    """Look further until this many files are among the hits."""
    stop_at: float | None = None
    """On the monotonic clock. Stages that are not ready by then are left out, with a warning."""
    is_visible: Callable[[Document], bool] | None = None


class Ranking(NamedTuple):
    hits: list[Hit]
    confidence: float
    """How likely it is that the memory answers the question at all."""
    evidence: Evidence
    warnings: list[str]

    def score(self, behind_best: float) -> float:
        """In 0..1, and comparable between questions, for a hit whose relevance is this far from the best."""
        return (0.35 + 0.65 * self.confidence) * math.exp(-abs(behind_best) / _SCORE_SPREAD)


class Engine(NamedTuple):
    paths: IndexPaths
    models: Models
    settings: Settings = Settings()

    def rank(self, catalog: Catalog, request: Request) -> Ranking:
        with self._priority(request):
            return self._rank(catalog, request)

    def _priority(self, request: Request) -> AbstractContextManager[None]:
        if request.mode == "keyword":
            return nullcontext()
        from indexer.models.threads import searching

        return searching()

    def _rank(self, catalog: Catalog, request: Request) -> Ranking:
        question, settings = request.question, self.settings
        if not question.text and (request.filters.tags or request.filters.day_range()):
            question = question._replace(is_only_a_date=True)
        warnings: list[str] = []
        reader = LexicalReader(self.paths.lexical)
        if not reader.size and catalog.has_entries() and not catalog.dirty():
            raise DamagedIndexError(f"the keyword index {self.paths.lexical} is empty")
        with tantivy_errors(self.paths.lexical):
            keywords = KeywordSearch(reader, question, request.filters)
        uses_models = request.mode != "keyword" and not question.is_only_a_date and catalog.has_entries()
        vectors = None
        if uses_models and question.meanings:
            vectors = self._vector_search(catalog, request, keywords, warnings)
            uses_models = vectors is not None
        if vectors is None and not question.terms and question.meanings:
            question = _as_keywords(question)
            keywords = KeywordSearch(reader, question, request.filters)
        elif vectors is not None and request.mode == "vector":
            keywords = KeywordSearch(reader, question._replace(terms={}), request.filters)
        weights = settings.keyword_weights if vectors is None else settings.weights
        depth = settings.candidates
        while True:
            with tantivy_errors(self.paths.lexical):
                evidence = gather(catalog, question, request.filters, keywords, vectors, depth)
            documents = catalog.documents_by_id({document_of(each.id) for each in evidence.candidates})
            hits = ranking.fuse(evidence, documents, weights)
            if question.is_only_a_date:
                hits = list_entries(catalog, request.filters, hits, evidence, keywords.excluded_documents)
            hits = _visible(hits, request)
            if evidence.is_exhaustive or depth > _DEEPEST or len({hit.document.id for hit in hits}) >= request.files:
                break
            depth *= 8
        if question.is_only_a_date or not hits:
            return Ranking(hits, 1.0, evidence, warnings)
        hits, verdict = ranking.favour_same_days(hits, weights.same_days), None
        if uses_models and request.rerank and request.mode == "hybrid" and settings.weights.rerank:
            hits, verdict = self._rerank(hits, evidence, request, warnings)
        if settings.newer_first and not question.spans:
            hits = ranking.put_newer_first(hits)
        knows_cosines = vectors is not None and not vectors.missing and self.models.embed.source == DEFAULT_EMBEDDER
        sureness = confidence(
            evidence, verdict if self.models.rerank.source == DEFAULT_RERANKER else None, knows_cosines=knows_cosines
        )
        return Ranking(ranking.put_state_first(hits), sureness, evidence, warnings)

    def _vector_search(
        self, catalog: Catalog, request: Request, keywords: KeywordSearch, warnings: list[str]
    ) -> "VectorSearch | None":
        space = self.models.embed.id
        if not (self.paths.vectors / f"{space}.lance").exists():
            warnings.append(
                f"no vectors for {self.models.embed.source} yet, so this answer is from keywords alone; run `qmd embed`"
            )
            return None
        if request.stop_at == EXPIRED:
            warnings.append(f"this answer is from keywords alone: {_TOO_LATE}")
            return None
        from indexer.models import loader
        from retrieval import dense

        try:
            loading = (
                loader.embedder(self.models),
                loader.in_background(lambda: dense.snapshot(self.paths.vectors, space)),
            )
            if request.rerank and request.mode == "hybrid" and self.models.manifest(self.models.rerank):
                loader.reranker(self.models)
            embedder, snapshot = _wait(loading[0], request.stop_at), _wait(loading[1], request.stop_at)
            if not snapshot.count:
                raise DamagedIndexError("there are no vectors yet")
            vector = dense.embed_question(embedder, request.question.meanings)
            search = dense.VectorSearch(snapshot, catalog, vector, request.filters, keywords.excluded_documents)
        except QmdError as error:
            remedy = "; run `qmd embed`" if isinstance(error, DamagedIndexError) else ""
            warnings.append(f"this answer is from keywords alone: {error}{remedy}")
            return None
        if search.missing:
            warnings.append(
                f"{search.missing} entries have no vector yet and are found by keywords alone; run `qmd embed`"
            )
        return search

    def _rerank(
        self, hits: list[Hit], evidence: Evidence, request: Request, warnings: list[str]
    ) -> tuple[list[Hit], float | None]:
        from indexer.models import loader

        try:
            if request.stop_at == EXPIRED:
                raise QmdError(_TOO_LATE)
            reranker = _wait(loader.reranker(self.models), request.stop_at and request.stop_at - _RERANK_SECONDS)
            settings = self.settings
            depths = (
                (settings.file_rerank_depth, _RERANKED_OF_A_FILE) if request.files else (settings.rerank_depth,) * 2
            )
            work = partial(ranking.rerank, hits, evidence, reranker, settings.weights.rerank, *depths)
            return work() if request.stop_at is None else _wait(loader.in_background(work), request.stop_at)
        except QmdError as error:
            warnings.append(f"this answer is not reranked: {error}")
            return hits, None


def _as_keywords(question: Question) -> Question:
    """For `vec:` lines where there are no vectors."""
    plain = read_question(" ".join(question.meanings)[:5000], question.today)
    return question._replace(terms=plain.terms, stems=plain.stems)


def _visible(hits: list[Hit], request: Request) -> list[Hit]:
    if request.is_visible is None:
        return hits
    documents = {hit.document.id: hit.document for hit in hits}
    visible = {document_id for document_id, document in documents.items() if request.is_visible(document)}
    return [hit for hit in hits if hit.document.id in visible]


def _wait(future: "Future[Loaded]", stop_at: float | None) -> Loaded:
    try:
        return future.result(None if stop_at is None else max(stop_at - time.monotonic(), 0.0))
    except TimeoutError:
        raise QmdError(_TOO_LATE) from None
