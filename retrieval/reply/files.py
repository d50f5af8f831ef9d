"""Hits as the search commands give them: the best files, or the best places in them."""

from retrieval.hits import Hit
from retrieval.rank.ranking import Ranking


def matching(ranking: Ranking) -> list[Hit]:
    """A keyword search shows only entries that hold a word, or were named, or succeed one; not those beside them."""
    evidence = ranking.evidence
    if evidence.similarities or evidence.question.is_only_a_date:
        return ranking.hits
    return [hit for hit in ranking.hits if evidence.holds_a_term(hit.id) or hit.parts.keys() & {"name", "successor"}]


def best_files(ranking: Ranking) -> list[Hit]:
    """The best hit of each file."""
    files: dict[int, Hit] = {}
    for hit in matching(ranking):
        files.setdefault(hit.document.id, hit)
    return list(files.values())
