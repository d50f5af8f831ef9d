"""Choosing the entries that fit a budget, and joining those that touch."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from indexer.text.token_cost import CHARS_IN_A_TOKEN, CITATION_TOKENS, count_tokens, fitting_length
from retrieval.question import Question, match_offset
from retrieval.ranking import Hit
from retrieval.request import Ranking
from retrieval.settings import Settings
from retrieval.similarity import entry_terms, is_duplicate

CUT = "…"
_LEADERS = 3
"""The first hits are taken in their order, however much they cost."""
_EQUAL_FOOTING = 1.0
"""How close in relevance two entries must be to join across a heading."""
_LONGEST_JOINED_LEAD = 79
_SHORTEST_EXCERPT = 4
_EXCERPT_PARTS = 4
"""One of this many parts of an excerpt stands before its match."""
_SURE = 0.6
_HOPELESS = 0.06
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


def _joins(first: Hit, second: Hit) -> bool:
    """Whether two entries that follow each other in a note make one passage."""
    if first.entry.day != second.entry.day or first.entry.header != second.entry.header:
        return False
    if first.entry.headings != second.entry.headings and abs(first.relevance - second.relevance) > _EQUAL_FOOTING:
        return False  # a weak line of another section must not open a strong passage
    lead = second.entry.lead
    return len(lead) <= _LONGEST_JOINED_LEAD and count_tokens(" ".join(lead.split())) < CITATION_TOKENS


def _passage_of(run: list[Hit]) -> Passage:
    first = run[0]
    last = run[-1]
    return Passage(
        best=max(run, key=lambda hit: hit.relevance),
        first_id=first.id,
        last_id=last.id,
        start_line=first.entry.start_line,
        end_line=last.entry.end_line,
        text=first.entry.text + "".join(hit.entry.lead + hit.entry.text for hit in run[1:]),
        header=first.entry.header,
        cut_before=first.entry.cut_before,
        cut_after=last.entry.cut_after,
    )


class Packer:
    """Holds the entries chosen so far, and what they will cost once joined."""

    def __init__(self, budget: int, *, collapse: bool) -> None:
        self.left = budget
        self._chosen: dict[int, Hit] = {}
        self._collapse = collapse
        self._terms: list[list[str]] = []

    def _joining_before(self, hit: Hit) -> list[Hit]:
        run = []
        while hit.id - 1 in self._chosen and _joins(self._chosen[hit.id - 1], hit):
            hit = self._chosen[hit.id - 1]
            run.append(hit)
        return run[::-1]

    def _joining_after(self, hit: Hit) -> list[Hit]:
        run = []
        while hit.id + 1 in self._chosen and _joins(hit, self._chosen[hit.id + 1]):
            hit = self._chosen[hit.id + 1]
            run.append(hit)
        return run

    def _cost(self, hit: Hit) -> int:
        """Joining a chosen entry saves a citation."""
        before = self._joining_before(hit)
        after = self._joining_after(hit)
        paid = sum(_passage_of(run).tokens for run in (before, after) if run)
        return _passage_of([*before, hit, *after]).tokens - paid

    def add(self, hit: Hit, allowance: float = math.inf) -> int | None:
        """Take the hit if it fits and is no duplicate. Returns what it cost, or None."""
        room = min(self.left, allowance)
        least_cost = len(hit.entry.text) // CHARS_IN_A_TOKEN
        if hit.id in self._chosen or least_cost > room:
            return None
        cost = self._cost(hit)
        if cost > room:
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
            previous = self._chosen.get(entry_id - 1)
            if previous and _joins(previous, hit):
                runs[-1].append(hit)
            else:
                runs.append([hit])
        return sorted(map(_passage_of, runs), key=lambda passage: -passage.best.relevance)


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
    part_of_best = min(best * settings.floor_ratio, best)  # the best may be negative
    lowest = max(best - settings.floor, part_of_best)
    return [hit for hit in hits if hit.relevance >= lowest]


def pack(ranking: Ranking, settings: Settings, budget: int) -> list[Passage]:
    """The best hit, then each layer's share for its strong hits, then the rest by value."""
    question = ranking.evidence.question
    hits = worthwhile(ranking, settings)
    if not hits:
        return []
    if settings.abstain and ranking.confidence < _SURE:
        budget = _doubtful_budget(budget, ranking.confidence)
    # Where the question names a time, the same words on another day are another event.
    packer = Packer(budget, collapse=settings.collapse_duplicates and not question.spans)
    if packer.add(hits[0]) is None:
        return _excerpt(hits[0], question, budget)
    _fill_shares(packer, hits, settings, budget)
    if not question.is_only_a_date:
        hits = hits[:_LEADERS] + _by_value(hits[_LEADERS:])
    for hit in hits:
        packer.add(hit)
    return packer.passages()


def _doubtful_budget(budget: int, confidence: float) -> int:
    sureness = (confidence - _HOPELESS) / (_SURE - _HOPELESS)
    return min(budget, round(_GUESS_TOKENS + sureness**2 * budget))


def _fill_shares(packer: Packer, hits: list[Hit], settings: Settings, budget: int) -> None:
    """Keep one layer from crowding out the strong hits of another. The packer holds the best hit so far."""
    best = hits[0]
    strong = [hit for hit in hits if hit.relevance >= best.relevance - settings.share_floor]
    if len({hit.document.layer for hit in strong}) < 2:
        return
    scale = budget / max(sum(settings.shares), 1)
    allowances: defaultdict[str, float] = defaultdict(float)
    for layer, share in settings.shares._asdict().items():
        allowances[layer] = share * scale
    allowances[best.document.layer] -= budget - packer.left
    for hit in strong:
        layer = hit.document.layer
        allowances[layer] -= packer.add(hit, allowances[layer]) or 0


def _excerpt(hit: Hit, question: Question, budget: int) -> list[Passage]:
    """For a budget too small for the best entry: the part of it around the match."""
    entry = hit.entry
    text = entry.text
    room = budget - CITATION_TOKENS - count_tokens(CUT * 2)
    if room < _SHORTEST_EXCERPT:
        return []
    match = match_offset(text, question) or 0
    start_before_match = match - _fitting_end(text[:match], room // _EXCERPT_PARTS)
    start_that_fills_the_room = len(text) - _fitting_end(text, room)
    start = min(start_before_match, start_that_fills_the_room)
    end = start + fitting_length(text[start:], room)
    passage = Passage(
        best=hit,
        first_id=hit.id,
        last_id=hit.id,
        start_line=entry.start_line + text.count("\n", 0, start),
        end_line=entry.start_line + text.count("\n", 0, end),
        text=text[start:end],
        header="",
        cut_before=bool(start or entry.cut_before),
        cut_after=bool(end < len(text) or entry.cut_after),
        offset=start,
    )
    return [passage]


def _fitting_end(text: str, tokens: int) -> int:
    """How many of the text's last characters fit."""
    return fitting_length(text[::-1], tokens)
