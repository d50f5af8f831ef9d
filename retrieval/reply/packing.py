"""Choosing what goes into a reply: which hits, and how much of what belongs with each."""

import math
from collections import defaultdict
from collections.abc import Iterable

from indexer.notes.entry import CUT, shown_tokens
from indexer.notes.omissions import Abridged
from indexer.text.token_cost import CITATION_TOKENS, fitting_length
from retrieval.hits import Hit
from retrieval.listings.outline import listed_passages
from retrieval.query.question import Question, match_offset
from retrieval.rank.confidence import DOUBTFUL, HOPELESS
from retrieval.reply.packer import Packer, Passage, PathOf, own_path, passage_of
from retrieval.request import Ranking
from retrieval.settings import Settings

_LEADERS = 3
"""The first hits are taken in their order, however much they cost."""
_LEADERS_GAP = 2.0
"""A leader this close to the best brings its whole topic."""
_UNIT_OF_THE_BEST = 0.7
_UNIT_OF_ANOTHER = 0.3
"""The most that a unit may take of the budget."""
_SHORTEST_EXCERPT = 4
_EXCERPT_PARTS = 4
"""One of this many parts of an excerpt stands before its match."""
_GUESS_TOKENS = 100
_MOST_FOR_A_GUESS = 0.2
"""Of the budget, on top of `_GUESS_TOKENS`."""
_FLOOR_BESIDE_A_WHOLE_TOPIC = 4.5
"""Where the best hit comes with its section, the answer is likely complete, and weaker hits would only pad it."""


def _by_value(hits: Iterable[Hit]) -> list[Hit]:
    """Likelihood for each token spent."""
    return sorted(hits, key=lambda hit: math.log(shown_tokens(hit.entry) + CITATION_TOKENS) - hit.relevance)


def worthwhile(ranking: Ranking, settings: Settings) -> list[Hit]:
    hits = ranking.hits
    if not hits or (settings.abstain and ranking.confidence < HOPELESS):
        return []
    if ranking.is_a_listing:
        return hits
    best = hits[0].relevance
    part_of_best = min(best * settings.floor_ratio, best)  # the best may be negative
    lowest = max(best - settings.floor, part_of_best)
    # Files that are not memory rank lower, but are no less likely to be worth reading.
    return [hit for hit in hits if hit.relevance - hit.parts.get("memory", 0.0) >= lowest]


def pack(ranking: Ranking, settings: Settings, budget: int, path_of: PathOf = own_path) -> list[Passage]:
    """The best hit, each layer's share for its strong hits, the other leaders, and then the rest by value."""
    question = ranking.evidence.question
    hits = worthwhile(ranking, settings)
    if not hits:
        return []
    if settings.abstain and ranking.confidence < DOUBTFUL:
        budget = _doubtful_budget(budget, ranking.confidence)
    # Where the question names a time, the same words on another day are another event. So are two open tasks.
    collapse = settings.collapse_duplicates and not question.spans and not question.asks_for_tasks
    packer = Packer(budget, path_of, collapse=collapse, with_times=question.asks_when)
    choice = _Choice(packer, ranking, budget)
    if not packer.could_add(hits[0]):
        return _excerpt(hits[0], question, budget, path_of(hits[0].document))
    if ranking.is_a_listing:
        return listed_passages(hits, question, budget, path_of)
    if not choice.add(hits[0]):  # there is no room to say that its unit was cut
        packer.add(hits[0])
    if choice.has_a_whole_topic and not question.spans:
        hits = [hit for hit in hits if hits[0].relevance - hit.relevance <= _FLOOR_BESIDE_A_WHOLE_TOPIC]
    _fill_shares(choice, hits, settings, budget)
    for hit in hits:
        if not choice.leaders_left:
            break
        choice.add(hit)
    for hit in _by_value(hits):
        choice.add(hit)
    return packer.passages()


