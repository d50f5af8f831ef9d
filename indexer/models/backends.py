"""A model as the rest of qmd sees it, and the back ends that provide one. Imports nothing heavy."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from indexer.models.spec import ANSWERING_SCORES, DEFAULT_EMBEDDER, DEFAULT_RERANKER, Host, ModelSpec, Role, Server
from indexer.monitor import Monitor

if TYPE_CHECKING:
    from concurrent.futures import Future

    from indexer.models.interface import Embedder, Reranker
    from indexer.models.server.session import Session

Runner = TypeVar("Runner")


class Readiness(NamedTuple):
    runtime: str
    detail: str


class Model(ABC, Generic[Runner]):
    """An embedder or a reranker that may not be loaded yet. Making one costs nothing."""

    spec: ModelSpec

    @property
    @abstractmethod
    def location(self) -> str: ...

    @abstractmethod
    def readiness(self) -> Readiness | None:
        """How it will run. None if it must be prepared first."""

    @abstractmethod
    def prepare(self, monitor: Monitor, *, refresh: bool = False) -> None:
        """Do what is needed only once, such as a download."""

    @abstractmethod
    def load(self) -> "Future[Runner]":
        """Returns at once, and never prepares. A model that cannot load gives a `QmdError`."""

    def mask(self, question: str) -> str:
        """What this model may read of a question."""
        return question

    def answering_score(self) -> float | None:
        """The best cosine, or logit, above which a memory tends to hold the answer. None if it was never measured.

        Ask only a model that has loaded: one that goes by another name is known by its answers.
        """
        return self.spec.answering_score

    def margin(self, best_score: float | None) -> float | None:
        """How far a score of this model lies above its `answering_score`. None where either is unknown."""
        if best_score is None:
            return None
        answering_score = self.answering_score()
        if answering_score is None:
            return None
        return best_score - answering_score

    def damage(self) -> str | None:
        """What is wrong with a model that was prepared, or with its server. It may take seconds."""
        return None


class LocalModel(Model[Any]):
    """Runs in this process, from the folder in which it was prepared."""

    def __init__(self, spec: ModelSpec, host: Host) -> None:
        self.spec = spec
        self._host = host

    @property
    def location(self) -> str:
        return str(self._host.home(self.spec))

    def readiness(self) -> Readiness | None:
        manifest = self._host.manifest(self.spec)
        if manifest is None:
            return None
        detail = manifest.get("reason") or f"agreement with sentence-transformers {manifest['agreement']}"
        return Readiness(manifest["runtime"], detail)

    def prepare(self, monitor: Monitor, *, refresh: bool = False) -> None:
        from indexer.models.local.prepare import prepare

        prepare(self._host, self.spec, monitor, refresh=refresh)

    def load(self) -> "Future[Any]":
        from indexer.models.local.loader import load

        return load(self._host, self.spec)

    def answering_score(self) -> float | None:
        from indexer.models.probe import answers_as_the_default

        role = self.spec.role
        if not self.spec.names_the_default and answers_as_the_default(role, self.load().result()):
            return ANSWERING_SCORES[role]
        return self.spec.answering_score

    def damage(self) -> str | None:
        from indexer.models.local.health import find_damage

        return find_damage(self._host, self.spec)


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
