"""Reciprocal rank fusion. Its weight is 0: it serves as a baseline in `qmd eval`."""

import math

from retrieval.rank.columns import Candidates, Column, feature, mean
from retrieval.rank.features import FUSION_K, list_ranks


@feature
def rank_fusion(candidates: Candidates) -> Column:
    evidence = candidates.evidence
    lists = list(map(list_ranks, [*(match.scores for match in evidence.matches), *evidence.similarities]))
    return mean([[FUSION_K / (FUSION_K + ranks.get(each, math.inf)) for each in candidates.ids] for ranks in lists])
