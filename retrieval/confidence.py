"""Whether the memory answers a question at all. docs/retrieval.md says how the constants were set."""

import math
from typing import Literal, NamedTuple

from retrieval.candidates import Evidence

Level = Literal["high", "medium", "low"]

HOPELESS = 0.06
"""Below this, nothing is returned."""
DOUBTFUL = 0.6
"""Below this, the budget shrinks."""
_LOW = 0.45
_HIGH = 0.85


class _Fit(NamedTuple):
    """The log-odds of an answer are the reranker's margin, if there is one, plus this weighted sum."""

    words: float
    cosine: float = 0.0
    base: float = 0.0


_BOTH_MODELS = _Fit(words=3.5, cosine=60)
_RERANKER_ALONE = _Fit(words=6, base=2.5)
_EMBEDDER_ALONE = _Fit(words=2, cosine=70, base=-1.2)
# With these two, nothing can be ruled out.
_UNKNOWN_EMBEDDER = _Fit(words=2)
_KEYWORDS_ALONE = _Fit(words=8, base=-1.5)

_LOWEST_ODDS = -30
_FULL_CREDIT_MATCH = 0.5
_WHOLE_MATCH = 0.55
_WHOLE_MATCH_CONFIDENCE = 0.7


def confidence(evidence: Evidence, cosine_margin: float | None, logit_margin: float | None) -> float:
    """From 0 to 1. A margin is how far a model's best score lies above its `ModelSpec.answering_score`."""
    fit = _fit_for(evidence, cosine_margin, logit_margin)
    words = min(evidence.match / _FULL_CREDIT_MATCH, 1.0)
    odds = fit.words * words + fit.cosine * (cosine_margin or 0.0) + fit.base + (logit_margin or 0.0)
    likelihood = 1 / (1 + math.exp(-max(odds, _LOWEST_ODDS)))
    if evidence.match >= _WHOLE_MATCH:
        # An entry that holds the very words is wanted, whatever the models make of an identifier.
        return max(likelihood, _WHOLE_MATCH_CONFIDENCE)
    return likelihood


def level_of(likelihood: float) -> Level:
    if likelihood < _LOW:
        return "low"
    return "medium" if likelihood < _HIGH else "high"


def _fit_for(evidence: Evidence, cosine_margin: float | None, logit_margin: float | None) -> _Fit:
    if cosine_margin is not None and logit_margin is not None:
        return _BOTH_MODELS
    if logit_margin is not None:
        return _RERANKER_ALONE
    if cosine_margin is not None:
        return _EMBEDDER_ALONE
    if evidence.vector is not None:
        return _UNKNOWN_EMBEDDER
    return _KEYWORDS_ALONE
