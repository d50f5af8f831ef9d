"""Calls the embedder and the reranker. A model that cannot run, or not in time, is left out with a warning."""

import time
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.model import Model
from indexer.monitor import EXPIRED, Coded, WarningCode
from indexer.store.catalog import Catalog
from indexer.store.paths import IndexPaths
from indexer.store.vector_records import skipped_keys
from retrieval.query.request import Request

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


class ModelCalls:
    """The calls of one search, and the warnings that they gave."""

    def __init__(
        self, paths: IndexPaths, embedder: "Model[Embedder]", reranker: "Model[Reranker]", stop_at: float | None
    ) -> None:
        self._paths = paths
        self._embedder = embedder
        self._reranker = reranker
        self._stop_at = stop_at
        self.warnings: list[str] = []

    def search_vectors(self, catalog: Catalog, request: Request, barred: Collection[int]) -> "list[VectorSearch]":
        """Returns a search for each wording that is embedded, or none if the vectors cannot be used."""
        try:
            searches = self._search_vectors(catalog, request, barred)
        except QmdError as error:
            self._warn("this answer is from keywords alone", error)
            return []
        if missing := searches[0].missing:
            message = f"{missing} entries have no vector yet and are found by keywords alone; run `qmd embed`"
            self.warnings.append(Coded(message, "vectors_missing"))
        return searches

    def _search_vectors(self, catalog: Catalog, request: Request, barred: Collection[int]) -> "list[VectorSearch]":
        space = self._embedder.spec.id
        if not self._paths.vector_table(space).exists():
            raise DamagedIndexError(f"there are no vectors for {self._embedder.spec.source} yet")
        self._check_time()
        # The models load while the vectors are read.
        loading = self._embedder.load()
        if request.reranks and self._reranker.readiness():
            self._reranker.load()
        from indexer.models.threads import in_background
        from indexer.store.snapshots import snapshot
        from retrieval.candidates.vectors import VectorSearch

        embedding = in_background(lambda: list(map(loading.result().embed_query, request.question.meanings)))
        vectors = self._wait(in_background(lambda: snapshot(self._paths.vectors, space)))
        if not vectors.count:
            raise DamagedIndexError("there are no vectors yet")
        on_failure = partial(self._warn, "this answer is partly from keywords alone")
        scope = (request.filters, barred, on_failure, skipped_keys(catalog, space))
        return [VectorSearch(vectors, catalog, vector, *scope) for vector in self._wait(embedding)]

    def _warn(self, consequence: str, error: QmdError) -> None:
        remedy = "; run `qmd embed`" if isinstance(error, DamagedIndexError) else ""
        self.warnings.append(Coded(f"{consequence}: {error}{remedy}", _code_for(error)))

    def rerank(self, question: str, texts: dict[int, str]) -> dict[int, float]:
        """Returns the reranker's logit for each entry's text, or nothing if the reranker cannot be used."""
        from indexer.models.threads import in_background

        try:
            self._check_time()
            reranker = self._wait(self._reranker.load(), reserve=_RERANK_SECONDS)
            score = partial(reranker.score, question, list(texts.values()))
            logits = score() if self._stop_at is None else self._wait(in_background(score))
        except QmdError as error:
            self.warnings.append(Coded(f"this answer is not reranked: {error}", _code_for(error)))
            return {}
        return dict(zip(texts, logits.tolist(), strict=True))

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