class _Choice:
    """Gives the packer each hit with as much of its unit as its standing earns."""

    def __init__(self, packer: Packer, ranking: Ranking, budget: int) -> None:
        self.packer = packer
        self.leaders_left = _LEADERS
        self._ranking = ranking
        self._budget = budget

    @property
    def has_a_whole_topic(self) -> bool:
        topic = self._ranking.unit_of(self._ranking.hits[0]).topic
        return len({hit.entry.start_line for hit in topic}) > 1 and all(map(self.packer.holds, topic))

    def add(self, hit: Hit, allowance: float = math.inf) -> bool:
        if not self.packer.could_add(hit, allowance):
            return False
        best = self._ranking.hits[0]
        unit = self._ranking.unit_of(hit)
        units = [unit.needed]
        share = _UNIT_OF_ANOTHER
        if hit.parts.get("later"):  # it lacks the question's words, so it is understood only with what stands around it
            units.append(unit.topic)
        elif self.leaders_left:
            if best.relevance - hit.relevance <= _LEADERS_GAP:
                units.append(unit.topic)
            if self.leaders_left == _LEADERS:
                share = _UNIT_OF_THE_BEST
            self.leaders_left -= 1
        if len(units[-1]) > 1:
            allowance = min(allowance, shown_tokens(hit.entry) + share * self._budget)
        return self.packer.add(hit, *units, allowance=allowance)


def _doubtful_budget(budget: int, confidence: float) -> int:
    return min(budget, round(_GUESS_TOKENS + confidence / DOUBTFUL * _MOST_FOR_A_GUESS * budget))


def _fill_shares(choice: _Choice, hits: list[Hit], settings: Settings, budget: int) -> None:
    """Keep one layer from crowding out the strong hits of another. The packer holds the best hit so far."""
    best = hits[0]
    strong = [hit for hit in hits if hit.relevance >= best.relevance - settings.share_floor]
    if len({hit.document.layer for hit in strong}) < 2:
        return
    scale = budget / max(sum(settings.shares), 1)
    allowances: defaultdict[str, float] = defaultdict(float)
    for layer, share in settings.shares._asdict().items():
        allowances[layer] = share * scale
    allowances[best.document.layer] -= budget - choice.packer.left
    for hit in strong:
        layer = hit.document.layer
        left = choice.packer.left
        choice.add(hit, allowances[layer])
        allowances[layer] -= left - choice.packer.left


def _excerpt(hit: Hit, question: Question, budget: int, path: str) -> list[Passage]:
    """For a budget too small for the best entry: the part of it around the match, with its headings if they fit."""
    entry = hit.entry
    abridged = Abridged(entry.text, CUT)
    text = abridged.text
    frame = passage_of([hit._replace(repeats=0)], path)._replace(header="", text=CUT * 2, omissions=())
    if frame.tokens > budget // 2:
        frame = frame._replace(headings=())
    room = budget - frame.tokens
    if room < _SHORTEST_EXCERPT:
        return []
    match = match_offset(text, question) or 0
    start_before_match = match - _fitting_end(text[:match], room // _EXCERPT_PARTS)
    start_that_fills_the_room = len(text) - _fitting_end(text, room)
    start = min(start_before_match, start_that_fills_the_room)
    end = start + fitting_length(text[start:], room)
    start = abridged.in_source(start)
    end = abridged.in_source(end)
    passage = frame._replace(
        # All lines of a transcript's entry lie on one line of its file.
        start_line=min(entry.start_line + entry.text.count("\n", 0, start), entry.end_line),
        end_line=min(entry.start_line + entry.text.count("\n", 0, end), entry.end_line),
        text=entry.text[start:end],
        cut_before=bool(start or entry.cut_before),
        cut_after=bool(end < len(entry.text) or entry.cut_after),
        offset=start,
        omissions=tuple(abridged.omissions_within(start, end)),
    )
    return [passage]


def _fitting_end(text: str, tokens: int) -> int:
    """How many of the text's last characters fit."""
    return fitting_length(text[::-1], tokens)
