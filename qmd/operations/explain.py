"""`--explain`: each feature's part in a score."""

from typing import Any

from retrieval.hits import Hit
from retrieval.rank.features.fusion import FUSION_K, list_ranks
from retrieval.rank.ranking import Ranking


def signal_parts(hit: Hit) -> dict[str, float]:
    return {name: round(part, 3) for name, part in hit.parts.items() if round(part, 3)}


def explanation(hit: Hit, ranking: Ranking, rank: int, score: float) -> dict[str, Any]:
    """`signals` add up to `relevance`. The other keys are those that scripts for tobi/qmd read."""
    evidence = ranking.evidence
    lists = [("fts", "lex", match.scores) for match in evidence.matches]
    lists += [("vec", "vec", scores) for scores in evidence.similarities]
    contributions: list[dict[str, Any]] = []
    for number, (source, kind, scores) in enumerate(lists):
        if hit.id not in scores:
            continue
        place = list_ranks(scores)[hit.id]
        contributions.append(
            {
                "listIndex": number,
                "source": source,
                "queryType": kind,
                "query": evidence.question.text,
                "rank": place,
                "weight": 1,
                "backendScore": round(scores[hit.id], 3),
                "rrfContribution": 1 / (FUSION_K + place),
            }
        )
    fused = sum(each["rrfContribution"] for each in contributions)
    totals = {"weight": 1, "baseScore": fused, "topRankBonus": 0, "totalScore": fused}
    return {
        "signals": signal_parts(hit),
        "relevance": round(hit.relevance, 3),
        "confidence": round(ranking.confidence, 3),
        "ftsScores": [each["backendScore"] for each in contributions if each["source"] == "fts"],
        "vectorScores": [each["backendScore"] for each in contributions if each["source"] == "vec"],
        "rrf": {"rank": rank, "positionScore": 1 / rank, **totals, "contributions": contributions},
        "rerankScore": round(sum((part for name, part in hit.parts.items() if "rerank" in name), 0.0), 3),
        "blendedScore": round(score, 3),
    }
