"""Scoring candidates, and the stages that refine their order. Each stage takes hits and returns hits, best first."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from indexer.notes.entry import Entry, embedded_text
from indexer.notes.layers import place_in
from indexer.store.catalog import Document, document_of
from indexer.text.token_cost import count_tokens, fitting_length
from retrieval.candidates import Evidence
from retrieval.settings import Weights
from retrieval.signals import SIGNALS, is_question
from retrieval.similarity import entry_terms, is_duplicate, is_same_subject

if TYPE_CHECKING:
    from indexer.models.interface import Reranker

_ANCHORS = 5
_SAME_DAYS_SCALE = 3.0
_RERANK_TOKENS_EACH = 110
_RERANK_QUESTION_TOKENS = 96
_REPLY_CONTEXT_CHARS = 140
_RERANK_WITH_DATES = 0.35  # the reranker cannot reckon with dates
_CONFLICT_DEPTH = 8
_CONFLICT_GAP = 3.0
_PRECEDENCE_GAP = 1.5
_NARROW_LEAD = 0.05
_TIE_BREAK_SCALE = 1e6


class Hit(NamedTuple):
    id: int
    entry: Entry
    document: Document
    relevance: float
    """The sum of `parts`, as log-odds against the other hits."""
    parts: dict[str, float]

    def plus(self, name: str, amount: float) -> "Hit":
        return Hit(self.id, self.entry, self.document, self.relevance + amount, {**self.parts, name: amount})


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.relevance, hit.document.path, hit.document.collection, hit.id))


def fuse(evidence: Evidence, documents: Mapping[int, Document], weights: Weights) -> list[Hit]:
    weighted = {name: weight for name in SIGNALS if (weight := getattr(weights, name))}
    columns = [[weight * value for value in SIGNALS[name](evidence)] for name, weight in weighted.items()]
    return in_order(
        Hit(each.id, each.entry, documents[document_of(each.id)], sum(row), dict(zip(weighted, row, strict=True)))
        for each, *row in zip(evidence.candidates, *columns, strict=True)
    )


def favour_same_days(hits: list[Hit], weight: float) -> list[Hit]:
    """An event leaves traces for days around its strongest hit."""
    anchors = [(hit.entry.day, math.exp(hit.relevance - hits[0].relevance)) for hit in hits[:_ANCHORS]]
    total = sum(share for _, share in anchors)

    @cache
    def closeness(day: date | None) -> float:
        if day is None:  # no date is no evidence against it
            return max((closeness(anchor) for anchor, _ in anchors if anchor), default=0.0)
        return (
            sum(share * math.exp(-abs((day - other).days) / _SAME_DAYS_SCALE) for other, share in anchors if other)
            / total
        )

    return in_order(hit.plus("same_days", weight * closeness(hit.entry.day)) for hit in hits) if weight else hits


def _as_read_by_reranker(hit: Hit, before: Entry | None) -> str:
    """With its date, and with the question that it replies to."""
    entry = hit.entry
    if before and is_question(before.text):
        entry = entry._replace(text=f"{before.text[-_REPLY_CONTEXT_CHARS:]}\n{entry.text}")
    return f"{entry.day or ''} {embedded_text(entry)}".strip()


def rerank(
    hits: list[Hit], evidence: Evidence, weight: float, depth: int, most_of_a_file: int, reranker: "Reranker"
) -> tuple[list[Hit], float]:
    """Blend the reranker's view of the first hits in. Also returns its best logit."""
    question = evidence.question.text[: fitting_length(evidence.question.text, _RERANK_QUESTION_TOKENS)]
    passages: dict[int, str] = {}
    taken: Counter[int] = Counter()
    allowance = depth * _RERANK_TOKENS_EACH
    for hit in hits:
        if allowance <= 0 or len(passages) == depth:
            break
        taken[hit.document.id] += 1
        if taken[hit.document.id] <= most_of_a_file:
            passages[hit.id] = _as_read_by_reranker(hit, evidence.before.get(hit.id - 1))
            allowance -= count_tokens(question) + count_tokens(passages[hit.id])
    logits = dict(zip(passages, reranker.score(question, list(passages.values())).tolist(), strict=True))
    # The hits left unread are taken to be like the weaker of those read.
    usual = sorted(logits.values())[len(logits) // 3]
    weight *= _RERANK_WITH_DATES if evidence.question.spans else 1.0
    blended = (hit.plus("rerank", weight * (logits[hit.id] - usual)) if hit.id in logits else hit for hit in hits)
    return in_order(blended), max(logits.values())


def put_newer_first(hits: list[Hit]) -> list[Hit]:
    """Of two close hits that speak of one thing in much the same words, the newer holds."""
    top = hits[:_CONFLICT_DEPTH]
    dated = [(place, hit.entry.day, hit.entry.time or "") for place, hit in enumerate(top) if hit.entry.day]
    if len({day for _, day, _ in dated}) < 2:
        return hits
    terms = {place: entry_terms(top[place].entry) for place, _, _ in dated}
    dated.sort(key=lambda item: item[1:])
    for order, (place, day, _) in enumerate(dated):
        newer = hits[place]
        outranking = [
            top[older].relevance
            for older, older_day, _ in dated[:order]
            if older_day < day and _is_superseded(top[older], newer, terms[older], terms[place])
        ]
        if outranking:
            top[place] = newer.plus("newer", max(outranking) - newer.relevance + 0.05)
    return in_order(top) + hits[_CONFLICT_DEPTH:]


def _is_superseded(older: Hit, newer: Hit, older_terms: list[str], newer_terms: list[str]) -> bool:
    lead = older.relevance - newer.relevance
    if lead >= 0 and is_duplicate(older_terms, newer_terms):
        return True
    # The older one stands if it holds words of the question that the newer lacks.
    matches_as_well = newer.parts.get("coverage", 0.0) >= 0.85 * older.parts.get("coverage", 0.0)
    return matches_as_well and 0 <= lead < _CONFLICT_GAP and is_same_subject(older_terms, newer_terms)


def apply_precedence(hits: list[Hit], precedence: Sequence[str]) -> list[Hit]:
    """Among hits about as good as the best, those of the listed notes lead, in the list's order."""
    top = []
    for hit in hits[:_CONFLICT_DEPTH]:
        behind_best = hits[0].relevance - hit.relevance
        steps_up = len(precedence) - place_in(precedence, hit.document.path)
        if steps_up and behind_best < _PRECEDENCE_GAP:
            own_order = hit.relevance / _TIE_BREAK_SCALE
            hit = hit.plus("precedence", behind_best + _NARROW_LEAD * steps_up + own_order)
        top.append(hit)
    return in_order(top) + hits[_CONFLICT_DEPTH:]
