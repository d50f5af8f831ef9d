"""The linear model: an entry's relevance is the weighted sum of its features, as log-odds against the others."""

import math
import os
from collections.abc import Iterable, Mapping
from importlib import import_module

from indexer.store.catalog import document_of
from retrieval.hits import Hit, in_order
from retrieval.rank import features
from retrieval.rank.columns import FEATURES, Candidates, Column, scaled
from retrieval.rank.feedback import FEEDBACK_FEATURES, Feedback
from retrieval.rank.weights import Sets, Weights

# Importing a file registers its features. `pkgutil` would do this too, but is slow to import.
for _file in sorted(os.listdir(features.__path__[0])):
    if _file.endswith(".py") and _file[0].isalpha():
        import_module(f"{features.__name__}.{_file.removesuffix('.py')}")


def feature_names() -> list[str]:
    return [*FEATURES, *FEEDBACK_FEATURES]


def weights_for(sets: Sets, *, has_vectors: bool, is_reranked: bool) -> Weights:
    """Chooses the fitted set for a search's sources. None is fitted for `lex:` lines that are reranked."""
    if has_vectors:
        return sets["reranker" if is_reranked else "vectors"]
    if not is_reranked:
        return sets["keywords"]
    of_the_reranker = {name: weight for name, weight in sets["reranker"].items() if name not in sets["vectors"]}
    return {**sets["keywords"], **of_the_reranker}


def weighted(weights: Weights, candidates: Candidates, feedback: Feedback | None = None) -> dict[str, Column]:
    """Returns each feature's part in each candidate's relevance. A feature without a weight is not computed."""
    parts = {name: candidates[each] for name, each in FEATURES.items() if weights.get(name)}
    if feedback:
        parts |= {name: each(feedback) for name, each in FEEDBACK_FEATURES.items() if weights.get(name)}
    return {name: scaled(parts[name], weight) for name, weight in weights.items() if any(parts.get(name, ()))}


def totals(parts: Mapping[str, Column], candidates: Candidates) -> Column:
    return list(map(sum, zip(candidates.zeros, *parts.values(), strict=True)))


def softmax(relevances: Iterable[float]) -> Column:
    relevances = list(relevances)
    best = max(relevances, default=0.0)
    odds = [math.exp(relevance - best) for relevance in relevances]
    return scaled(odds, 1 / (sum(odds) or 1.0))


def as_hits(parts: Mapping[str, Column], candidates: Candidates) -> list[Hit]:
    evidence = candidates.evidence
    hits = []
    for each, *row in zip(evidence.candidates, *parts.values(), strict=True):
        repeats = 0 if evidence.question.spans else evidence.repeats.get(each.shape, 0)
        document = evidence.documents[document_of(each.id)]
        hits.append(Hit(each.id, each.entry, document, sum(row), dict(zip(parts, row, strict=True)), repeats))
    return in_order(hits)
