"""The back end for a model that a server runs. Imports nothing heavy."""

import sys
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from indexer.errors import QmdError
from indexer.models.model import Model, Readiness
from indexer.models.server.session import Session
from indexer.models.spec import ModelSpec, Role, Server
from indexer.monitor import Monitor

if TYPE_CHECKING:
    from concurrent.futures import Future

    from indexer.models.server.runners import ServerEmbedder, ServerReranker

_HTTP_MODULE = "indexer.models.server.http"
_RERANK_PATHS = ("/rerank", "/reranks")
"""The second is DashScope's."""


class ServerModel(Model[Any]):
    def __init__(self, role: Role, server: Server, environ: Mapping[str, str], session: Session) -> None:
        self.spec = ModelSpec(role, server.model, server)
        self._server = server
        self._environ = environ
        self._session = session

    @property
    def location(self) -> str:
        return self._server.url

    def readiness(self) -> Readiness:
        return Readiness(f"server {self.location}", "secrets are masked before text is sent")

    def prepare(self, monitor: Monitor, *, refresh: bool = False) -> None:
        """Nothing needs fetching. But a search never prepares, so this command can wait for a busy server."""
        self._session.is_patient = True

    def load(self) -> "Future[Any]":
        """The first import of the HTTP client runs in the background, so that a deadline can leave it behind."""
        from concurrent.futures import Future

        from indexer.models.threads import in_background

        if _HTTP_MODULE not in sys.modules:
            return in_background(self._checked_runner)
        loaded: Future[Any] = Future()
        loaded.set_result(self._checked_runner())
        return loaded

    def _checked_runner(self) -> "ServerEmbedder | ServerReranker":
        """`embed` may be about to replace vectors, so it first sees that the server answers. A search does not."""
        from indexer.models.server.runners import ServerEmbedder

        runner = self._runner
        if self._session.is_patient and isinstance(runner, ServerEmbedder) and not runner.dimensions:
            runner.sample_vector()
        return runner

    def mask(self, question: str) -> str:
        return self._session.mask(question)

    def damage(self) -> str | None:
        try:
            self._runner.check()
        except QmdError as error:
            return str(error)
        return None

    @cached_property
    def _runner(self) -> "ServerEmbedder | ServerReranker":
        from indexer.models.server.endpoint import Endpoint
        from indexer.models.server.runners import ServerEmbedder, ServerReranker
        from indexer.models.server.sample import Sample

        if self.spec.role == "rerank":
            return ServerReranker(Endpoint(self._server, _RERANK_PATHS, self._environ, self._session))
        endpoint = Endpoint(self._server, ("/embeddings",), self._environ, self._session)
        return ServerEmbedder(endpoint, Sample(self._session.table_of(self.spec.id), endpoint.url))
