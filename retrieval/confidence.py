"""Whether the memory answers a question at all. docs/retrieval.md says how the constants were set."""

import math

from retrieval.candidates import Evidence

_WHOLE_MATCH = 0.55


def confidence(evidence: Evidence, rerank_logit: float | None, *, knows_cosines: bool) -> float:
    """A plain cosine's scale belongs to its model, so it counts only where `knows_cosines`."""
    words = min(evidence.match / 0.5, 1.0)
    meaning = evidence.closest - 0.79 if knows_cosines else None
    if rerank_logit is not None:
        odds = rerank_logit + (3.5 * words + 60 * meaning if meaning is not None else 6 * words + 2.5)
    elif meaning is not None:
        odds = 2 * words + 70 * meaning - 1.2
    else:  # on keywords alone, or with an unknown model, nothing can be ruled out
        odds = 8 * words - 1.5 if evidence.vector is None else 2 * words
    likelihood = 1 / (1 + math.exp(-max(odds, -30)))
    # An entry that holds the very words is wanted, whatever the models make of an identifier.
    return max(likelihood, 0.7) if evidence.match >= _WHOLE_MATCH else likelihood
