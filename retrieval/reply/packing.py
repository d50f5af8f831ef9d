"""Chooses what goes into a reply: the likeliest entries for their tokens, until little probability is left."""

import math
from collections import defaultdict

from indexer.notes.entry import shown_tokens
from retrieval.hits import Hit
from retrieval.rank.features.keywords import coverage_of_parts
from retrieval.rank.features.vectors import on_the_subject
from retrieval.rank.ranking import Ranking
from retrieval.rank.weights import TUNED
from retrieval.reply.excerpt import excerpt
from retrieval.reply.outline import listed_passages
from retrieval.reply.packer import Packer, Passage, PathOf, own_path
from retrieval.settings import Settings, Shares

_MOST_CONSIDERED = 60
_PROMISED_ORDER = {"name", "precedence", "corrected", "successor", "retired"}
"""The parts of a relevance that give a hit its place for good."""


def worthwhile(ranking: Ranking) -> list[Hit]:
    return ranking.hits if ranking.is_a_listing else _close_to_the_best(ranking.hits, TUNED.worthwhile)


def strong(ranking: Ranking) -> list[Hit]:
    return _close_to_the_best(ranking.hits, TUNED.strong)


def _close_to_the_best(hits: list[Hit], gap: float) -> list[Hit]:
    return [hit for hit in hits if hits[0].relevance - hit.relevance <= gap]


def chance_of(passage: Passage, ranking: Ranking) -> float:
    return sum(ranking.chances.get(entry_id, 0.0) for entry_id in range(passage.first_id, passage.last_id + 1))


def pack(
    ranking: Ranking, settings: Settings, budget: int, path_of: PathOf = own_path, *, sparing: bool = False
) -> list[Passage]:
    """Takes the best hit, the best for each part of the question, each layer's share, and then the rest by value.

    A `sparing` reply goes by value alone, and a hit brings only what it needs.
    """
    question = ranking.evidence.question
    hits = ranking.hits
    if not hits:
        return []
    # Where the question names a time, the same words on another day are another event. So are two open tasks.
    collapse = settings.collapse_duplicates and not question.spans and not question.asks_for_tasks
    packer = Packer(budget, path_of, collapse=collapse, with_times=question.asks_when, brief_below=hits[0].relevance)
    if not packer.could_add(hits[0]):
        return excerpt(hits[0], question, budget, path_of(hits[0].document))
    if ranking.is_a_listing:
        return listed_passages(hits, question, budget, path_of)
    choice = _Choice(packer, ranking, budget, with_topics=not sparing)
    if not choice.add(hits[0]):  # there is no room to say that its unit was cut
        packer.add(hits[0])
    if not sparing:
        for hit in _best_for_each_part(ranking):
            choice.add(hit)
        choice.fill_shares(settings.shares)
    least = TUNED.least_chance_a_token_with_also if question.has_also else TUNED.least_chance_a_token
    choice.fill_by_value(least * (1 - ranking.candidates.story) * min(sum(Shares()) / budget, 1.0))
    newer_first = settings.newer_first and ranking.candidates.wants_the_newest
    return _in_order(packer.passages(), ranking, newer_first=newer_first)


def _best_for_each_part(ranking: Ranking) -> list[Hit]:
    best = []
    for column in coverage_of_parts(ranking.candidates):
        covering = {each for each, share in zip(ranking.candidates.ids, column, strict=True) if share >= TUNED.part}
        best += [hit for hit in _close_to_the_best(ranking.hits, TUNED.part_gap) if hit.id in covering][:1]
    return best


class _Choice:
    """Gives the packer each hit, with as much of its unit as its chance earns."""

    def __init__(self, packer: Packer, ranking: Ranking, budget: int, *, with_topics: bool) -> None:
        self._with_topics = with_topics
        self._packer = packer
        self._ranking = ranking
        self._budget = budget

    def add(self, hit: Hit, allowance: float = math.inf) -> bool:
        if not self._packer.could_add(hit, allowance):
            return False
        chance = self._ranking.chances[hit.id]
        is_the_best = hit is self._ranking.hits[0]
        if not is_the_best and chance < TUNED.brings_its_unit:
            return self._packer.add(hit, allowance=allowance)
        unit = self._ranking.unit_of(hit)
        brings_its_topic = self._with_topics and (is_the_best or chance >= TUNED.brings_its_topic)
        units = list(unit) if brings_its_topic else [unit.needed]
        if len(units[-1]) > 1:
            share = min(chance, TUNED.largest_unit_share)
            allowance = min(allowance, self._packer.cost(hit) + share * self._budget)
        return self._packer.add(hit, *units, allowance=allowance) or self._packer.add(hit, allowance=allowance)

    def fill_shares(self, shares: Shares) -> None:
        """Keep one layer from crowding out the strong hits of another."""
        hits = strong(self._ranking)
        if len({hit.document.layer for hit in hits}) < 2:
            return
        scale = self._budget / max(sum(shares), 1)
        allowances = defaultdict(float, {layer: share * scale for layer, share in shares._asdict().items()})
        allowances[hits[0].document.layer] -= self._budget - self._packer.left
        for hit in hits:
            left = self._packer.left
            self.add(hit, allowances[hit.document.layer])
            allowances[hit.document.layer] -= left - self._packer.left

    def fill_by_value(self, least: float) -> None:
        """An entry's value is its chance for each token that it adds. Beside a chosen one, it needs no citation."""
        chances = self._ranking.chances
        considered = self._ranking.hits[:_MOST_CONSIDERED]
        waiting = {hit.id: hit for hit in considered if chances[hit.id] >= least * shown_tokens(hit.entry)}
        values: dict[int, float] = {}
        stale = set(waiting)
        while waiting:
            values |= {
                each: chances[each] / max(self._packer.cost(waiting[each]), 1) for each in stale & waiting.keys()
            }
            hit = waiting.pop(max(waiting, key=values.__getitem__))
            if values[hit.id] < least:
                return
            self.add(hit)
            stale = {hit.id - 1, hit.id + 1}


def _in_order(passages: list[Passage], ranking: Ranking, *, newer_first: bool) -> list[Passage]:
    """The likely passages on the subject lead, and their dated ones stand newest first. Scores fall in that order."""
    if any(each.best.entry.retired or each.best.parts.keys() & _PROMISED_ORDER for each in passages):
        return passages
    ordered = sorted(passages, key=lambda passage: -chance_of(passage, ranking))
    least = TUNED.contender * chance_of(ordered[0], ranking)
    subject = dict(zip(ranking.candidates.ids, ranking.candidates[on_the_subject], strict=True))

    def contends(passage: Passage) -> bool:
        closest = max(subject.get(entry_id, 0.0) for entry_id in range(passage.first_id, passage.last_id + 1))
        return chance_of(passage, ranking) >= least and closest >= TUNED.contender_subject

    ordered.sort(key=contends, reverse=True)
    places = [at for at, each in enumerate(ordered) if newer_first and each.best.entry.day and contends(each)]
    newest_first = sorted((ordered[at] for at in places), key=lambda each: each.best.entry.moment, reverse=True)
    for at, passage in zip(places, newest_first, strict=True):
        ordered[at] = passage
    return [each._replace(relevance=old.relevance) for each, old in zip(ordered, passages, strict=True)]
