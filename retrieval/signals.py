"""The signals of relevance. Each gives every candidate a value of about 0 to 1, which `Weights` then scales."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date
from functools import cache

from indexer.text.analysis import analyse
from indexer.text.token_cost import count_tokens
from retrieval.candidates import Evidence
from retrieval.timeexpr import Span

Signal = Callable[[Evidence], list[float]]

_NEARNESS = ((0, 1.0), (-1, 0.9), (-2, 0.7), (1, 0.7), (2, 0.6), (-3, 0.5), (3, 0.4))
_VECTOR_SCALE = 8.0
_DAYS_BEFORE, _DAYS_AFTER = 3.0, 5.0
_UNDATED = 0.35
_RECENCY_HALF_LIFE = 180
FUSION_K = 60
_LABEL = re.compile(r"([^:：\n]{1,30})[:：]")


def keyword(evidence: Evidence) -> list[float]:
    """The entry's own BM25."""
    trust = evidence.trust
    return [trust * evidence.keyword.get(each.id, 0.0) for each in evidence.candidates]


def _scaled(values: list[float], top: float) -> list[float]:
    scale = top / (max(values, default=0.0) or 1.0)
    return [value * scale for value in values]


def coverage(evidence: Evidence) -> list[float]:
    """How much of the question the entry and its neighbours hold between them."""
    values, masks = [term.value for term in evidence.terms], evidence.masks

    @cache
    def worth(mask: int) -> float:
        return values[mask.bit_length() - 1] + worth(mask ^ 1 << mask.bit_length() - 1) if mask else 0.0

    def covered(entry_id: int) -> float:
        seen, total = 0, 0.0
        for step, nearness in _NEARNESS:
            if new := masks.get(entry_id + step, 0) & ~seen:
                seen, total = seen | new, total + nearness * worth(new)
        return total

    return _scaled([covered(each.id) for each in evidence.candidates], evidence.trust)


def _of_neighbours(evidence: Evidence, scores: Mapping[int, float], scale: float) -> list[float]:
    get = {entry_id: score for entry_id, score in scores.items() if score > 0}.get
    ids = (each.id for each in evidence.candidates)
    return [scale * (get(at - 2, 0.0) + get(at - 1, 0.0) + get(at + 1, 0.0) + get(at + 2, 0.0)) / 4 for at in ids]


def keyword_neighbours(evidence: Evidence) -> list[float]:
    return _of_neighbours(evidence, evidence.keyword, evidence.trust)


def is_question(text: str) -> bool:
    return text.rstrip(" \"'”」)）*").endswith(("?", "？"))


def reply(evidence: Evidence) -> list[float]:
    """The entry follows a matching question, so it holds the answer rather than the words."""
    trust = evidence.trust
    return [
        trust * evidence.keyword.get(each.id - 1, 0.0)
        if (before := evidence.before.get(each.id - 1)) and is_question(before.text)
        else 0.0
        for each in evidence.candidates
    ]


def label(evidence: Evidence) -> list[float]:
    """The question names what the entry opens with, before a colon: its speaker, sender or field."""
    terms = {term for term in evidence.question.terms if len(term) > 1}

    @cache
    def is_named(text: str) -> bool:
        return any(not terms.isdisjoint(group) for group in analyse(text))

    labels = (_LABEL.match(each.entry.text) for each in evidence.candidates)
    return [evidence.trust if match and is_named(match[1]) else 0.0 for match in labels]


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
    distance = max((span.first - day).days / _DAYS_BEFORE, (day - span.last).days / _DAYS_AFTER, 0.0)
    return math.exp(-distance) * (1.0 if span.days < 100 else 0.4)


def date_match(evidence: Evidence) -> list[float]:
    """Closeness to a date that the question names."""
    spans = evidence.question.spans

    @cache
    def value(day: date | None) -> float:
        return max((_closeness(day, span) if day else _UNDATED for span in spans), default=0.0)

    return [value(each.entry.day) for each in evidence.candidates]


def substance(evidence: Evidence) -> list[float]:
    """Longer entries say more, and questions say less."""
    return [
        math.log(min(count_tokens(each.entry.text), 60) + 4) - 4 - is_question(each.entry.text)
        for each in evidence.candidates
    ]


def entities(evidence: Evidence) -> list[float]:
    """The question names one of the entry's `entities:[…]`."""

    def value(text: str) -> float:
        listed = re.search(r"entities: ?\[([^\]]*)", text) if "entities:" in text else None
        names = [analyse(name).sequence for name in listed[1].split(",")] if listed else []
        return float(any(name and all(term in evidence.question.terms for term in name) for name in names))

    return [value(each.entry.text) for each in evidence.candidates]


def importance(evidence: Evidence) -> list[float]:
    """The entry's `importance:N`, where 5 is ordinary."""

    def value(text: str) -> float:
        stated = re.search(r"importance: ?(\d\d?)", text) if "importance:" in text else None
        return (min(int(stated[1]), 10) - 5) / 5 if stated else 0.0

    return [value(each.entry.text) for each in evidence.candidates]


def recency(evidence: Evidence) -> list[float]:
    """Undated notes are standing knowledge, and do not age."""
    today = evidence.question.today
    ages = ((today - each.entry.day).days if each.entry.day else 0 for each in evidence.candidates)
    return [
        _RECENCY_HALF_LIFE / (_RECENCY_HALF_LIFE + age) if age >= 0 else 1 + min(-age, 36_500) / 1e6 for age in ages
    ]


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
    "reply": reply,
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
}
"""`same_days` and `rerank` need a first ranking, so they are stages in `ranking.py`."""
