"""Features of the words that an entry shares with the question."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from indexer.text.analysis import analyse
from retrieval.candidates.evidence import Match
from retrieval.rank.columns import Candidates, Column, as_shares, feature, idf_share, is_question, mean, product, scaled
from retrieval.rank.weights import TUNED

_LABEL = re.compile(r"([^:：\n]{1,30})[:：]")


def _gain_of_the_best(columns: Sequence[Column]) -> Column:
    return [max(row) - row[0] for row in zip(*columns, strict=True)]


@feature
def keyword(candidates: Candidates) -> Column:
    return mean(candidates.bm25())


@feature
def keyword_neighbours(candidates: Candidates) -> Column:
    return mean([mean(candidates.bm25(step)) for step in (-2, -1, 1, 2)])


@feature
def coverage(candidates: Candidates) -> Column:
    """How much of the question the entry, its headings and its neighbours hold between them."""

    def of_a_wording(match: Match) -> Column:
        share = idf_share(match)
        totals = []
        for entry_id in candidates.ids:
            seen = match.heading_masks.get(entry_id, 0)
            total = share(seen)
            for step, nearness in TUNED.nearness:
                if new := match.masks.get(entry_id + step, 0) & ~seen:
                    seen |= new
                    total += nearness * share(new)
            totals.append(total)
        return as_shares(totals)

    return mean(candidates.by_wording(of_a_wording))


def own_coverage(candidates: Candidates) -> Column:
    """Coverage without the neighbours."""
    return as_shares(mean(candidates.shares_held))


@feature
def note_coverage(candidates: Candidates) -> Column:
    """How much of the question the candidates of the entry's note hold between them."""

    def of_a_wording(match: Match) -> Iterable[float]:
        held = dict.fromkeys(candidates.notes, 0)
        for note, mask in zip(candidates.notes, candidates.terms_held(match), strict=True):
            held[note] |= mask
        return map(idf_share(match), map(held.__getitem__, candidates.notes))

    return mean(candidates.by_wording(of_a_wording))


@feature
def also_agreement(candidates: Candidates) -> Column:
    """Coverage again, since it tells more when it is the mean of several wordings."""
    return scaled(candidates[coverage], len(candidates.evidence.matches) > 1)


@feature
def also_keyword(candidates: Candidates) -> Column:
    """How much better the entry matches another wording than the question."""
    return _gain_of_the_best(candidates.bm25())


@feature
def also_coverage(candidates: Candidates) -> Column:
    return _gain_of_the_best(candidates.shares_held)


def coverage_of_parts(candidates: Candidates) -> list[Column]:
    """Returns how much each entry holds of each part of a question that has several."""
    columns = []
    for match in candidates.evidence.matches[:1]:
        share = idf_share(match)
        held = candidates.terms_held(match)
        for terms in candidates.question.parts:
            wanted = sum(1 << bit for bit, term in enumerate(match.idfs) if term in terms)
            columns.append(as_shares([share(mask & wanted) for mask in held]))
    return columns


@feature
def part(candidates: Candidates) -> Column:
    """How much better the entry covers one part of the question than the whole."""
    parts = coverage_of_parts(candidates)
    if not parts:
        return candidates.zeros
    match = candidates.evidence.matches[0]
    whole = as_shares(list(map(idf_share(match), candidates.terms_held(match))))
    return scaled(_gain_of_the_best([whole, *parts]), candidates.trust)


@lru_cache(maxsize=4096)
def _terms_of_a_label(text: str) -> tuple[str, ...]:
    terms = analyse(text)
    return tuple(term for term in terms.sequence + terms.compounds if len(term) > 1)


@feature
def label(candidates: Candidates) -> Column:
    """The question names what the entry opens with, before a colon: its speaker, sender or field."""
    terms = candidates.question.terms.keys()
    labels = (_LABEL.match(entry.text) for entry in candidates.entries)
    return [
        candidates.trust if found and not terms.isdisjoint(_terms_of_a_label(found[1])) else 0.0 for found in labels
    ]


@feature
def answers_a_match(candidates: Candidates) -> Column:
    """The entry before is a question, and matches."""
    before = (candidates.evidence.entries.get(each - 1) for each in candidates.ids)
    return product(mean(candidates.bm25(-1)), [bool(entry and is_question(entry.text)) for entry in before])
