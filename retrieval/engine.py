"""The pipeline: question, candidates, signals, rerank, order."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from indexer.errors import DamagedIndexError
from indexer.models.backends import Model
from indexer.store.catalog import Catalog, Document, document_of
from indexer.store.cover import Cover, as_written
from indexer.store.lexical import LexicalReader
from indexer.store.paths import IndexPaths
from retrieval import hits as ranking
from retrieval import routine
from retrieval.candidates.keywords import KeywordSearch
from retrieval.candidates.pool import Evidence, Pool, from_further_files, no_evidence
from retrieval.candidates.read_once import ReadOnce
from retrieval.hits import Hit
from retrieval.model_stages import ModelStages
from retrieval.query.question import Question, as_names, read_question
from retrieval.query.small_talk import is_small_talk, is_wrapping
from retrieval.rank import confidence
from retrieval.rank.confidence import Margins
from retrieval.rank.retired import Successors, put_behind
from retrieval.reply.units import alone
from retrieval.request import Ranking, Request
from retrieval.settings import Settings, Weights

if TYPE_CHECKING:
    from indexer.models.interface import Embedder, Reranker
    from retrieval.candidates.vectors import VectorSearch

_MEANING_CHARS_AS_KEYWORDS = 5000
_SECOND_LOOK_DEPTH = 40


class _Search(NamedTuple):
    """One request, with its sources of candidates."""

    catalog: Catalog
    request: Request
    reader: LexicalReader
    keywords: KeywordSearch
    vectors: "VectorSearch | None"
    misspelt: tuple[str, ...] = ()

    def new_pool(self, *, finds_status_lines: bool) -> Pool:
        asked = (self.request.question, self.request.filters)
        return Pool(self.catalog, *asked, self.keywords, self.vectors, finds_status_lines=finds_status_lines)


class Engine:
    def __init__(
        self,
        paths: IndexPaths,
        embedder: "Model[Embedder]",
        reranker: "Model[Reranker]",
        settings: Settings,
        precedence: tuple[str, ...],
        is_memory: Callable[[Document], bool] = bool,
        cover: Cover = as_written,
    ) -> None:
        """`precedence` lists the notes that lead among hits that are about as good. `cover` is for the reranker."""
        self.paths = paths
        self.embedder = embedder
        self.reranker = reranker
        self.settings = settings
        self.precedence = precedence
        self.is_memory = is_memory
        self.cover = cover

    def rank(self, catalog: Catalog, request: Request) -> Ranking:
        filters = request.filters
        is_only_a_filter = not request.question.text and (filters.tags or filters.day_range() or filters.documents)
        if is_only_a_filter:
            request = request._replace(question=request.question._replace(is_only_a_date=True))
        by_keywords = request._replace(mode="keyword")
        if request.for_passages and self.settings.abstain and is_small_talk(request.question.text):
            return Ranking([], 0.0, no_evidence(request.question), [])
        if request.mode == "keyword" or request.question.is_only_a_date or not catalog.has_entries():
            return self._rank(catalog, by_keywords)
        from indexer.models.threads import searching

        with searching():
            return self._rank(catalog, request)

    def _rank(self, catalog: Catalog, request: Request) -> Ranking:
        catalog = ReadOnce(catalog)
        stages = ModelStages(self.paths, self.embedder, self.reranker, request)
        wants_rerank = request.mode == "hybrid" and request.rerank and self.settings.weights.rerank > 0
        search = self._search(catalog, request, stages, will_rerank=wants_rerank)
        if request.mode == "vector":
            return self._ranking(search, stages, wants_rerank=wants_rerank)
        named = _named_notes(search)
        if not named:
            search = _respelled(search, stages.warnings)
            guesses = len(search.misspelt) + len(search.keywords.completed)
            guessed = guesses / max(len(search.request.question.stems), guesses, 1)
            return self._ranking(search, stages, wants_rerank=wants_rerank)._replace(guessed=guessed)
        from retrieval.candidates.names import put_first

        unaided = self._ranking(search, stages, wants_rerank=wants_rerank)
        return put_first(unaided, named, catalog, request, search.keywords)

    def _ranking(self, search: _Search, stages: ModelStages, *, wants_rerank: bool) -> Ranking:
        hits, evidence = self._scored_candidates(search)
        if search.request.question.is_only_a_date:
            return Ranking(hits, float(bool(hits)), evidence, stages.warnings, is_a_listing=True)
        if search.request.for_passages:
            return self._as_an_answer(search, hits, evidence, stages, wants_rerank=wants_rerank)
        if not hits:
            return Ranking(hits, 0.0, evidence, stages.warnings)
        hits, margins = self._refined(search, hits, evidence, stages, wants_rerank=wants_rerank)
        hits = ranking.apply_precedence(hits, self.precedence)
        hits = _in_force_first(search, hits, evidence)
        return Ranking(hits, confidence.of_the_subject(evidence, margins), evidence, stages.warnings)

    def _as_an_answer(
        self, search: _Search, hits: list[Hit], evidence: Evidence, stages: ModelStages, *, wants_rerank: bool
    ) -> Ranking:
        # A search for files has no use for these.
        from retrieval.corrections import put_corrections_first
        from retrieval.listings.tasks import Tasks
        from retrieval.query.unknown_terms import unknown_terms
        from retrieval.reply.unit_reader import UnitReader

        catalog = search.catalog
        request = search.request
        question = request.question
        tasks = Tasks(catalog, request.filters, request.is_visible)
        task_weight = self._weights(search).task
        if task_weight and question.asks_for_tasks:
            open_items = tasks.open_items(question.spans) if question.asks_only_for_tasks else []
            others = ranking.other_files(open_items + hits, self.is_memory)  # a guide's checklist is nobody's task
            open_items = [hit for hit in open_items if hit.document.id not in others]
            if open_items:
                return Ranking(open_items, 1.0, evidence, stages.warnings, is_a_listing=True)
            hits = tasks.favour_open(hits, task_weight)
        unknown = unknown_terms(question, search.reader)
        if not hits:
            return Ranking(hits, 0.0, evidence, stages.warnings, unknown_terms=unknown)

        hits, margins = self._refined(search, hits, evidence, stages, wants_rerank=wants_rerank)
        # A word may be spelt well and lie one letter from another, so a guess earns no confidence.
        likelihood = confidence.of_an_answer(evidence, margins, hits, [*unknown, *search.misspelt])
        if self.settings.second_look and search.vectors and not question.spans:
            hits = self._with_later_notes(search, hits, evidence)
        if self.settings.newer_first and not question.spans:
            hits = put_corrections_first(hits, evidence)
        hits = ranking.apply_precedence(hits, self.precedence)
        hits = _in_force_first(search, hits, evidence)
        unit_of = UnitReader(catalog, request.filters, evidence, tasks).of if self.settings.whole_units else alone
        return Ranking(hits, likelihood, evidence, stages.warnings, unit_of=unit_of, unknown_terms=unknown)

    def _refined(
        self, search: _Search, hits: list[Hit], evidence: Evidence, stages: ModelStages, *, wants_rerank: bool
    ) -> tuple[list[Hit], Margins]:
        """The stages that need a first ranking."""
        question = search.request.question
        hits = ranking.favour_same_days(hits, self._weights(search).same_days)
        best_logit = None
        if wants_rerank and (search.vectors or not question.meanings):
            hits, best_logit = self._reranked(search, hits, evidence, stages)
        if self.settings.newer_first and not question.spans:
            hits = ranking.put_newer_first(hits)
        return hits, self._margins(evidence, search.vectors, best_logit)

    def _weights(self, search: _Search) -> Weights:
        return self.settings.keyword_weights if search.vectors is None else self.settings.weights

    def _search(self, catalog: Catalog, request: Request, stages: ModelStages, *, will_rerank: bool) -> _Search:
        question = request.question
        reader = self._keyword_reader(catalog)
        keywords = KeywordSearch(reader, question, request.filters)
        vectors = None
        if request.mode != "keyword" and question.meanings:
            barred = keywords.excluded_documents
            vectors = stages.search_vectors(catalog, question, request.filters, barred, will_rerank=will_rerank)
            if vectors is None and not question.terms:
                request = request._replace(question=_as_keywords(question))
                keywords = KeywordSearch(reader, request.question, request.filters)
            elif vectors is not None and request.mode == "vector":
                keywords = KeywordSearch(reader, question._replace(terms={}), request.filters)
        return _Search(catalog, request, reader, keywords, vectors)

    def _keyword_reader(self, catalog: Catalog) -> LexicalReader:
        reader = LexicalReader(self.paths.lexical, catalog)
        if not reader.size and catalog.has_entries() and not catalog.dirty():
            raise DamagedIndexError(f"the keyword index {self.paths.lexical} is empty")
        return reader

    def _scored_candidates(self, search: _Search) -> tuple[list[Hit], Evidence]:
        catalog, request, _, keywords, vectors, _ = search
        weights = self._weights(search)
        depth = self.settings.candidates
        pool = search.new_pool(finds_status_lines=request.for_passages and self.settings.fold_repeats)
        pool.look(depth)
        further: set[int] = set()
        while True:
            evidence = pool.evidence()
            documents = catalog.documents_by_id({document_of(each.id) for each in evidence.candidates})
            hits = ranking.fuse(evidence, documents, weights)
            if request.question.is_only_a_date:
                from retrieval.listings.days import list_entries

                hits = list_entries(catalog, request.filters, hits, evidence, keywords.excluded_documents)
            hits = _visible(hits, request)
            if not request.question.is_only_a_date:
                hits = ranking.favour_memory(hits, self.is_memory, weights.memory)
                hits = routine.fold(hits, evidence)
                if request.for_passages and vectors is None:
                    hits = ranking.without_bystanders(hits, evidence)
            if request.for_passages:
                hits = [hit for hit in hits if not is_wrapping(hit.entry.text)]
            lacking_files = request.files - len({hit.document.id for hit in hits})
            if evidence.is_exhaustive or lacking_files <= 0:
                return hits, evidence
            known = [*documents, *map(document_of, further)]
            found = from_further_files(keywords, vectors, known, lacking_files, depth)
            if not found:
                return hits, evidence
            further |= found
            pool.add(found)

    def _with_later_notes(self, search: _Search, hits: list[Hit], first_look: Evidence) -> list[Hit]:
        from retrieval.later_notes import SecondLook

        look = SecondLook(hits, first_look.vector or {})
        pool = search.new_pool(finds_status_lines=True)
        pool.look_since(look.since, _SECOND_LOOK_DEPTH)
        evidence = pool.evidence(reach=0)
        chances = look.judge(evidence, search.reader.size)
        documents = search.catalog.documents_by_id(set(map(document_of, chances)))
        later = [Hit(each, evidence.before[each], documents[document_of(each)], 0.0, {}) for each in chances]
        others = ranking.other_files(later + hits, self.is_memory)
        later = [hit for hit in later if hit.document.id not in others and not is_wrapping(hit.entry.text)]
        return look.lift(_visible(later, search.request), chances)

    def _reranked(
        self, search: _Search, hits: list[Hit], evidence: Evidence, stages: ModelStages
    ) -> tuple[list[Hit], float | None]:
        """The hits, and the reranker's best logit. Without a reranker in time, the hits as they were and None."""
        from retrieval.rank import reranker as reranking

        reading = reranking.plan(hits, evidence, search.request, self.settings, partial(self.cover, search.catalog))
        read = reading.of_all
        # With a server, each further request would be one more wait.
        if search.request.for_passages and not self.reranker.spec.server:
            read = reading.until_convinced
        logits = stages.with_reranker(read)
        if not logits:
            return hits, None
        return reranking.blend(hits, logits, search.request, self.settings.weights.rerank), max(logits.values())

    def _margins(self, evidence: Evidence, vectors: "VectorSearch | None", best_logit: float | None) -> Margins:
        """A model's own scores count only where their scale is known, and cosines only if every entry has one."""
        best_cosine = None
        if vectors is not None and not vectors.missing:
            best_cosine = evidence.closest
        return Margins(self.embedder.margin(best_cosine), self.reranker.margin(best_logit))


