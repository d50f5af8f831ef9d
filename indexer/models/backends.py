"""Choosing a back end for each of the two models. Imports nothing heavy."""

from typing import TYPE_CHECKING, Any, NamedTuple

from indexer.models.local.model import LocalModel
from indexer.models.model import Model
from indexer.models.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Host, ModelSpec, Role, Server

if TYPE_CHECKING:
    from indexer.models.interface import Embedder, Reranker
    from indexer.models.server.session import Session


class Models(NamedTuple):
    """The two models that the user has chosen."""

    host: Host
    embed_source: str | Server = DEFAULT_EMBEDDER
    rerank_source: str | Server = DEFAULT_RERANKER
    session: "Session | None" = None
    """A server cannot be used without one."""

    @property
    def embedder(self) -> "Model[Embedder]":
        return self._model("embed", self.embed_source)

    @property
    def reranker(self) -> "Model[Reranker]":
        return self._model("rerank", self.rerank_source)

    @property
    def both(self) -> tuple[Model[Any], Model[Any]]:
        return self.embedder, self.reranker

    def _model(self, role: Role, source: str | Server) -> Model[Any]:
        """The one place that chooses a back end."""
        if isinstance(source, str):
            return LocalModel(ModelSpec(role, source), self.host)
        from indexer.models.server.model import ServerModel

        assert self.session
        return ServerModel(role, source, self.host.environ, self.session)
