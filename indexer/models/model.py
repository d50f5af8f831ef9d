"""A model as the rest of qmd sees it, whichever back end runs it. Imports nothing heavy."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from indexer.models.spec import ModelSpec
from indexer.monitor import Monitor

if TYPE_CHECKING:
    from concurrent.futures import Future


Runner = TypeVar("Runner")

_ANSWERING_SCORES = {"embed": 0.79, "rerank": 0.0}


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
        """How the model will run. None if it must be prepared first."""

    @abstractmethod
    def prepare(self, monitor: Monitor, *, refresh: bool = False) -> None:
        """Do what is needed only once, such as a download."""

    @abstractmethod
    def load(self) -> "Future[Runner]":
        """Start loading, and return at once. A model that is not prepared, or cannot load, gives a `QmdError`."""

    def mask(self, question: str) -> str:
        """The question as this model may read it."""
        return question

    def is_the_default(self) -> bool:
        """A back end may also know a default model by its answers, so ask only a model that has loaded."""
        return self.spec.names_the_default

    def answering_score(self) -> float | None:
        """The best cosine, or logit, above which a memory tends to hold the answer. Known for the default models."""
        return _ANSWERING_SCORES[self.spec.role] if self.is_the_default() else None

    def margin(self, best_score: float | None) -> float | None:
        """How far a score of this model lies above its `answering_score`. None where either is unknown."""
        if best_score is None or (answering_score := self.answering_score()) is None:
            return None
        return best_score - answering_score

    def damage(self) -> str | None:
        """What is wrong with a prepared model, or with its server. The check may take seconds."""
        return None
