"""The engine. A request passes through `STAGES`, the list at the end of this file, and comes out as a ranking.

A module that only some searches need is imported in its stage, since imports are most of a cold keyword search.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from indexer.models.model import Model
from indexer.store.catalog import Catalog, Document
from indexer.store.lexical import LexicalReader
from indexer.store.masking import EntryMasker, as_written
from indexer.store.paths import IndexPaths
from retrieval.candidates.keywords import KeywordSearch
from retrieval.candidates.names import named_notes
from retrieval.candidates.pool import Pool, other_files
from retrieval.hits import Hit
from retrieval.models import ModelCalls
from retrieval.query.masking import masked
from retrieval.query.question import Question, as_keywords
from retrieval.query.request import Request
from retrieval.rank import confidence, model, priors
from retrieval.rank.columns import Candidates, Column
from retrieval.rank.feedback import Feedback
from retrieval.rank.ranking import Ranking
from retrieval.rank.weights import FITTED, TUNED, Sets, Weights
from retrieval.settings import Settings

if TYPE_CHECKING:
    from indexer.models.interface import Embedder, Reranker
    from retrieval.candidates.vectors import VectorSearch


Stage = Callable[["Search"], None]


class Engine(NamedTuple):
    paths: IndexPaths
    embedder: "Model[Embedder]"
    reranker: "Model[Reranker]"
    settings: Settings
    precedence: tuple[str, ...]
    """The notes that lead among hits that are about as good."""
    is_memory: Callable[[Document], bool] = bool
    mask: EntryMasker = as_written
    """Gives what the reranker may read of an entry."""

    def rank(self, catalog: Catalog, request: Request) -> Ranking:
        search = Search(self, catalog, request)
        search.run()
        return search.ranking


class Search:
    """One request on its way through the stages. Each stage fills in some of it."""

    keywords: list[KeywordSearch]
    """A search for each wording."""
    candidates: Candidates
    first_chances: Column
    feedback: Feedback
    ranking: Ranking

    def __init__(self, engine: Engine, catalog: Catalog, request: Request) -> None:
        self.engine = engine
        self.catalog = catalog
        self.request = request
        self.fitted = FITTED
        self.models = ModelCalls(engine.paths, engine.embedder, engine.reranker, request.stop_at)
        self.reader = LexicalReader(engine.paths.lexical, catalog)
        self.vectors: list[VectorSearch] = []
        self.named: list[Document] = []
        self.guessed = 0.0
        self.listing: list[Hit] | None = None
        self.logits: dict[int, float] = {}

    def run(self, first: Stage | None = None, last: Stage | None = None) -> None:
        """Runs all stages, or those from `first` to `last`. The fit repeats the later ones with other weights."""
        stages = STAGES[STAGES.index(first or STAGES[0]) : STAGES.index(last or STAGES[-1]) + 1]
        ahead_of_embedding = nullcontext
        if self.request.mode != "keyword":
            from indexer.models.threads import searching as ahead_of_embedding  # type: ignore[assignment]
        with ahead_of_embedding():
            for stage in stages:
                stage(self)

    def search_for(self, question: Question) -> None:
        self.request = self.request._replace(question=question)
        self.keywords = [KeywordSearch(self.reader, question, each, self.request.filters) for each in question.wordings]

    def weights(self, sets: Sets) -> Weights:
        """Returns the fitted weights for this search, with the priors and then the user's own on top."""
        settings = self.engine.settings
        fitted = model.weights_for(sets, has_vectors=bool(self.vectors), is_reranked=bool(self.logits))
        return {**fitted, **self.fitted.priors, **(settings.weights if self.vectors else settings.keyword_weights)}


