"""Status lines, which come again and again with other numbers. One of a kind stands for the rest."""

from collections import defaultdict
from datetime import date

from indexer.store.catalog import StoredEntry
from retrieval.candidates.evidence import Evidence
from retrieval.query.question import days_outside

LEAST_REPEATS = 4
"""A line that was written this often, with whatever numbers, is a status line."""
_KEPT_FOR_A_NAMED_TIME = 3


def folded(candidates: list[StoredEntry], evidence: Evidence) -> list[StoredEntry]:
    """Keeps, of each kind, the newest that holds as many of the terms as any; or the nearest few to named days."""
    spans = evidence.question.spans

    def standing(each: StoredEntry) -> tuple[int, int, date, str, int]:
        day, time = each.entry.moment
        days_off = min((days_outside(span, day) for span in spans), default=0)
        terms = sum(match.masks.get(each.id, 0).bit_count() for match in evidence.matches)
        return -days_off, terms, day, time, each.id

    kinds: defaultdict[int, list[StoredEntry]] = defaultdict(list)
    for each in candidates:
        if each.shape in evidence.repeats:
            kinds[each.shape].append(each)
    count = _KEPT_FOR_A_NAMED_TIME if spans else 1
    kept = {each.id for alike in kinds.values() for each in sorted(alike, key=standing)[-count:]}
    return [each for each in candidates if each.id in kept or each.shape not in kinds]
