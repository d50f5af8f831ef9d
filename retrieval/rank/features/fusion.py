"""Reciprocal rank fusion. Its weight is 0: it serves as a baseline in `qmd eval`."""

import math

from retrieval.rank.columns import Candidates, Column, feature, mean

FUSION_K = 60


def list_ranks(scores: dict[int, float]) -> dict[int, int]:
    return {entry_id: rank for rank, entry_id in enumerate(sorted(scores, key=scores.__getitem__, reverse=True), 1)}


@feature
def rank_fusion(candidates: Candidates) -> Column:
    evidence = candidates.evidence
    lists = list(map(list_ranks, [*(match.scores for match in evidence.matches), *evidence.similarities]))
    return mean([[FUSION_K / (FUSION_K + ranks.get(each, math.inf)) for each in candidates.ids] for ranks in lists])