def read_query(search: Search) -> None:
    """Filters without a question ask for a listing, which needs no model."""
    question, filters = search.request.question, search.request.filters
    if not question.text and (filters.tags or filters.day_range() or filters.documents):
        question = question._replace(is_only_a_date=True)
    if question.is_only_a_date or not search.catalog.has_entries():
        search.request = search.request._replace(mode="keyword")
    if search.request.mode != "keyword":
        question = masked(question, search.engine.embedder.mask, search.engine.reranker.mask)
    search.search_for(question)


def embed_query(search: Search) -> None:
    """A vector search drops its keywords once it has vectors. Without vectors, `vec:` lines become keywords."""
    request = search.request
    question = request.question
    if request.mode == "keyword" or not question.meanings:
        return
    search.vectors = search.models.search_vectors(search.catalog, request, search.keywords[0].excluded_documents)
    if search.vectors and request.mode == "vector":
        wordings = tuple(wording._replace(terms={}, stems=()) for wording in question.wordings)
        search.search_for(question._replace(wordings=wordings))
    elif not search.vectors and not question.terms:
        search.search_for(as_keywords(question))


def find_names(search: Search) -> None:
    if search.request.mode != "vector":
        search.named = named_notes(search.request.question, search.catalog, search.reader)


def respell(search: Search) -> None:
    """Guesses take the place of the question's words that no note holds."""
    request = search.request
    question = request.question
    keywords = search.keywords[0]
    if search.named or question.is_only_a_date or request.mode == "vector":
        return
    guesses: dict[str, str] = {}
    if request.respell and keywords.absent and not (request.for_passages and question.asks_only_for_tasks):
        from retrieval.query import spelling

        speller = spelling.Speller(request, search.catalog, search.reader, partial(keywords.holding, search.catalog))
        if guesses := speller.respellings(keywords.absent):
            search.models.warnings.append(spelling.notice(guesses))
            search.search_for(spelling.respelled(question, guesses))
    count = len(guesses) + len(keywords.completed)
    search.guessed = count / max(len(question.wordings[0].stems), count, 1)


def gather_candidates(search: Search) -> None:
    wordings = search.request.question.wordings
    keywords = [each for each, wording in zip(search.keywords, wordings, strict=True) if wording.terms]
    pool = Pool(search.catalog, search.request, keywords or search.keywords[:1], search.vectors)
    pool.gather(search.engine.settings.candidates)
    search.candidates = Candidates(pool.evidence(search.engine.is_memory, search.reader.size))


def list_instead(search: Search) -> None:
    """A question that is only a date, or only asks for the open tasks, is not ranked."""
    catalog, request, evidence = search.catalog, search.request, search.candidates.evidence
    if request.question.is_only_a_date:
        from retrieval.listings.days import list_entries

        search.listing = list_entries(catalog, request, evidence, search.keywords[0].excluded_documents)
    elif request.for_passages and request.question.asks_only_for_tasks:
        from retrieval.listings.tasks import Tasks

        items = Tasks(catalog, request.filters, request.is_visible).open_items(request.question.spans)
        # A guide's checklist is nobody's task.
        guides = other_files({*evidence.documents.values(), *(hit.document for hit in items)}, search.engine.is_memory)
        search.listing = [hit for hit in items if hit.document.id not in guides] or None


def rank_first(search: Search) -> None:
    """The first ranking chooses the leaders, and what the reranker reads."""
    search.logits = {}
    parts = model.weighted(search.weights(search.fitted.first), search.candidates)
    search.first_chances = model.softmax(model.totals(parts, search.candidates))


def rerank(search: Search) -> None:
    request = search.request
    engine = search.engine
    has_its_vectors = search.vectors or not request.question.meanings
    if request.reranks and has_its_vectors and search.first_chances and search.listing is None:
        from retrieval.rank.reranker import passages_to_read

        depth = engine.settings.file_rerank_depth if request.files else engine.settings.rerank_depth
        mask = partial(engine.mask, search.catalog)
        question, texts = passages_to_read(search.candidates, search.first_chances, request, depth, mask)
        search.logits = search.models.rerank(question, texts)


