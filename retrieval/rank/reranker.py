"""Letting the reranker read the first hits, and blending its view into their order."""

import math
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from indexer.notes.entry import Entry, embedded_text
from indexer.notes.omissions import shown_text
from indexer.text.token_cost import count_tokens, fitting_length
from retrieval.candidates.pool import Evidence
from retrieval.hits import Hit, in_order
from retrieval.rank.features import is_question
from retrieval.request import Request
from retrieval.settings import Settings

if TYPE_CHECKING:
    from indexer.models.interface import Reranker

Covering = Callable[[int, Entry], Entry]


class _Stop(NamedTuple):
    """Once this many hits are read, a best logit this high ends the reading."""

    read: int
    enough: float


_STOPS = (_Stop(4, 3.0), _Stop(6, 1.0), _Stop(12, -1.0))
_MOST_OF_A_FILE = 5
_TOKENS_PER_HIT = 110
_QUESTION_TOKENS = 96
_REPLY_CONTEXT_CHARS = 140
# The reranker cannot reckon with dates.
_WEIGHT_WITH_DATES = 0.2
_MOST_FOR_AN_ANSWER_WITH_DATES = 4


class Reading(NamedTuple):
    """What the reranker may read."""

    question: str
    texts: dict[int, str]
    """By entry id, the best hit first."""

    def of_all(self, reranker: "Reranker") -> dict[int, float]:
        """The logits, by entry id."""
        scores = reranker.score(self.question, list(self.texts.values())).tolist()
        return dict(zip(self.texts, scores, strict=True))

    def until_convinced(self, reranker: "Reranker") -> dict[int, float]:
        """The logits of as few as will do. Below a convincing hit, the reranker hardly changes what a reply holds."""
        texts = list(self.texts.values())
        scores: list[float] = []
        for stop in _STOPS:
            scores += reranker.score(self.question, texts[len(scores) : stop.read]).tolist()
            if len(scores) == len(texts) or max(scores) >= stop.enough:
                break
        else:
            scores += reranker.score(self.question, texts[len(scores) :]).tolist()
        return dict(zip(self.texts, scores, strict=False))


def plan(hits: list[Hit], evidence: Evidence, request: Request, settings: Settings, cover: Covering) -> Reading:
    """Fewer hits than the settings allow where they are long, since the reranker's time goes by tokens."""
    question = evidence.question.text
    question = question[: fitting_length(question, _QUESTION_TOKENS)]
    depth = settings.rerank_depth
    if request.files:
        depth = settings.file_rerank_depth
        hits = _first_of_each_file(hits)
    elif request.for_passages and request.question.spans:
        hits = hits[:_MOST_FOR_AN_ANSWER_WITH_DATES]
    texts = {}
    allowance = depth * _TOKENS_PER_HIT
    for hit in hits[:depth]:
        texts[hit.id] = _as_read(hit, evidence.before.get(hit.id - 1), cover)
        allowance -= count_tokens(question) + count_tokens(texts[hit.id])
        if allowance <= 0:
            break
    return Reading(question, texts)


def _first_of_each_file(hits: list[Hit]) -> list[Hit]:
    taken: Counter[int] = Counter()
    kept = []
    for hit in hits:
        taken[hit.document.id] += 1
        if taken[hit.document.id] <= _MOST_OF_A_FILE:
            kept.append(hit)
    return kept


def _as_read(hit: Hit, before: Entry | None, cover: Covering) -> str:
    """With its date, and with the question that it replies to."""
    entry = cover(hit.id, hit.entry)
    if before and is_question(before.text):
        before = cover(hit.id - 1, before)
        entry = entry._replace(text=f"{shown_text(before.text)[-_REPLY_CONTEXT_CHARS:]}\n{entry.text}")
    return f"{entry.day or ''} {embedded_text(entry)}".strip()


def blend(hits: list[Hit], logits: dict[int, float], request: Request, weight: float) -> list[Hit]:
    """The hits left unread are taken to be like the average of those read."""
    usual = sum(logits.values()) / len(logits)
    if request.question.spans:
        weight *= _WEIGHT_WITH_DATES
    read = [hit.plus("rerank", weight * (logits[hit.id] - usual)) for hit in hits if hit.id in logits]
    unread = [hit for hit in hits if hit.id not in logits]
    blended = in_order(read + unread)
    if request.files:
        return _with_files_judged_whole(blended, read)
    return blended


def _with_files_judged_whole(hits: list[Hit], read: list[Hit]) -> list[Hit]:
    """In a long page, the entry that matches best is often not the one that the reranker likes best. Both count."""
    best_unaided: dict[int, float] = {}
    best_bonus: dict[int, float] = {}
    for hit in read:
        file = hit.document.id
        bonus = hit.parts["rerank"]
        best_unaided[file] = max(hit.relevance - bonus, best_unaided.get(file, -math.inf))
        best_bonus[file] = max(bonus, best_bonus.get(file, -math.inf))
    deserved = {file: best_unaided[file] + best_bonus[file] for file in best_bonus}
    judged = []
    for hit in hits:
        shortfall = deserved.pop(hit.document.id, -math.inf) - hit.relevance  # only a file's first hit is lifted
        if shortfall > 0:
            hit = hit.plus("rerank", shortfall)
        judged.append(hit)
    return in_order(judged)
