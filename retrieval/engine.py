"""The pipeline: question, candidates, signals, rerank, order."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from indexer.errors import DamagedIndexError
from indexer.models.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Models
from indexer.store.catalog import Catalog, document_of
from indexer.store.lexical import LexicalReader
from indexer.store.paths import IndexPaths
from retrieval import ranking
from retrieval.candidates import Evidence, from_further_files, gather
from retrieval.confidence import confidence
from retrieval.date_listing import list_entries
from retrieval.keywords import KeywordSearch
from retrieval.model_stages import ModelStages
from retrieval.question import Question, read_question
from retrieval.ranking import Hit
from retrieval.request import Ranking, Request
from retrieval.settings import Settings, Weights

if TYPE_CHECKING:
    from retrieval.dense import VectorSearch


_RERANKED_OF_A_FILE = 5


class Engine(NamedTuple):
    paths: IndexPaths
    models: Models
    settings: Settings
    precedence: tuple[str, ...]
    """The notes that lead among hits that are about as good."""

    def rank(self, catalog: Catalog, request: Request) -> Ranking:
        if not request.question.text and (request.filters.tags or request.filters.day_range()):
            request = request._replace(question=request.question._replace(is_only_a_date=True))
        if request.mode == "keyword" or request.question.is_only_a_date or not catalog.has_entries():
            return self._rank(catalog, request._replace(mode="keyword"))
        from indexer.models.threads import searching

        with searching():
            return self._rank(catalog, request)

    def _rank(self, catalog: Catalog, request: Request) -> Ranking:
        question, settings = request.question, self.settings
        stages = ModelStages(self.paths, self.models, request.stop_at)
        reader = LexicalReader(self.paths.lexical)
        if not reader.size and catalog.has_entries() and not catalog.dirty():
            raise DamagedIndexError(f"the keyword index {self.paths.lexical} is empty")
        keywords, vectors = KeywordSearch(reader, question, request.filters), None
        will_rerank = request.mode == "hybrid" and request.rerank and settings.weights.rerank > 0
        if request.mode != "keyword" and question.meanings:
            barred = keywords.excluded_documents
            vectors = stages.search_vectors(
                catalog, question.meanings, request.filters, barred, will_rerank=will_rerank
            )
            will_rerank &= vectors is not None
            if vectors is None and not question.terms:
                request = request._replace(question=_as_keywords(question))
                keywords = KeywordSearch(reader, request.question, request.filters)
            elif vectors and request.mode == "vector":
                keywords = KeywordSearch(reader, question._replace(terms={}), request.filters)
        weights = settings.keyword_weights if vectors is None else settings.weights
        hits, evidence = self._scored_candidates(catalog, request, keywords, vectors, weights)
        if question.is_only_a_date or not hits:
            return Ranking(hits, 1.0, evidence, stages.warnings)

        hits, verdict = ranking.favour_same_days(hits, weights.same_days), None
        if will_rerank:
            depth = settings.file_rerank_depth if request.files else settings.rerank_depth
            most_of_a_file = _RERANKED_OF_A_FILE if request.files else depth
            rerank = partial(ranking.rerank, hits, evidence, settings.weights.rerank, depth, most_of_a_file)
            hits, verdict = stages.with_reranker(rerank) or (hits, None)
        if settings.newer_first and not question.spans:
            hits = ranking.put_newer_first(hits)
        knows_cosines = vectors is not None and not vectors.missing and self.models.embed.source == DEFAULT_EMBEDDER
        verdict = verdict if self.models.rerank.source == DEFAULT_RERANKER else None
        sureness = confidence(evidence, verdict, knows_cosines=knows_cosines)
        return Ranking(ranking.apply_precedence(hits, self.precedence), sureness, evidence, stages.warnings)

    def _scored_candidates(
        self,
        catalog: Catalog,
        request: Request,
        keywords: KeywordSearch,
        vectors: "VectorSearch | None",
        weights: Weights,
    ) -> tuple[list[Hit], Evidence]:
        depth = self.settings.candidates
        further: set[int] = set()
        while True:
            evidence = gather(catalog, request.question, request.filters, keywords, vectors, depth, further)
            documents = catalog.documents_by_id({document_of(each.id) for each in evidence.candidates})
            hits = ranking.fuse(evidence, documents, weights)
            if request.question.is_only_a_date:
                hits = list_entries(catalog, request.filters, hits, evidence, keywords.excluded_documents)
            hits = _visible(hits, request)
            lacking = request.files - len({hit.document.id for hit in hits})
            if evidence.is_exhaustive or lacking <= 0:
                return hits, evidence
            known = [*documents, *map(document_of, further)]
            if not (found := from_further_files(keywords, vectors, known, lacking, depth)):
                return hits, evidence
            further |= found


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
