"""A fact that was corrected on purpose leads the older notes, which often repeat its old value."""

import re
from datetime import date

from indexer.notes.corrected import has_the_mark
from retrieval.candidates.pool import Evidence
from retrieval.hits import NARROW_LEAD, Hit, in_order
from retrieval.query import stopwords

_DEPTH = 8
_GAP = 2.0
_LEAST_OF_THE_BEST = {"coverage": 0.6, "keyword": 0.4}
"""For each signal, the part of any hit's best value that shows a correction to be on the question's subject."""


def put_corrections_first(hits: list[Hit], evidence: Evidence) -> list[Hit]:
    leader = hits[0]
    corrections = [hit for hit in hits[:_DEPTH] if has_the_mark(hit.entry.text)]
    if not corrections or corrections[0] is leader:
        return hits
    if re.search(stopwords.ASKING_ABOUT_THE_PAST, evidence.question.text.lower()):
        return hits
    best = {signal: max(hit.parts.get(signal, 0.0) for hit in hits) for signal in _LEAST_OF_THE_BEST}

    def is_on_the_subject(hit: Hit) -> bool:
        return all(hit.parts.get(name, 0.0) > least * best[name] for name, least in _LEAST_OF_THE_BEST.items())

    for hit in filter(is_on_the_subject, corrections):
        behind = leader.relevance - hit.relevance
        is_newer = (hit.entry.day or date.min) >= (leader.entry.day or date.min)
        if is_newer and behind < _GAP:
            lifted = hit.plus("newer", behind + NARROW_LEAD)
            return in_order([lifted, *(each for each in hits if each is not hit)])
    return hits
