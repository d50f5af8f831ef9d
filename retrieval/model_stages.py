"""The stages that need a model. One that cannot run, or not in time, is left out with a warning."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, TypeVar

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.spec import Models
from indexer.store.catalog import Catalog, Filters
from indexer.store.paths import IndexPaths

if TYPE_CHECKING:
    from concurrent.futures import Future

    from indexer.models.interface import Reranker
    from retrieval.dense import VectorSearch

Result = TypeVar("Result")

EXPIRED = -math.inf
"""A `stop_at` under which models are not even asked to load."""
_TOO_LATE = "the deadline came before the models were ready"
_RERANK_SECONDS = 0.3


class ModelStages:
    """For one question."""

    def __init__(self, paths: IndexPaths, models: Models, stop_at: float | None) -> None:
        self._paths, self._models, self._stop_at = paths, models, stop_at
        self.warnings: list[str] = []

    def _check_time(self) -> None:
        if self._stop_at == EXPIRED:
            raise QmdError(_TOO_LATE)

    def _wait(self, future: "Future[Result]", reserve: float = 0.0) -> Result:
        try:
            return future.result(None if self._stop_at is None else max(self._stop_at - reserve - time.monotonic(), 0))
        except TimeoutError:
            raise QmdError(_TOO_LATE) from None

    def search_vectors(
        self, catalog: Catalog, meanings: Sequence[str], filters: Filters, barred: Collection[int], *, will_rerank: bool
    ) -> "VectorSearch | None":
        models, space = self._models, self._models.embed.id
        try:
            if not self._paths.vector_table(space).exists():
                raise DamagedIndexError(f"there are no vectors for {models.embed.source} yet")
            self._check_time()
            from indexer.models import loader

            embedder = loader.embedder(models)
            if will_rerank and models.manifest(models.rerank):
                loader.reranker(models)  # so that it loads meanwhile
            from retrieval import dense

            snapshot = self._wait(loader.in_background(lambda: dense.snapshot(self._paths.vectors, space)))
            if not snapshot.count:
                raise DamagedIndexError("there are no vectors yet")
            search = dense.VectorSearch(
                snapshot, catalog, dense.embed_question(self._wait(embedder), meanings), filters, barred
            )
        except QmdError as error:
            remedy = "; run `qmd embed`" if isinstance(error, DamagedIndexError) else ""
            self.warnings.append(f"this answer is from keywords alone: {error}{remedy}")
            return None
        if search.missing:
            self.warnings.append(
                f"{search.missing} entries have no vector yet and are found by keywords alone; run `qmd embed`"
            )
        return search

    def with_reranker(self, work: "Callable[[Reranker], Result]") -> Result | None:
        from indexer.models import loader

        try:
            self._check_time()
            reranker = self._wait(loader.reranker(self._models), _RERANK_SECONDS)
            return work(reranker) if self._stop_at is None else self._wait(loader.in_background(lambda: work(reranker)))
        except QmdError as error:
            self.warnings.append(f"this answer is not reranked: {error}")
            return None
