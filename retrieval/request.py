"""What the engine is asked, and what it answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from indexer.store.catalog import Document, Filters
from retrieval.candidates.evidence import Evidence
from retrieval.hits import Hit
from retrieval.query.question import Question
from retrieval.query.terms import GUESS_WEIGHT
from retrieval.rank.columns import Candidates
from retrieval.rank.confidence import Signals
from retrieval.rank.weights import Fitted
from retrieval.reply.units import Unit, alone

Mode = Literal["keyword", "vector", "hybrid"]

_SCORE_SPREAD = 5.0
"""A hit this far behind the best, in log-odds, scores 1/e of it."""
_HOPELESS_BEST_SCORE = 0.35


class Request(NamedTuple):
    question: Question
    filters: Filters = Filters()
    mode: Mode = "hybrid"
    rerank: bool = True
    files: int = 0
    """The search goes on until this many files are among the hits."""
    stop_at: float | None = None
    """The deadline, on the monotonic clock. A model that is not ready by then is left out, with a warning."""
    is_visible: Callable[[Document], bool] = bool
    is_secret: Callable[[Document, str], bool] = lambda _document, _word: False
    """Tells whether a lower-case word is part of a secret in a note."""
    for_passages: bool = False
    """True if the hits will be read as an answer. A list of files must keep the hits that repeat another."""
    respell: bool = True
    """True if a long word that no note holds may be respelt."""

    @property
    def reranks(self) -> bool:
        """The reranker cannot reckon with dates. Where a question names one, it is not worth an agent's wait."""
        return self.rerank and self.mode == "hybrid" and not (self.for_passages and self.question.spans)


class Ranking(NamedTuple):
    hits: list[Hit]
    confidence: float
    """The probability that the memory answers the question at all."""
    candidates: Candidates
    warnings: list[str]
    fitted: Fitted
    is_a_listing: bool = False
    """True if the hits list a period or the open tasks, and none is much better than another."""
    guessed: float = 0.0
    """The share of the question's words that no note holds, and for which another word was searched."""
    signals: Signals | None = None
    """The values from which the confidence was estimated."""
    chances: Mapping[int, float] = {}
    """Each hit's probability of being the answer. A search for files leaves it empty."""
    unit_of: Callable[[Hit], Unit] = alone
    """Finds the entries that go with a hit. It may read from the catalog, which must still be open."""
    unknown_terms: Sequence[str] = ()

    @property
    def evidence(self) -> Evidence:
        return self.candidates.evidence

    @property
    def trust_in_guesses(self) -> float:
        return 1 - (1 - GUESS_WEIGHT) * self.guessed

    def score(self, behind_best: float) -> float:
        """Returns the score of a hit this far from the best. It lies in 0..1, and is comparable between questions."""
        best_score = _HOPELESS_BEST_SCORE + (1 - _HOPELESS_BEST_SCORE) * self.confidence
        return best_score * self.trust_in_guesses * math.exp(-abs(behind_best) / _SCORE_SPREAD)
