"""Whether the memory answers a question at all."""

from retrieval.candidates import Evidence


def confidence(evidence: Evidence, rerank_logit: float | None) -> float:
    return 1.0
