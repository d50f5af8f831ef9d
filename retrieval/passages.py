"""Choosing the entries that fit a budget, and joining those that touch."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from indexer.text.analysis import fold
from indexer.text.token_cost import CITATION_TOKENS, count_tokens, fitting_length
from retrieval.question import Question
from retrieval.ranking import Hit
from retrieval.request import Ranking
from retrieval.settings import Settings
from retrieval.similarity import entry_terms, is_duplicate

CUT = "…"
_LEADERS = 3
_EQUAL_FOOTING = 1.0
_SHORTEST_EXCERPT = 4
_SURE, _HOPELESS = 0.6, 0.06
_GUESS_TOKENS = 140


class Passage(NamedTuple):
    best: Hit
    first_id: int
    last_id: int
    start_line: int
    end_line: int
    text: str
    header: str
    cut_before: bool
    cut_after: bool
    offset: int = 0
    """Where the text starts in its first entry."""

    def marked(self, text: str) -> str:
        """With a mark where the passage starts or ends inside a line."""
        return CUT * self.cut_before + text + CUT * self.cut_after

    @property
    def tokens(self) -> int:
        return count_tokens(self.marked(self.text)) + count_tokens(self.header) + CITATION_TOKENS


class Packer:
    """Holds the entries chosen so far, and what they will cost once joined."""

    def __init__(self, budget: int, *, collapse: bool) -> None:
        self.left = budget
        self._chosen: dict[int, Hit] = {}
        self._collapse = collapse
        self._terms: list[list[str]] = []

    def _joins(self, first: Hit | None, second: Hit | None) -> bool:
        if first is None or second is None:
            return False
        if first.entry.headings != second.entry.headings and abs(first.relevance - second.relevance) > _EQUAL_FOOTING:
            return False  # a weak line of another section must not open a strong passage
        lead = second.entry.lead
        is_alike = first.entry.day == second.entry.day and first.entry.header == second.entry.header
        return is_alike and len(lead) < 80 and count_tokens(" ".join(lead.split())) < CITATION_TOKENS

    def _run(self, entry_id: int, step: int, hit: Hit) -> list[Hit]:
        """The chosen entries that would join `hit` on one side."""
        run = [hit]
        while self._joins(*(run[-1], self._chosen.get(entry_id := entry_id + step))[::step]):
            run.append(self._chosen[entry_id])
        return run[1:][::step]

    def _passage(self, run: list[Hit]) -> Passage:
        first, last = run[0].entry, run[-1].entry
        text = first.text + "".join(hit.entry.lead + hit.entry.text for hit in run[1:])
        best, lines = max(run, key=lambda hit: hit.relevance), (first.start_line, last.end_line)
        return Passage(best, run[0].id, run[-1].id, *lines, text, first.header, first.cut_before, last.cut_after)

    def add(self, hit: Hit, allowance: float = math.inf) -> int | None:
        """Take the hit if it fits and is no duplicate. Returns what it cost, or None."""
        if hit.id in self._chosen or len(hit.entry.text) // 4 > min(self.left, allowance):
            return None
        before, after = self._run(hit.id, -1, hit), self._run(hit.id, 1, hit)
        cost = self._passage([*before, hit, *after]).tokens - sum(
            self._passage(run).tokens for run in (before, after) if run
        )
        if cost > min(self.left, allowance):
            return None
        if self._collapse:
            terms = entry_terms(hit.entry)
            if any(is_duplicate(terms, other) for other in self._terms):
                return None
            self._terms.append(terms)
        self._chosen[hit.id] = hit
        self.left -= cost
        return cost

    def passages(self) -> list[Passage]:
        runs: list[list[Hit]] = []
        for entry_id, hit in sorted(self._chosen.items()):
            if self._joins(self._chosen.get(entry_id - 1), hit):
                runs[-1].append(hit)
            else:
                runs.append([hit])
        return sorted(map(self._passage, runs), key=lambda passage: -passage.best.relevance)


def _by_value(hits: Iterable[Hit]) -> list[Hit]:
    """Likelihood for each token spent."""
    return sorted(hits, key=lambda hit: math.log(count_tokens(hit.entry.text) + CITATION_TOKENS) - hit.relevance)


def worthwhile(ranking: Ranking, settings: Settings) -> list[Hit]:
    hits = ranking.hits
    if not hits or (settings.abstain and ranking.confidence < _HOPELESS):
        return []
    if ranking.evidence.question.is_only_a_date:
        return hits
    best = hits[0].relevance
    return [hit for hit in hits if hit.relevance >= max(best - settings.floor, min(best * settings.floor_ratio, best))]


def pack(ranking: Ranking, settings: Settings, budget: int) -> list[Passage]:
    """The best hit, then each layer's share for its strong hits, then the rest by value."""
    hits, question = worthwhile(ranking, settings), ranking.evidence.question
    if not hits:
        return []
    if settings.abstain and ranking.confidence < _SURE:
        sureness = (ranking.confidence - _HOPELESS) / (_SURE - _HOPELESS)
        budget = min(budget, round(_GUESS_TOKENS + sureness**2 * budget))
    # Where the question names a time, the same words on another day are another event.
    packer = Packer(budget, collapse=settings.collapse_duplicates and not question.spans)
    if packer.add(hits[0]) is None:
        return _excerpt(hits[0], question, budget)
    strong = [hit for hit in hits if hit.relevance >= hits[0].relevance - settings.share_floor]
    if len({hit.document.layer for hit in strong}) > 1:
        scale = budget / max(sum(settings.shares), 1)
        allowances = {layer: share * scale for layer, share in settings.shares._asdict().items()}
        allowances[hits[0].document.layer] = allowances.get(hits[0].document.layer, 0) - (budget - packer.left)
        for hit in strong:
            allowances[hit.document.layer] = (left := allowances.get(hit.document.layer, 0)) - (
                packer.add(hit, left) or 0
            )
    for hit in hits if question.is_only_a_date else hits[:_LEADERS] + _by_value(hits[_LEADERS:]):
        packer.add(hit)
    return packer.passages()


def match_offset(text: str, question: Question) -> int | None:
    """Where the most telling of the question's terms stands in the text."""
    lowered = "".join(fold(char).lower()[:1] or " " for char in text) if not text.isascii() else text.lower()
    found = [
        (weight * len(term), -at) for term, weight in question.terms.items() if (at := lowered.find(literal(term))) >= 0
    ]
    return -max(found)[1] if found else None


def literal(term: str) -> str:
    """The part of a stem that the word itself spells: "happi" stands for "happy"."""
    return term[:-1] if len(term) > 3 and term.endswith("i") else term


def _excerpt(hit: Hit, question: Question, budget: int) -> list[Passage]:
    """For a budget too small for the best entry: the part of it around the match."""
    text, room = hit.entry.text, budget - CITATION_TOKENS - 1
    if room < _SHORTEST_EXCERPT:
        return []
    match = match_offset(text, question) or 0
    start = min(match - fitting_length(text[:match][::-1], room // 4), len(text) - fitting_length(text[::-1], room))
    kept = text[start : start + fitting_length(text[start:], room)]
    first = hit.entry.start_line + text.count("\n", 0, start)
    cuts = bool(start or hit.entry.cut_before), bool(start + len(kept) < len(text) or hit.entry.cut_after)
    return [Passage(hit, hit.id, hit.id, first, first + kept.count("\n"), kept, "", *cuts, start)]
