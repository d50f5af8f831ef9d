"""Logistic models of whether the memory answers a question, and whether a reply holds all of the answer."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from indexer.notes.entry import is_in_cjk
from indexer.text.token_cost import count_tokens, is_mostly_cjk
from retrieval.hits import Hit
from retrieval.rank.columns import Candidates, excess_length, idf_share, is_question
from retrieval.rank.features.speech import advice
from retrieval.rank.model import softmax
from retrieval.rank.weights import TUNED, Weights

Level = Literal["high", "medium", "low"]

_HITS_READ = 3
_LEAST_CHANCE = 0.01
_LARGEST_ODDS = 30


class Signals(NamedTuple):
    """What a search has seen. A model's own scores count only where their scale is known."""

    sources: str
    """The name of the set of weights that fits these values."""
    values: dict[str, float]

    @property
    def holds_every_word(self) -> bool:
        return math.isclose(self.values["coverage"], 1)


def signals(candidates: Candidates, hits: list[Hit], cosine: float | None, logit: float | None) -> Signals:
    """`cosine` and `logit` say how far each model's best score lies above its `answering_score`."""
    evidence = candidates.evidence
    text = evidence.question.text
    matches = evidence.matches
    best = hits[:_HITS_READ]
    held = [max(idf_share(match)(match.terms_of(hit.id)) for hit in best) * match.known for match in matches]
    values = {
        "keyword": max((min(match.strength, 1.0) for match in matches), default=0.0),
        "coverage": max(held, default=0.0),
        "known_terms": matches[0].known if matches else 0.0,
        "question_length": math.log1p(count_tokens(text)),
        "long_question": excess_length(text),
        "question_mark": float(is_question(text)),
        "also": float(evidence.question.has_also),
        "advice": _chance_of_advice(candidates, hits),
    }
    if not evidence.similarities:
        return Signals("keywords", values)
    values["other_language"] = float(is_in_cjk(hits[0].entry) != is_mostly_cjk(text))
    if cosine is None:
        best_similarity = max(evidence.mean_similarity.values(), default=0.0)
        return Signals(
            "other_models", values | {"similarity": best_similarity, "entries": math.log1p(evidence.entry_count)}
        )
    values["cosine"] = cosine
    return Signals("vectors", values) if logit is None else Signals("reranker", values | {"logit": logit})


def _chance_of_advice(candidates: Candidates, hits: list[Hit]) -> float:
    """A model can give general advice again, so it need not be reminded of any."""
    if not candidates.evidence.turns:
        return 0.0
    is_advice = dict(zip(candidates.ids, candidates[advice], strict=True))
    chances = softmax(hit.relevance for hit in hits)
    return sum(chance * is_advice.get(hit.id, 0.0) for hit, chance in zip(hits, chances, strict=True))


def likelihood(weights: Weights, values: Mapping[str, float]) -> float:
    odds = weights["base"] + sum(weight * values[name] for name, weight in weights.items() if name != "base")
    return 1 / (1 + math.exp(min(-odds, _LARGEST_ODDS)))


def for_a_search(values: Mapping[str, float]) -> dict[str, float]:
    """A few keywords are as good a search as a whole question, though a prompt of that form is mostly none."""
    return {name: value for name, value in values.items() if name not in ("question_mark", "question_length")}


def reply_signals(confidence: float, chances: Mapping[int, float], shown: float, story: float) -> dict[str, float]:
    """`shown` is the sum of the chances of the entries in the reply."""
    return {
        "answered": math.log(max(confidence, _LEAST_CHANCE) / max(1 - confidence, _LEAST_CHANCE)),
        "left_out": math.log(max(1 - shown, 0.0) + _LEAST_CHANCE),
        "entropy": -sum(chance * math.log(chance) for chance in chances.values() if chance),
        "story": story,
    }


def is_doubtful(confidence: float) -> bool:
    return confidence < TUNED.doubtful


def level_of(confidence: float, complete: float, *, with_also: bool) -> Level:
    """A caller who gave other wordings has little left to try, and so is told `high` only on better odds."""
    if is_doubtful(confidence):
        return "low"
    return "high" if complete >= (TUNED.sure_with_also if with_also else TUNED.sure) else "medium"
