"""The features. Every file here is loaded, and each decorated function gives a candidate a value of about 0 to 1."""

FUSION_K = 60


def list_ranks(scores: dict[int, float]) -> dict[int, int]:
    return {entry_id: rank for rank, entry_id in enumerate(sorted(scores, key=scores.__getitem__, reverse=True), 1)}