def _in_force_first(search: _Search, hits: list[Hit], evidence: Evidence) -> list[Hit]:
    successors = Successors(search.catalog, search.request, search.reader, search.keywords)
    return put_behind(hits, evidence.vector or evidence.keyword, successors)


def _named_notes(search: _Search) -> list[Document]:
    notes: list[Document] = []
    for name in as_names(search.request.question):
        ids = search.reader.documents_named(name.file)
        if ids:
            from retrieval.candidates.names import notes_called

            notes += notes_called(name, search.catalog.documents_by_id(ids).values())
    return list(dict.fromkeys(notes))


def _respelled(search: _Search, warnings: list[str]) -> _Search:
    """With guesses in place of the words that no note holds. Adds the warning that says so."""
    catalog, request, reader, keywords, vectors, _ = search
    question = request.question
    if not request.respell or not keywords.absent or question.is_only_a_date:
        return search
    if request.for_passages and question.asks_only_for_tasks:
        return search
    from retrieval.query import spelling

    guesses = spelling.Speller(catalog, request, reader, keywords).respellings()
    if not guesses:
        return search
    warnings.append(spelling.notice(guesses))
    request = request._replace(question=spelling.respelled(question, guesses))
    keywords = KeywordSearch(reader, request.question, request.filters)
    return _Search(catalog, request, reader, keywords, vectors, tuple(guesses))


def _as_keywords(question: Question) -> Question:
    """For `vec:` lines where there are no vectors."""
    plain = read_question(" ".join(question.meanings)[:_MEANING_CHARS_AS_KEYWORDS], question.today)
    return question._replace(terms=plain.terms, stems=plain.stems)


def _visible(hits: list[Hit], request: Request) -> list[Hit]:
    if request.is_visible is None:
        return hits
    documents = {hit.document.id: hit.document for hit in hits}
    visible = {document_id for document_id, document in documents.items() if request.is_visible(document)}
    return [hit for hit in hits if hit.document.id in visible]