def take_feedback(search: Search) -> None:
    cosines = search.vectors[0].cosines_between if search.vectors else None
    search.feedback = Feedback(
        search.candidates, search.first_chances, search.logits, cosines, for_files=not search.request.for_passages
    )


def rank_finally(search: Search) -> None:
    hits = search.listing
    if hits is None:
        parts = model.weighted(search.weights(search.fitted.final), search.candidates, search.feedback)
        hits = model.as_hits(parts, search.candidates)
    search.ranking = Ranking(
        hits,
        confidence=float(bool(hits)),
        candidates=search.candidates,
        warnings=search.models.warnings,
        fitted=search.fitted,
        is_a_listing=search.listing is not None,
        guessed=search.guessed,
    )


def gather_signals(search: Search) -> None:
    ranking = search.ranking
    if ranking.is_a_listing or not ranking.hits:
        return
    has_every_vector = search.vectors and not search.vectors[0].missing
    cosine = search.engine.embedder.margin(ranking.evidence.closest if has_every_vector else None)
    logit = search.engine.reranker.margin(max(search.logits.values(), default=None))
    search.ranking = ranking._replace(signals=confidence.signals(search.candidates, ranking.hits, cosine, logit))


def estimate_confidence(search: Search) -> None:
    if seen := search.ranking.signals:
        answered = confidence.likelihood(search.fitted.answered[seen.sources], seen.values)
        least = TUNED.doubtful if seen.holds_every_word else 0.0  # no suite asks in a keyword or two
        search.ranking = search.ranking._replace(confidence=max(answered, least))


def apply_priors(search: Search) -> None:
    ranking = search.ranking
    if ranking.is_a_listing:
        return
    hits = priors.files_judged_whole(ranking.hits) if search.request.files else ranking.hits
    hits = priors.holds_first(priors.corrections_first(hits, search.candidates), search.engine.precedence)
    if any(hit.entry.retired for hit in hits):
        from retrieval.rank.retired import Successors, put_behind

        evidence = ranking.evidence
        successors = Successors(search.catalog, search.request, search.reader, search.keywords[0])
        hits = put_behind(hits, evidence.mean_similarity or evidence.matches[0].scores, successors)
    search.ranking = ranking._replace(hits=hits)


def put_named_notes_first(search: Search) -> None:
    if search.named:
        from retrieval.rank.named import put_first

        search.ranking = put_first(search.ranking, search.named, search.catalog, search.request, search.keywords[0])


def prepare_reply(search: Search) -> None:
    """Adds what `reply/` needs and a search for files does not: chances, units and unknown terms."""
    ranking, request = search.ranking, search.request
    if not request.for_passages or ranking.is_a_listing:
        return
    from retrieval.listings.tasks import Tasks
    from retrieval.query.unknown_terms import unknown_terms
    from retrieval.reply.units import UnitReader

    tasks = Tasks(search.catalog, request.filters, request.is_visible)
    hits = tasks.with_ticks(ranking.hits) if request.question.asks_for_tasks else ranking.hits
    chances = dict(zip((hit.id for hit in hits), model.softmax(hit.relevance for hit in hits), strict=True))
    ranking = ranking._replace(hits=hits, chances=chances)
    if search.engine.settings.whole_units:
        ranking = ranking._replace(unit_of=UnitReader(search.catalog, request.filters, ranking.evidence, tasks).of)
    if not hits or "name" not in hits[0].parts:
        ranking = ranking._replace(unknown_terms=unknown_terms(request.question, search.reader))
    search.ranking = ranking


STAGES: list[Stage] = [
    read_query,
    embed_query,
    find_names,
    respell,
    gather_candidates,
    list_instead,
    rank_first,
    rerank,
    take_feedback,
    rank_finally,
    gather_signals,
    estimate_confidence,
    apply_priors,
    put_named_notes_first,
    prepare_reply,
]
