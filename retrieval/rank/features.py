"""The signals of relevance. Each gives every candidate a value of about 0 to 1, which `Weights` then scales."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date
from functools import cache, lru_cache

from indexer.notes.entry import is_in_cjk
from indexer.text.analysis import analyse
from indexer.text.token_cost import count_tokens, is_mostly_cjk
from retrieval.candidates.pool import Evidence
from retrieval.query.timeexpr import Span

Signal = Callable[[Evidence], list[float]]

_NEARNESS = ((0, 1.0), (-1, 0.9), (-2, 0.7), (1, 0.7), (2, 0.6), (-3, 0.5), (3, 0.4))
"""How much a term counts where it stands this many entries away, most first."""
_NEIGHBOURS = (-2, -1, 1, 2)
_VECTOR_SCALE = 8.0
_DAYS_BEFORE = 3.0
_DAYS_AFTER = 5.0
_UNDATED = 0.35
_VAGUE_SPAN_DAYS = 100
_VAGUE_SPAN_WEIGHT = 0.4
_SUBSTANTIAL_TOKENS = 60
_SMOOTHING_TOKENS = 4
_USUAL_LOG_LENGTH = 4
_ORDINARY_IMPORTANCE = 5
_HIGHEST_IMPORTANCE = 10
_RECENCY_HALF_LIFE = 180
_MOST_DAYS_AHEAD = 36_500
_DAYS_AHEAD_SCALE = 1e6
FUSION_K = 60
_LABEL = re.compile(r"([^:：\n]{1,30})[:：]")


def keyword(evidence: Evidence) -> list[float]:
    """The entry's own BM25."""
    trust = evidence.trust
    return [trust * evidence.keyword.get(each.id, 0.0) for each in evidence.candidates]


def _scaled(values: list[float], top: float) -> list[float]:
    scale = top / (max(values, default=0.0) or 1.0)
    return [value * scale for value in values]


def worth_of(evidence: Evidence) -> Callable[[int], float]:
    """What the terms of a mask are worth together."""
    values = [term.value for term in evidence.terms]

    @cache
    def worth(mask: int) -> float:
        return sum(value for bit, value in enumerate(values) if mask & (1 << bit))

    return worth


def heading_share(evidence: Evidence) -> Callable[[int], float]:
    """For an entry's id, how much of the question its headings and parent items hold."""
    worth = worth_of(evidence)
    whole = evidence.worth_of_all_terms
    trust = evidence.trust
    return lambda entry_id: trust * worth(evidence.heading_masks.get(entry_id, 0)) / whole


def heading(evidence: Evidence) -> list[float]:
    share = heading_share(evidence)
    return [share(each.id) for each in evidence.candidates]


def other_language(evidence: Evidence) -> list[float]:
    """Keywords cannot vouch for an entry in another language, so its likeness in meaning counts again."""
    asked_in_cjk = is_mostly_cjk(evidence.question.text)
    trust = evidence.trust
    values = []
    for each, likeness in zip(evidence.candidates, vector(evidence), strict=True):
        beyond_keywords = likeness - evidence.keyword.get(each.id, 0.0)
        counts = beyond_keywords > 0 and is_in_cjk(each.entry) != asked_in_cjk
        values.append(trust * beyond_keywords if counts else 0.0)
    return values


def coverage(evidence: Evidence) -> list[float]:
    """How much of the question the entry, its headings and its neighbours hold between them."""
    worth = worth_of(evidence)
    masks = evidence.masks

    def covered(entry_id: int) -> float:
        seen = evidence.heading_masks.get(entry_id, 0)
        total = worth(seen)
        for step, nearness in _NEARNESS:
            new = masks.get(entry_id + step, 0) & ~seen
            if new:
                seen |= new
                total += nearness * worth(new)
        return total

    return _scaled([covered(each.id) for each in evidence.candidates], evidence.trust)


def _of_neighbours(evidence: Evidence, scores: Mapping[int, float], scale: float) -> list[float]:
    """The mean score of the entries around each candidate."""
    positive = {entry_id: score for entry_id, score in scores.items() if score > 0}
    means = []
    for each in evidence.candidates:
        total = 0.0
        for step in _NEIGHBOURS:
            total += positive.get(each.id + step, 0.0)
        means.append(scale * total / len(_NEIGHBOURS))
    return means


def keyword_neighbours(evidence: Evidence) -> list[float]:
    return _of_neighbours(evidence, evidence.keyword, evidence.trust)


def is_question(text: str) -> bool:
    return text.rstrip(" \"'”」)）*").endswith(("?", "？"))


@lru_cache(maxsize=4096)
def _terms_of_a_label(text: str) -> tuple[str, ...]:
    terms = analyse(text)
    return tuple(term for term in terms.sequence + terms.compounds if len(term) > 1)


