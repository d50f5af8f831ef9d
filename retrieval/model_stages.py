"""The vector search and the reranking. If a model cannot run, or not in time, its stage is left out with a warning."""

import time
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.backends import Model
from indexer.monitor import EXPIRED, Coded, WarningCode
from indexer.store.catalog import Catalog, Filters
from indexer.store.paths import IndexPaths
from indexer.store.skipped_texts import skipped_keys
from retrieval.query.question import Question
from retrieval.request import Request

if TYPE_CHECKING:
    from concurrent.futures import Future

    from indexer.models.interface import Embedder, Reranker
    from retrieval.candidates.vectors import VectorSearch

Result = TypeVar("Result")

_RERANK_SECONDS = 0.3


class _TooLateError(QmdError):
    def __init__(self) -> None:
        super().__init__("the deadline came before the models were ready")


def _code_for(error: Exception) -> WarningCode:
    if isinstance(error, _TooLateError):
        return "deadline"
    if isinstance(error, DamagedIndexError):
        return "vectors_missing"
    return "model_unavailable"


class ModelStages:
    """For one question."""

    def __init__(
        self, paths: IndexPaths, embedder: "Model[Embedder]", reranker: "Model[Reranker]", request: Request
    ) -> None:
        self._paths = paths
        self._embedder = embedder
        self._reranker = reranker
        self._stop_at = request.stop_at
        self._catch_up_vectors = request.catch_up_vectors
        self.warnings: list[str] = []

    def search_vectors(
        self, catalog: Catalog, question: Question, filters: Filters, barred: Collection[int], *, will_rerank: bool
    ) -> "VectorSearch | None":
        try:
            search = self._search_vectors(catalog, question, filters, barred, will_rerank)
        except QmdError as error:
            self._warn("this answer is from keywords alone", error)
            return None
        if search.missing:
            message = f"{search.missing} entries have no vector yet and are found by keywords alone; run `qmd embed`"
            self.warnings.append(Coded(message, "vectors_missing"))
        return search

    def _search_vectors(
        self, catalog: Catalog, question: Question, filters: Filters, barred: Collection[int], will_rerank: bool
    ) -> "VectorSearch":
        space = self._embedder.spec.id
        if not self._paths.vector_table(space).exists():
            raise DamagedIndexError(f"there are no vectors for {self._embedder.spec.source} yet")
        self._check_time()
        # The models load while the vectors are read.
        loading = self._embedder.load()
        if will_rerank and self._reranker.readiness():
            self._reranker.load()
        from indexer.models.threads import in_background
        from indexer.store.snapshots import snapshot
        from retrieval.candidates import vectors as dense

        embedding = self._beside_catching_up(lambda: dense.embed_question(loading.result(), question.meanings))
        vectors = self._wait(in_background(lambda: snapshot(self._paths.vectors, space)))
        if not vectors.count:
            raise DamagedIndexError("there are no vectors yet")
        vector = self._wait(embedding)
        on_failure = partial(self._warn, "this answer is partly from keywords alone")
        return dense.VectorSearch(vectors, catalog, vector, filters, barred, on_failure, skipped_keys(catalog, space))

    def _beside_catching_up(self, work: Callable[[], Result]) -> "Future[Result]":
        """A server gets one request at a time, so that one which is down is not asked again."""
        from indexer.models.threads import in_background

        if self._embedder.spec.server:
            self._catch_up_vectors()
            return in_background(work)
        working = in_background(work)
        self._catch_up_vectors()
        return working

    def _warn(self, consequence: str, error: QmdError) -> None:
        remedy = "; run `qmd embed`" if isinstance(error, DamagedIndexError) else ""
        self.warnings.append(Coded(f"{consequence}: {error}{remedy}", _code_for(error)))

    def with_reranker(self, work: "Callable[[Reranker], Result]") -> Result | None:
        from indexer.models.threads import in_background

        try:
            self._check_time()
            reranker = self._wait(self._reranker.load(), reserve=_RERANK_SECONDS)
            if self._stop_at is None:
                return work(reranker)
            return self._wait(in_background(lambda: work(reranker)))
        except QmdError as error:
            self.warnings.append(Coded(f"this answer is not reranked: {error}", _code_for(error)))
            return None

    def _check_time(self) -> None:
        if self._stop_at == EXPIRED:
            raise _TooLateError

    def _wait(self, future: "Future[Result]", reserve: float = 0.0) -> Result:
        """`reserve` is the time that the work after it needs."""
        if self._stop_at is None:
            return future.result()
        try:
            return future.result(max(self._stop_at - reserve - time.monotonic(), 0))
        except TimeoutError:
            raise _TooLateError from None
