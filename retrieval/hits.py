"""Scoring candidates, and the stages that refine their order. Each stage takes hits and returns hits, best first."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from indexer.notes.entry import Entry
from indexer.notes.layers import place_in
from indexer.store.catalog import Document, document_of
from retrieval.candidates.pool import Evidence
from retrieval.rank.features import SIGNALS
from retrieval.settings import Weights
from retrieval.similarity import entry_terms, is_duplicate, is_same_subject

_ANCHORS = 5
_SAME_DAYS_SCALE = 3.0
_CONFLICT_DEPTH = 8
_CONFLICT_GAP = 3.0
_NEARLY_AS_COVERED = 0.85
_PRECEDENCE_GAP = 1.5
NARROW_LEAD = 0.05
_TIE_BREAK_SCALE = 1e6


class Hit(NamedTuple):
    id: int
    entry: Entry
    document: Document
    relevance: float
    """The sum of `parts`, as log-odds against the other hits."""
    parts: dict[str, float]
    repeats: int = 0
    """For a status line that stands for others, how often one like it was written."""

    def plus(self, name: str, amount: float) -> "Hit":
        parts = self.parts.copy()
        parts[name] = parts.get(name, 0.0) + amount
        return Hit(self.id, self.entry, self.document, self.relevance + amount, parts, self.repeats)


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.relevance, hit.document.path, hit.document.collection, hit.id))


def fuse(evidence: Evidence, documents: Mapping[int, Document], weights: Weights) -> list[Hit]:
    """Each candidate as a hit, whose relevance is the weighted sum of its signals."""
    parts: list[dict[str, float]] = [{} for _ in evidence.candidates]
    for name, signal in SIGNALS.items():
        weight = getattr(weights, name)
        if weight:
            for own, value in zip(parts, signal(evidence), strict=True):
                own[name] = weight * value
    return in_order(
        Hit(each.id, each.entry, documents[document_of(each.id)], sum(own.values()), own)
        for each, own in zip(evidence.candidates, parts, strict=True)
    )


def other_files(hits: list[Hit], is_memory: Callable[[Document], bool]) -> set[int]:
    """The hits' documents that are not memory, in those collections that hold one."""
    documents = {hit.document.id: hit.document for hit in hits}.values()
    memory = {document.id for document in documents if is_memory(document)}
    workspaces = {document.collection for document in documents if document.id in memory}
    return {document.id for document in documents if document.collection in workspaces} - memory


def favour_memory(hits: list[Hit], is_memory: Callable[[Document], bool], weight: float) -> list[Hit]:
    others = other_files(hits, is_memory)
    if not weight or not others:
        return hits
    return in_order(hit.plus("memory", -weight) if hit.document.id in others else hit for hit in hits)


def without_bystanders(hits: list[Hit], evidence: Evidence) -> list[Hit]:
    """Where only keywords judge: less the entries whose whole section holds no match, and only stands beside one."""
    matching = {(hit.document.id, hit.entry.headings) for hit in hits if hit.id in evidence.keyword}
    return [hit for hit in hits if (hit.document.id, hit.entry.headings) in matching]


def favour_same_days(hits: list[Hit], weight: float) -> list[Hit]:
    """An event leaves traces for days around its strongest hit."""
    if not weight:
        return hits
    anchors = [(hit.entry.day, math.exp(hit.relevance - hits[0].relevance)) for hit in hits[:_ANCHORS]]
    total = sum(share for _, share in anchors)
    dated = [(day, share) for day, share in anchors if day]

    @cache
    def closeness(day: date | None) -> float:
        if day is None:  # no date is no evidence against it
            return max((closeness(anchor) for anchor, _ in dated), default=0.0)
        near = sum(share * math.exp(-abs((day - anchor).days) / _SAME_DAYS_SCALE) for anchor, share in dated)
        return near / total

    return in_order(hit.plus("same_days", weight * closeness(hit.entry.day)) for hit in hits)


def put_newer_first(hits: list[Hit]) -> list[Hit]:
    """Of two close hits that speak of one thing in much the same words, the newer holds."""
    top = {hit.id: hit for hit in hits[:_CONFLICT_DEPTH]}
    dated = [hit for hit in top.values() if hit.entry.day]
    if len({hit.entry.day for hit in dated}) < 2:
        return hits
    # Oldest first, so that a hit also passes one that has itself just been lifted.
    dated.sort(key=lambda hit: (hit.entry.day, hit.entry.time or ""))
    for place, newer in enumerate(dated):
        older = [top[hit.id] for hit in dated[:place] if hit.entry.day != newer.entry.day]
        to_pass = [hit.relevance for hit in older if _is_superseded(hit, newer)]
        if to_pass:
            top[newer.id] = newer.plus("newer", max(to_pass) - newer.relevance + NARROW_LEAD)
    return in_order(top.values()) + hits[_CONFLICT_DEPTH:]


def _is_superseded(older: Hit, newer: Hit) -> bool:
    advantage = older.relevance - newer.relevance
    if advantage < 0:
        return False
    older_terms = entry_terms(older.entry)
    newer_terms = entry_terms(newer.entry)
    if is_duplicate(older_terms, newer_terms):
        return True
    # The older one stands if it holds words of the question that the newer lacks.
    matches_as_well = newer.parts.get("coverage", 0.0) >= _NEARLY_AS_COVERED * older.parts.get("coverage", 0.0)
    return matches_as_well and advantage < _CONFLICT_GAP and is_same_subject(older_terms, newer_terms)


def apply_precedence(hits: list[Hit], precedence: Sequence[str]) -> list[Hit]:
    """Among hits about as good as the best, those of the listed notes lead, in the list's order."""
    top = []
    for hit in hits[:_CONFLICT_DEPTH]:
        behind_best = hits[0].relevance - hit.relevance
        steps_up = len(precedence) - place_in(precedence, hit.document.path)
        if steps_up and behind_best < _PRECEDENCE_GAP:
            own_order = hit.relevance / _TIE_BREAK_SCALE
            hit = hit.plus("precedence", behind_best + NARROW_LEAD * steps_up + own_order)
        top.append(hit)
    return in_order(top) + hits[_CONFLICT_DEPTH:]