def label(evidence: Evidence) -> list[float]:
    """The question names what the entry opens with, before a colon: its speaker, sender or field."""
    terms = {term for term in evidence.question.terms if len(term) > 1}
    trust = evidence.trust
    labels = (_LABEL.match(each.entry.text) for each in evidence.candidates)
    return [trust if match and not terms.isdisjoint(_terms_of_a_label(match[1])) else 0.0 for match in labels]


def vector(evidence: Evidence) -> list[float]:
    """Likeness in meaning. An entry that has no vector yet is credited as its keywords suggest."""
    scores = evidence.vector or {}
    best = max(scores.values(), default=0.0)
    return [
        scores.get(each.id, best * evidence.keyword.get(each.id, 0.0)) / _VECTOR_SCALE for each in evidence.candidates
    ]


def vector_alone(evidence: Evidence) -> list[float]:
    """The same again, as far as the keywords know nothing."""
    doubt = 1 - evidence.trust
    return [doubt * value for value in vector(evidence)]


def vector_neighbours(evidence: Evidence) -> list[float]:
    return _of_neighbours(evidence, evidence.vector or {}, 1 / _VECTOR_SCALE)


def _closeness(day: date, span: Span) -> float:
    """People write about a thing for days after it, and plan it for a few before."""
    too_early = (span.first - day).days / _DAYS_BEFORE
    too_late = (day - span.last).days / _DAYS_AFTER
    closeness = math.exp(-max(too_early, too_late, 0.0))
    if span.days >= _VAGUE_SPAN_DAYS:
        return closeness * _VAGUE_SPAN_WEIGHT
    return closeness


def date_match(evidence: Evidence) -> list[float]:
    """Closeness to a date that the question names."""
    spans = evidence.question.spans

    @cache
    def value(day: date | None) -> float:
        if not spans:
            return 0.0
        if day is None:
            return _UNDATED
        return max(_closeness(day, span) for span in spans)

    return [value(each.entry.day) for each in evidence.candidates]


def substance(evidence: Evidence) -> list[float]:
    """Longer entries say more, and questions say less."""

    def value(text: str) -> float:
        tokens = min(count_tokens(text), _SUBSTANTIAL_TOKENS)
        length = math.log(tokens + _SMOOTHING_TOKENS) - _USUAL_LOG_LENGTH
        return length - 1 if is_question(text) else length

    return [value(each.entry.text) for each in evidence.candidates]


def entities(evidence: Evidence) -> list[float]:
    """The question names one of the entry's `entities:[…]`."""

    def value(text: str) -> float:
        listed = "entities:" in text and re.search(r"entities: ?\[([^\]]*)", text)
        if not listed:
            return 0.0
        names = [analyse(name).sequence for name in listed[1].split(",")]
        return float(any(name and all(term in evidence.question.terms for term in name) for name in names))

    return [value(each.entry.text) for each in evidence.candidates]


def importance(evidence: Evidence) -> list[float]:
    """The entry's `importance:N`, where 5 is ordinary."""

    def value(text: str) -> float:
        stated = "importance:" in text and re.search(r"importance: ?(\d\d?)", text)
        if not stated:
            return 0.0
        above_ordinary = min(int(stated[1]), _HIGHEST_IMPORTANCE) - _ORDINARY_IMPORTANCE
        return above_ordinary / _ORDINARY_IMPORTANCE

    return [value(each.entry.text) for each in evidence.candidates]


def recency(evidence: Evidence) -> list[float]:
    """Undated notes are standing knowledge, and do not age."""
    today = evidence.question.today

    def value(day: date) -> float:
        age = (today - day).days
        if age < 0:  # the later of two days to come is still the newer
            return 1 + min(-age, _MOST_DAYS_AHEAD) / _DAYS_AHEAD_SCALE
        return _RECENCY_HALF_LIFE / (_RECENCY_HALF_LIFE + age)

    return [value(each.entry.day or today) for each in evidence.candidates]


def list_ranks(scores: Mapping[int, float]) -> dict[int, int]:
    return {entry_id: rank for rank, entry_id in enumerate(sorted(scores, key=scores.__getitem__, reverse=True), 1)}


def rank_fusion(evidence: Evidence) -> list[float]:
    """Reciprocal rank fusion, for comparison."""
    lists = [list_ranks(evidence.keyword), list_ranks(evidence.vector or {})]
    return [
        sum(FUSION_K / (FUSION_K + ranks[each.id]) for ranks in lists if each.id in ranks) / 2
        for each in evidence.candidates
    ]


SIGNALS: dict[str, Signal] = {
    "keyword": keyword,
    "coverage": coverage,
    "keyword_neighbours": keyword_neighbours,
    "label": label,
    "vector": vector,
    "vector_alone": vector_alone,
    "vector_neighbours": vector_neighbours,
    "date": date_match,
    "substance": substance,
    "entities": entities,
    "importance": importance,
    "recency": recency,
    "rank_fusion": rank_fusion,
    "heading": heading,
    "other_language": other_language,
}
"""`same_days` and `rerank` need a first ranking, so they are stages in `ranking.py`."""
