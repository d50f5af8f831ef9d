"""What the engine answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from retrieval.candidates.evidence import Evidence
from retrieval.hits import Hit, Unit, alone
from retrieval.query.terms import GUESS_WEIGHT
from retrieval.rank.columns import Candidates
from retrieval.rank.confidence import Signals
from retrieval.rank.weights import Fitted

_SCORE_SPREAD = 5.0
"""A hit this far behind the best, in log-odds, scores 1/e of it."""
_HOPELESS_BEST_SCORE = 0.35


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
